"""The order and direction in which strokes are driven, by simulated annealing over 2-opt and 3-opt moves.

A tour is a row of ends: the robot, both ends of each stroke, and the charger. Link i joins places 2i and 2i + 1.
"""

import math

import numpy as np
from scipy.spatial import cKDTree

from lyapnav.planning.sweeping.floor import Floor
from lyapnav.planning.sweeping.links import NEIGHBOURS, Links, link
from lyapnav.world.jit import kernel

TRIALS = 600  # for each stroke
HOT, COLD = 0.35, 0.03  # m
FAR = 5.0  # m added to the guess for ends that are not neighbours

# Three links cut a tour into a head, two middles and a tail, with the loose ends 0 | 1 2 | 3 4 | 5.
# Each row is a new order for the middles' ends.
_MOVES = np.array([[2, 1, 3, 4], [1, 2, 4, 3], [4, 3, 2, 1], [2, 1, 4, 3], [3, 4, 1, 2], [4, 3, 1, 2], [3, 4, 2, 1]])


def order(floor: Floor, strokes: list[np.ndarray], start: np.ndarray, finish: np.ndarray) -> list[np.ndarray]:
    """The strokes, each possibly reversed, in a short tour from `start` to `finish`. All are in cells."""
    strokes = _along_the_wall(floor, strokes, start)
    ends = np.array([start, *(stroke[i] for stroke in strokes for i in (0, -1)), finish])
    outward = ends - np.array([start, *(stroke[i] for stroke in strokes for i in (1, -2)), finish])
    links = link(floor, ends, outward[:, 0] + 1j * outward[:, 1])
    tour = _anneal(links, TRIALS * len(strokes), np.random.default_rng(0))
    return [strokes[(end - 1) // 2][:: 1 if end % 2 else -1] for end in tour[1:-1:2]]


def _along_the_wall(floor: Floor, strokes: list[np.ndarray], start: np.ndarray) -> list[np.ndarray]:
    """A first tour that never jumps through a wall, since annealing knows the true cost of short links only."""
    wall = max(floor.edges, key=len)
    places = cKDTree(wall).query([start, *(stroke[1] for stroke in strokes)])[1]
    return [strokes[i] for i in np.argsort((places[1:] - places[0]) % len(wall), kind="stable")]


@kernel
def _cost(links: Links, a: int, b: int) -> float:
    a, b = min(a, b), max(a, b)
    for end, other in ((a, b), (b, a)):
        for rank in range(NEIGHBOURS):
            if links.neighbours[end, rank] == other:
                return links.costs[end, rank]
    return FAR + 2 * abs(links.ends[a] - links.ends[b])


@kernel
def _neighbour(links: Links, end: int, draw: float) -> int:
    """A random neighbour, the nearer the likelier."""
    return max(links.neighbours[end, int(draw * draw * NEIGHBOURS)], 0)


@kernel
def _anneal(links: Links, trials: int, rng: np.random.Generator) -> np.ndarray:
    tour, places = np.arange(len(links.ends)), np.arange(len(links.ends))
    loose = np.empty(6, np.int64)
    for trial in range(trials):
        a = int(rng.random() * len(tour))
        b = places[_neighbour(links, tour[a], rng.random())]
        c = places[_neighbour(links, tour[(b if trial % 2 else a) ^ 1], rng.random())]
        i, k = min(a, b, c) // 2, max(a, b, c) // 2
        j = a // 2 + b // 2 + c // 2 - i - k
        if not i < j < k:
            continue
        for n, cut in enumerate((i, j, k)):
            loose[2 * n], loose[2 * n + 1] = tour[2 * cut], tour[2 * cut + 1]
        move, change = _best_move(links, loose)
        if change < -HOT * (COLD / HOT) ** (trial / trials) * math.log(1 - rng.random()):
            _rejoin(tour, places, np.array([0, 2 * i + 1, 2 * j, 2 * j + 1, 2 * k]), _MOVES[move])
    return tour


@kernel
def _best_move(links: Links, loose: np.ndarray) -> tuple[int, float]:
    best, least, before = 0, math.inf, 0.0
    for n in (0, 2, 4):
        before += _cost(links, loose[n], loose[n + 1])
    for move in range(len(_MOVES)):
        cost = _cost(links, loose[0], loose[_MOVES[move, 0]])
        if cost < least:
            cost += _cost(links, loose[_MOVES[move, 1]], loose[_MOVES[move, 2]])
        if cost < least:
            cost += _cost(links, loose[_MOVES[move, 3]], loose[5])
        if cost < least:
            best, least = move, cost
    return best, least - before


@kernel
def _rejoin(tour: np.ndarray, places: np.ndarray, loose_places: np.ndarray, move: np.ndarray) -> None:
    first = place = loose_places[1]
    before = tour[first : loose_places[4] + 1].copy()
    for n in (0, 2):
        start, end = loose_places[move[n]], loose_places[move[n + 1]]
        step = 1 if end > start else -1
        for source in range(start, end + step, step):
            tour[place] = before[source - first]
            places[tour[place]] = place
            place += 1
