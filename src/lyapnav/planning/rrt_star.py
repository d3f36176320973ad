"""RRT*, under the same heuristic as A*: a sample counts only if an ROA fits there and it could shorten the route."""

import math
from collections.abc import Iterator

import numpy as np

from lyapnav.planning.astar import astar
from lyapnav.planning.terrain import OPEN_COST, PASSABLE, Terrain, line_cost
from lyapnav.world.geometry import as_points, norm
from lyapnav.world.jit import kernel

FIRST = 8  # samples on the whole map; each round doubles their density
REACH = 2.8  # the longest edge, in mean spacings of the samples
ENOUGH, FEWEST = 6.0, 10_000  # cells between samples, and samples on the map, at which a route is no longer improved
NODE = np.dtype([("x", float), ("y", float), ("cost", float), ("edge", float), ("parent", int), ("next", int)])
START, GOAL = 0, 1


def rrt_star(terrain: Terrain, start: tuple[int, int], goal: tuple[int, int]) -> np.ndarray | None:
    """A short (N, 2) path between two passable corners, or None. The same query gives the same path."""
    path = None
    for spacing, path in improving(terrain, start, goal):
        if spacing <= ENOUGH and terrain.margins.size / spacing**2 >= FEWEST:
            return path
    return path


def improving(terrain: Terrain, start: tuple[int, int], goal: tuple[int, int]) -> Iterator[tuple[float, np.ndarray]]:
    """After each round that ends with a path: the cells between samples, and the best path so far."""
    rng, tree = np.random.default_rng(0), _nodes(np.array([start, goal]))
    tree["cost"][START] = tree["parent"][START] = 0
    spacing = math.sqrt(terrain.margins.size / FIRST)
    while True:
        tree = np.concatenate([tree, _nodes(_draw(terrain, tree, spacing, rng)[:, ::-1])])
        _grow(terrain, tree, REACH * max(spacing, 1.0))
        if tree["parent"][GOAL] < 0 and spacing <= ENOUGH:
            # Chance would take for ever to thread a narrow gap, or to show that there is none.
            if (guide := astar(terrain, start, goal)) is None:
                return
            tree = np.concatenate([tree, _nodes(guide)])
            _grow(terrain, tree, REACH * max(spacing, 1.0))
        if tree["parent"][GOAL] >= 0:
            yield spacing, _path(tree)
        if spacing <= 1:
            return
        spacing /= math.sqrt(2)


def _nodes(points: np.ndarray) -> np.ndarray:
    nodes = np.zeros(len(points), NODE)
    nodes["x"], nodes["y"], nodes["cost"], nodes["parent"] = *points.T, math.inf, -1
    return nodes


def _draw(terrain: Terrain, tree: np.ndarray, spacing: float, rng: np.random.Generator) -> np.ndarray:
    """Passable corners as (row, column), from the box around all that could shorten the route."""
    middle, radius = np.array([tree["y"][:2].mean(), tree["x"][:2].mean()]), tree["cost"][GOAL] / OPEN_COST / 2
    low, high = np.clip([middle - radius, middle + radius + 1], 0, terrain.margins.shape).astype(int)
    samples = rng.integers(low, high, (int((high - low).prod() / spacing**2 / 2) + 1, 2))
    return samples[terrain.margins[tuple(samples.T)] >= PASSABLE]


@kernel
def _path(tree: np.ndarray) -> np.ndarray:
    nodes = [GOAL]
    while nodes[-1] != START:
        nodes.append(tree[nodes[-1]].parent)
    return as_points([complex(tree[i].x, tree[i].y) for i in nodes[::-1]])


@kernel
def _grow(terrain: Terrain, tree: np.ndarray, reach: float) -> None:
    """Join the samples to the tree. Those that see none of it yet are tried again, for as long as it grows."""
    tiles = np.full((int(terrain.margins.shape[0] / reach) + 3, int(terrain.margins.shape[1] / reach) + 3), -1)
    waiting = [GOAL][:0]
    for i in range(len(tree)):
        if tree[i].parent >= 0:
            _enter(tree, i, tiles, reach)
        else:
            waiting.append(i)
    count = len(waiting) + 1
    while len(waiting) < count:
        count = len(waiting)
        waiting = [i for i in waiting if _could_help(tree, i) and not _join(terrain, tree, i, tiles, reach)]
    for i in range(len(tree)):  # Rewiring leaves descendants' costs as upper bounds, which rules out cycles.
        if tree[i].parent >= 0:
            tree[i].cost, above = 0.0, i
            while above != START:
                tree[i].cost, above = tree[i].cost + tree[above].edge, tree[above].parent


@kernel
def _enter(tree: np.ndarray, i: int, tiles: np.ndarray, reach: float) -> None:
    row, column = int(tree[i].y / reach) + 1, int(tree[i].x / reach) + 1
    tree[i].next, tiles[row, column] = tiles[row, column], i


@kernel
def _apart(tree: np.ndarray, i: int, j: int) -> float:
    return norm(tree[i].x - tree[j].x, tree[i].y - tree[j].y)


@kernel
def _could_help(tree: np.ndarray, i: int) -> bool:
    return OPEN_COST * (_apart(tree, START, i) + _apart(tree, i, GOAL)) < tree[GOAL].cost


@kernel
def _offer(terrain: Terrain, tree: np.ndarray, parent: int, child: int) -> None:
    """Give `child` this parent, if that is cheaper."""
    length = _apart(tree, parent, child)
    if tree[parent].cost + OPEN_COST * length < tree[child].cost:
        edge = line_cost(terrain, tree[parent].x, tree[parent].y, tree[child].x, tree[child].y)
        edge = min(edge, 10.0 * OPEN_COST) if length < 1.5 else edge  # Neighbouring corners are joined, as for A*.
        if tree[parent].cost + edge < tree[child].cost:
            tree[child].parent, tree[child].edge, tree[child].cost = parent, edge, tree[parent].cost + edge


@kernel
def _join(terrain: Terrain, tree: np.ndarray, i: int, tiles: np.ndarray, reach: float) -> bool:
    """Give sample i its cheapest parent among the nodes nearby, then let it adopt those that it serves better."""
    row, column = int(tree[i].y / reach), int(tree[i].x / reach)
    near = [(0.0, 0)][:0]
    for tile in range(9):
        j = tiles[row + tile // 3, column + tile % 3]
        while j >= 0:
            if _apart(tree, i, j) <= reach:
                near.append((tree[j].cost + OPEN_COST * _apart(tree, i, j), j))
            j = tree[j].next
    near.sort()  # The first edge that is free then rules out most of the others unchecked.
    for _, j in near:
        _offer(terrain, tree, j, i)
    if tree[i].parent < 0:
        return False
    for _, j in near:
        _offer(terrain, tree, i, j)
    _enter(tree, i, tiles, reach)
    return True
