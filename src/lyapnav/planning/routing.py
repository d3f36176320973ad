"""Routes on one map, for one robot."""

import copy
import heapq
import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from lyapnav.planning.astar import astar
from lyapnav.planning.rrt_star import rrt_star
from lyapnav.planning.terrain import PASSABLE, Terrain, cost_table, margin_at, straighten
from lyapnav.roa.region import Hull, comfortable_margin
from lyapnav.world import clearance
from lyapnav.world.geometry import subdivide
from lyapnav.world.grid import Grid
from lyapnav.world.messages import Reason
from lyapnav.world.robot import Robot

SEARCHES = {"astar": astar, "rrt-star": rrt_star}
SPACING = 0.05  # m between a route's subgoals
RESTING_MARGIN = 0.025  # m that the robot keeps from a wall that its goal touches
NUDGE = 0.06  # m by which a goal may be moved for that; the rest of the tolerance is for pose error
WAY_OUT = 0.5  # m within which a start that is too near to something must find room

Point = Sequence[float]


class NoRoute(Exception):
    def __init__(self, reason: Reason, text: str) -> None:
        super().__init__(text)
        self.reason = reason


class Router:
    """With `explore`, routes may cross unknown space."""

    def __init__(self, robot: Robot, grid: Grid, explore: bool = False, planner: str = "astar") -> None:
        self._grid = clearance.refine(grid)
        self._explore = explore
        self._search = SEARCHES[planner]
        self._half_width = robot.footprint.half_width
        self._comfort = comfortable_margin(robot.drive, Hull.around(robot.footprint))
        self._solid = clearance.solid_cells(self._grid, explore)
        self.terrain = Terrain(self._margins(self._solid), cost_table(self._comfort))

    def update(self, grid: Grid) -> None:
        """Route on a newer map. If that lies where the last did, only what has changed is worked out again."""
        before, self._grid = self._grid, clearance.refine(grid)
        was_solid, self._solid = self._solid, clearance.solid_cells(self._grid, self._explore)
        if not self._grid.lies_on(before):
            self.terrain = self.terrain._replace(margins=self._margins(self._solid))
        elif len(rows := np.flatnonzero((changed := self._solid != was_solid).any(axis=1))):
            columns = np.flatnonzero(changed[rows[0] : rows[-1] + 1].any(axis=0))
            low, high = np.array([[columns[0], rows[0]], [columns[-1] + 1, rows[-1] + 1]])
            self._redo(self.terrain.margins, self._solid, low, high)

    def amended(self, solid: np.ndarray, free: np.ndarray) -> "Router":
        """A router that also knows these (N, 2) solid points, and that the cells under `free` are free."""
        if not len(solid) and not len(free):
            return self
        margins = self.terrain.margins.copy()
        if len(free):
            self._open_up(margins, self._grid.to_cells(free).astype(int))
        clearance.stamp(margins, self._grid.to_cells(solid), self._grid.resolution, self._half_width, self._comfort)
        router = copy.copy(self)
        router.terrain = self.terrain._replace(margins=margins)
        return router

    def route(self, start: Point, goal: Point) -> np.ndarray:
        """(N, 2) subgoals from `start` to `goal`. Raises NoRoute."""
        start_cell, goal_cell = self._grid.to_cells(np.array([start[:2], goal[:2]]))
        self._require_on_map(start_cell, "start", start, Reason.START_OFF_MAP)
        self._require_on_map(goal_cell, "goal", goal, Reason.GOAL_OFF_MAP)
        end = self._resting_place(goal_cell)
        way_in = [] if end is None else self._way_out(end, 2 * NUDGE)
        if end is None or not way_in:
            text = f"The goal {_show(goal)} is in or too near a wall or unknown space; choose one where the robot fits."
            raise NoRoute(Reason.GOAL_OCCUPIED, text)
        if not (way_out := self._way_out(start_cell, WAY_OUT)):
            text = f"The start {_show(start)} is in a wall, in unknown space or boxed in; check the robot's pose."
            raise NoRoute(Reason.START_OCCUPIED, text)
        path = self._search(self.terrain, way_out[-1], way_in[-1])
        if path is None:
            text = f"No way to {_show(goal)} is wide enough for the robot; open a door or choose another goal."
            raise NoRoute(Reason.NO_ROUTE, text)
        path = np.vstack([start_cell, *way_out[1:-1], path, end])
        return subdivide(self._grid.to_map(straighten(self.terrain, path)), SPACING)

    def places_near(self, point: Point, reach: float) -> np.ndarray:
        """The (N, 2) places within about `reach` of `point` where the robot has some room, nearest first."""
        cell, cells = self._grid.to_cells(np.array([point[:2]]))[0], reach / self._grid.resolution
        (left, bottom), (right, top) = np.maximum([cell - cells, cell + cells], 0).astype(int)
        roomy = self.terrain.margins[bottom:top, left:right] >= clearance.encode(2 * RESTING_MARGIN)
        places = np.argwhere(roomy)[:, ::-1] + [left, bottom]
        return self._grid.to_map(places[np.argsort(np.hypot(*(places - cell).T))])

    def _margins(self, solid: np.ndarray) -> np.ndarray:
        return clearance.corner_margins(solid, self._grid.resolution, self._half_width)

    def _open_up(self, margins: np.ndarray, cells: np.ndarray) -> None:
        cells = cells[((cells >= 0) & (cells < self._solid.shape[::-1])).all(axis=1)]
        if len(cells):
            solid = self._solid.copy()
            solid[cells[:, 1], cells[:, 0]] = False
            self._redo(margins, solid, cells.min(axis=0), cells.max(axis=0) + 1)

    def _redo(self, margins: np.ndarray, solid: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        """Work out the margins afresh wherever the cells from (column, row) `low` to `high` count."""
        reach = math.ceil((self._half_width + clearance.LARGEST) / self._grid.resolution)
        (left, bottom), (right, top) = np.maximum(low - 2 * reach, 0), high + 2 * reach
        fresh = self._margins(solid[bottom:top, left:right])  # The window's own edge is too far away to matter.
        (x0, y0), (x1, y1) = np.maximum(low - reach, 0), high + reach + 1
        margins[y0:y1, x0:x1] = fresh[y0 - bottom : y1 - bottom, x0 - left : x1 - left]

    def _require_on_map(self, cell: np.ndarray, name: str, point: Point, reason: Reason) -> None:
        if not (0 <= cell[0] < self._solid.shape[1] and 0 <= cell[1] < self._solid.shape[0]):
            height, width = self._solid.shape
            corners = self._grid.to_map(np.array(list(product((0, width), (0, height)))))
            extent = f"{_show(corners.min(axis=0))} to {_show(corners.max(axis=0))}"
            raise NoRoute(reason, f"The {name} {_show(point)} is off the map; choose one from {extent}.")

    def _resting_place(self, goal: np.ndarray) -> np.ndarray | None:
        """The goal itself or, if it touches a wall, the nearest place with a little room."""
        wanted = clearance.encode(RESTING_MARGIN)
        if margin_at(self.terrain.margins, *goal) >= wanted:
            return goal
        offsets = np.outer(np.linspace(0, NUDGE, 7), np.exp(1j * np.linspace(0, math.tau, 16, endpoint=False))).ravel()
        places = goal + np.column_stack([offsets.real, offsets.imag]) / self._grid.resolution
        room = np.minimum([margin_at(self.terrain.margins, *place) for place in places], wanted)
        return places[room.argmax()] if room.max() >= PASSABLE else None

    def _way_out(self, cell: np.ndarray, limit: float) -> list[tuple[int, int]]:
        """The shortest chain of corners from `cell` to a passable one on which room never shrinks; empty if none."""
        margins, first = self.terrain.margins, (round(cell[0]), round(cell[1]))
        if margins[first[::-1]] <= clearance.encode(-self._half_width):
            return []
        queue, seen = [(0.0, [first])], {first}
        while queue:
            length, way = heapq.heappop(queue)
            x, y = way[-1]
            if margins[y, x] >= PASSABLE:
                return way
            for step in product((x - 1, x, x + 1), (y - 1, y, y + 1)):
                further = length + math.dist(step, (x, y)) * self._grid.resolution
                inside = 0 <= step[0] < margins.shape[1] and 0 <= step[1] < margins.shape[0]
                if inside and step not in seen and further <= limit and margins[step[::-1]] >= margins[y, x]:
                    seen.add(step)
                    heapq.heappush(queue, (further, [*way, step]))
        return []


def _show(point: Point | np.ndarray) -> str:
    return f"({point[0]:.2f}, {point[1]:.2f})"
