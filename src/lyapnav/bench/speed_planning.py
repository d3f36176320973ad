"""The planning rows of `lyapnav bench speed`."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from lyapnav.bench import peers
from lyapnav.bench.courses import taut
from lyapnav.bench.reference import least_costs, path_cost
from lyapnav.bench.stopwatch import Row, row, seconds
from lyapnav.planning.astar import astar
from lyapnav.planning.routing import NoRoute, Router
from lyapnav.planning.rrt_star import improving
from lyapnav.planning.terrain import OPEN_COST, PASSABLE, Terrain, by_length
from lyapnav.world import clearance
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import arc_lengths
from lyapnav.world.grid import OCCUPIED
from lyapnav.world.mapfile import load_map
from lyapnav.world.robot import load_robot

FEW = 15  # pairs for the rows that take long
PATCH = 1.0  # m, the side of the area that a SLAM update changes
NEAR_SHORTEST = 1.05
PATIENCE = 1.0  # s after which either RRT* is stopped, and counted as having taken that long


class Planning:
    """Random pairs of corners, as (column, row), that a route joins on one map."""

    def __init__(self, path: Path, pairs: int, seed: int) -> None:
        self._name, self._robot, self._grid = path.stem, load_robot("sweeper"), clearance.refine(load_map(path))
        self._router = Router(self._robot, self._grid)
        margins, costs = self._terrain = self._router.terrain
        self._by_margin = np.where(costs > 0, costs / OPEN_COST, math.inf).astype(np.float32)
        corners = np.argwhere(margins >= PASSABLE)[:, ::-1]
        drawn: Any = np.random.default_rng(seed).choice(corners, (20 * pairs, 2)) if len(corners) else []
        self._pairs = list(islice(filter(self._is_joined, drawn), pairs))
        if not self._pairs:
            raise InputError(f"{path} has no route for the sweeper; choose a larger map")

    def rows(self) -> Iterator[Row]:
        yield from self._searches()
        yield from self._new_maps()
        yield self._trees()

    def worst_cost(self) -> float:
        """The highest ratio of a path's cost to that of the cheapest, by SciPy's Dijkstra."""
        costs = self._terrain.costs[self._terrain.margins]
        pairs = np.array(self._pairs[:FEW])
        found = [path_cost(costs, astar(self._terrain, *_corners(ends))) for ends in pairs]
        return float(np.divide(found, least_costs(costs, pairs)).max())

    def _is_joined(self, ends: np.ndarray) -> bool:
        try:
            return len(self._router.route(*self._grid.to_map(ends))) > 2
        except NoRoute:
            return False

    def _searches(self) -> Iterator[Row]:
        """The peer searches the same costs. Our time also covers straightening and laying subgoals."""
        ours, theirs = self._router.route, partial(peers.search, self._by_margin[self._terrain.margins])
        times = [(seconds(ours, *self._grid.to_map(ends)), seconds(theirs, ends[:, ::-1])) for ends in self._pairs]
        for name, share in (("median", 50), ("p95", 95)):
            yield row(f"plan on {self._name}, {name}", "pyastar2d", *np.percentile(times, share, axis=0))

    def _new_maps(self) -> Iterator[Row]:
        theirs = partial(peers.first_plan, self._grid, self._robot.footprint.half_width, self._by_margin)
        times = [(seconds(self._first_plan, ends), seconds(theirs, ends[:, ::-1])) for ends in self._pairs[:FEW]]
        first = np.median(times, axis=0)
        yield row(f"new map to first plan, {self._name}", "edt + pyastar2d", *first)
        router, side, updates = Router(self._robot, self._grid), round(PATCH / self._grid.resolution), []
        cells = self._grid.cells
        for (left, bottom), _ in self._pairs[:FEW]:
            cells = cells.copy()
            cells[bottom : bottom + side, left : left + side] = OCCUPIED
            updates.append(seconds(router.update, replace(self._grid, cells=cells)))
        yield row(f"update of a square metre, {self._name}", "our new map to first plan", np.median(updates), first[0])

    def _first_plan(self, ends: np.ndarray) -> None:
        Router(self._robot, self._grid).route(*self._grid.to_map(ends))

    def _trees(self) -> Row:
        terrain, times = by_length(self._terrain.margins), []
        for ends in self._pairs[:FEW]:
            limit = NEAR_SHORTEST * arc_lengths(taut(terrain, astar(terrain, *_corners(ends))))[-1]
            _time_our_tree(terrain, ends, math.inf)  # Compiles.
            times.append((_time_our_tree(terrain, ends, limit), peers.rrt_star(terrain, ends, limit, PATIENCE)))
        return row(f"RRT* to within 5% on {self._name}, median", "OMPL", *np.median(times, axis=0))


def _corners(ends: np.ndarray) -> tuple[tuple[int, int], tuple[int, int]]:
    (x0, y0), (x1, y1) = ends.tolist()
    return (x0, y0), (x1, y1)


def _time_our_tree(terrain: Terrain, ends: np.ndarray, limit: float) -> float:
    began = time.perf_counter()
    for _, path in improving(terrain, *_corners(ends)):
        if (spent := time.perf_counter() - began) > PATIENCE or arc_lengths(path)[-1] <= limit:
            return min(spent, PATIENCE)
    return PATIENCE
