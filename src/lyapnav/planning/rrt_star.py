"""RRT*, under the same heuristic as A*: a sample counts only if an ROA fits there and it could shorten the route."""

import math

import numpy as np
from scipy import ndimage

from lyapnav.planning.terrain import OPEN_COST, PASSABLE, Terrain, line_cost
from lyapnav.world.geometry import norm
from lyapnav.world.jit import kernel

REACH = 24  # cells; the longest edge, and the side of a tile of the neighbour index
CORNERS_PER_SAMPLE = 40  # of the free space, on which the search goes on improving a route that it has found


def rrt_star(terrain: Terrain, start: tuple[int, int], goal: tuple[int, int]) -> np.ndarray | None:
    """A short (N, 2) path between two passable corners, or None. The same query gives the same path."""
    parts, _ = ndimage.label(terrain.margins >= PASSABLE, np.ones((3, 3)))
    if parts[start[::-1]] != parts[goal[::-1]]:
        return None
    rng = np.random.default_rng(0)
    corners = np.argwhere(parts == parts[start[::-1]])[:, ::-1].astype(float)
    samples = np.vstack([start, goal, rng.permutation(corners)])
    parents = _grow(terrain, samples, 2000 + len(corners) // CORNERS_PER_SAMPLE)
    if parents[1] < 0:
        return None
    nodes = [1]
    while nodes[-1]:
        nodes.append(parents[nodes[-1]])
    return samples[nodes[::-1]]


@kernel
def _grow(terrain: Terrain, samples: np.ndarray, enough: int) -> np.ndarray:
    """Each sample's parent, or -1. Sample 0 is the start and 1 the goal.

    Samples that see no tree yet are tried again in later rounds, with ever more company, until the goal is in the tree.
    """
    parents, costs = np.full(len(samples), -1), np.full(len(samples), math.inf)
    tiles = np.full((terrain.margins.shape[0] // REACH + 3, terrain.margins.shape[1] // REACH + 3), -1)
    next_in_tile = np.full(len(samples), -1)
    parents[0], costs[0], tiles[_tile(samples, 0)] = 0, 0.0, 0
    count, idle_rounds = min(enough, len(samples)), 0
    while parents[1] < 0 or idle_rounds == 0:
        grown = 0
        for i in range(1, count):
            if (
                parents[i] < 0
                and _least_cost(samples, i) < costs[1]
                and _join(terrain, samples, i, parents, costs, tiles, next_in_tile)
            ):
                next_in_tile[i], tiles[_tile(samples, i)] = tiles[_tile(samples, i)], i
                grown += 1
        idle_rounds = 0 if grown else idle_rounds + 1
        if not grown and parents[1] < 0:
            if count == len(samples):
                break
            count = min(2 * count, len(samples))
    return parents


@kernel
def _tile(samples: np.ndarray, i: int) -> tuple[int, int]:
    return int(samples[i, 1]) // REACH + 1, int(samples[i, 0]) // REACH + 1


@kernel
def _apart(samples: np.ndarray, i: int, j: int) -> float:
    return norm(samples[i, 0] - samples[j, 0], samples[i, 1] - samples[j, 1])


@kernel
def _least_cost(samples: np.ndarray, i: int) -> float:
    return OPEN_COST * (_apart(samples, 0, i) + _apart(samples, i, 1))


@kernel
def _edge(terrain: Terrain, samples: np.ndarray, i: int, j: int) -> float:
    if _apart(samples, i, j) < 1.5:  # Neighbouring corners are joined, as for A*.
        return min(line_cost(terrain, samples[i, 0], samples[i, 1], samples[j, 0], samples[j, 1]), 10.0 * OPEN_COST)
    return line_cost(terrain, samples[i, 0], samples[i, 1], samples[j, 0], samples[j, 1])


@kernel
def _join(
    terrain: Terrain,
    samples: np.ndarray,
    i: int,
    parents: np.ndarray,
    costs: np.ndarray,
    tiles: np.ndarray,
    next_in_tile: np.ndarray,
) -> bool:
    """Give sample i its cheapest parent among the nodes nearby, then let it adopt those that it serves better."""
    row, column = _tile(samples, i)
    near = []
    for j in tiles[row - 1 : row + 2, column - 1 : column + 2].flat:
        while j >= 0:
            if _apart(samples, i, j) <= REACH:
                near.append(j)
            j = next_in_tile[j]
    for j in near:
        if costs[j] + OPEN_COST * _apart(samples, i, j) < costs[i]:
            cost = costs[j] + _edge(terrain, samples, j, i)
            if cost < costs[i]:
                parents[i], costs[i] = j, cost
    for j in near:
        if costs[i] + OPEN_COST * _apart(samples, i, j) < costs[j]:
            cost = costs[i] + _edge(terrain, samples, i, j)
            if cost < costs[j]:  # Its descendants' costs stay as upper bounds, which rules out cycles.
                parents[j], costs[j] = i, cost
    return parents[i] >= 0
