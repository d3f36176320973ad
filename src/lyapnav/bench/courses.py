"""Random trips on a map, with the shortest route that keeps the body a margin from everything solid."""

import math
from typing import Any, NamedTuple

import numpy as np

from lyapnav.planning.astar import astar
from lyapnav.planning.terrain import PASSABLE, Terrain, by_length, straighten
from lyapnav.sim.scenario import Obstacle
from lyapnav.world import clearance
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose, arc_lengths, resample
from lyapnav.world.grid import Grid

MARGIN = 0.05  # m
APART = 2.0  # m between start and goal, at least
FINE = 0.03  # m; the reference searches on cells at least this fine
ATTEMPTS = 2000


class Course(NamedTuple):
    start: Pose
    goal: Pose
    obstacles: tuple[Obstacle, ...]
    shortest: float  # m, around the obstacles


class CourseSetter:
    def __init__(self, grid: Grid, radius: float) -> None:
        self._grid = clearance.refine(grid, FINE)
        self._radius = radius + MARGIN - (PASSABLE - clearance.ZERO) * clearance.UNIT  # so that passable means MARGIN
        self._margins = clearance.corner_margins(~self._grid.free, self._grid.resolution, self._radius)
        self._corners = np.argwhere(self._margins >= PASSABLE)[:, ::-1]

    def draw(self, rng: np.random.Generator, obstacle_count: int) -> Course:
        """A trip, with obstacles of radius 0.10 to 0.25 m dropped on its route that leave a way round."""
        for _ in range(ATTEMPTS if len(self._corners) else 0):
            ends = rng.choice(self._corners, 2)
            start, goal = self._grid.to_map(ends).tolist()
            path = self._shortest(self._margins, ends) if math.dist(start, goal) >= APART else None
            if path is not None and (dropped := self._drop(path, ends, obstacle_count, rng)):
                yaw = float(rng.uniform(-math.pi, math.pi))
                return Course(Pose(start[0], start[1], yaw), Pose(goal[0], goal[1], math.nan), *dropped)
        raise InputError(f"the map has no trip of {APART:g} m for this robot; choose a larger one")

    def _drop(
        self, path: np.ndarray, ends: np.ndarray, count: int, rng: np.random.Generator
    ) -> tuple[tuple[Obstacle, ...], float] | None:
        margins, obstacles, around = self._margins, list[Obstacle](), path
        for _ in range(20 * count):
            if len(obstacles) < count:
                at, radius, trial = rng.choice(path, 1), float(rng.uniform(0.10, 0.25)), margins.copy()
                clearance.stamp(trial, self._grid.to_cells(at), self._grid.resolution, self._radius + radius, 0.1)
                if (found := self._shortest(trial, ends)) is not None:
                    margins, around = trial, found
                    obstacles.append(Obstacle(float(at[0, 0]), float(at[0, 1]), radius))
        return (tuple(obstacles), float(arc_lengths(around)[-1])) if len(obstacles) == count else None

    def _shortest(self, margins: np.ndarray, ends: np.ndarray) -> np.ndarray | None:
        terrain = by_length(margins)
        (x0, y0), (x1, y1) = ends.tolist()
        if min(margins[y0, x0], margins[y1, x1]) < PASSABLE or (path := astar(terrain, (x0, y0), (x1, y1))) is None:
            return None
        return self._grid.to_map(taut(terrain, path))


def taut(terrain: Terrain, path: Any) -> np.ndarray:
    """An (N, 2) path, pulled from each end in turn."""
    for _ in range(6):
        path = resample(straighten(terrain, np.ascontiguousarray(path[::-1])), 1.0)
    return path
