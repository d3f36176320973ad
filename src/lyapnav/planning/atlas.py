"""Routes on the latest map, around what has been sensed. Its methods are slow, and run off the node's thread."""

import contextlib
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lyapnav.planning.routing import NoRoute, Point, Router
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import FREE, UNKNOWN, Grid
from lyapnav.world.messages import SUBGOAL, Reason, positions
from lyapnav.world.settings import Settings
from lyapnav.world.zones import KeepOut

BORDER = 4.0  # m of unknown space around the map, the robot and the goal through which an explorer may plan
TILE = 32  # cells; that space grows by whole tiles, so that it mostly stays in place as the map grows
FARTHEST = 200.0  # m beyond the known map at which an explorer's goal is off the map


class Found(NamedTuple):
    subgoals: np.ndarray  # SUBGOAL
    is_clear: bool  # False if sensed obstacles bar every way, so that this route is the map's alone


class Atlas:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.keep_out = KeepOut()
        self._router: Router | None = None
        self._map: Grid | None = None  # that it has

    def warm_up(self) -> None:
        """Compile everything that a search needs."""
        floor = Grid(np.full((120, 120), FREE, np.int8), 0.05, Pose())
        router = Router(self._settings.robot, floor, planner=self._settings.planner)
        router.amended(np.ones((1, 2)), np.ones((1, 2))).route((2.9, 3.0), (3.1, 3.0))

    def search(
        self, grid: Grid | None, stops: Sequence[Point], sightings: np.ndarray, barriers: Sequence[np.ndarray] = ()
    ) -> Found:
        """A route from the first of `stops` through the others, which are pinned. Raises NoRoute.

        If it can, it also avoids `barriers`, each (N, 2) points.
        """
        router = self._router_for(grid, stops)
        keep_out = self.keep_out
        if keep_out.covers(np.array([stop[:2] for stop in stops[1:]])).any():
            raise NoRoute(Reason.GOAL_OCCUPIED, "The goal is in a keep-out zone; choose another, or change the mask.")
        solid, free = positions(sightings[sightings["solid"]]), positions(sightings[~sightings["solid"]])
        for points in (np.vstack([solid, *barriers]), solid) if barriers else (solid,):
            with contextlib.suppress(NoRoute):  # A cat may move, and what is out of sight may have gone.
                return Found(_through(router.amended(points, free), keep_out, stops), True)
        return Found(_through(router.amended(solid[:0], free), keep_out, stops), False)

    def _router_for(self, grid: Grid | None, stops: Sequence[Point]) -> Router:
        settings = self._settings
        if settings.explores:
            grid = _widen(grid, stops)
        if grid is None:
            raise NoRoute(Reason.NO_MAP, "No map has arrived; check that something publishes `map`.")
        if self._router is None:
            self._router = Router(settings.robot, grid, settings.explores, settings.planner)
        elif grid is not self._map:
            self._router.update(grid)
        self._map = grid
        return self._router


def _through(router: Router, keep_out: KeepOut, stops: Sequence[Point]) -> np.ndarray:
    fenced = router.amended(keep_out.edge, keep_out.edge[:0])
    way_out = _leave(router, fenced, keep_out, stops[0])
    legs = [fenced.route(start, end)[1:] for start, end in pairwise([way_out[-1], *stops[1:]])]
    legs[0] = np.vstack([way_out, legs[0]])
    subgoals = np.zeros(sum(map(len, legs)), SUBGOAL)
    subgoals["x"], subgoals["y"] = np.vstack(legs).T
    subgoals["speed"] = math.inf
    subgoals["pinned"][np.cumsum(list(map(len, legs))) - 1] = True
    subgoals["pinned"][len(way_out) - 1] |= len(way_out) > 1  # The band must not draw out the way out of a zone.
    return subgoals


def _leave(router: Router, fenced: Router, keep_out: KeepOut, start: Point) -> np.ndarray:
    """The shortest way out of a keep-out zone; just `start` if it is in none."""
    if not keep_out.traps(start[0], start[1]):
        return np.array([start[:2]], float)
    places = fenced.places_near(start, np.hypot(*(keep_out.edge - start[:2]).T).min() + BORDER)
    for place in places[~keep_out.covers(places)][:1000:20]:
        with contextlib.suppress(NoRoute):
            return router.route(start, place)
    raise NoRoute(Reason.START_OCCUPIED, "The robot is in a keep-out zone with no way out; carry it out.")


def _widen(grid: Grid | None, stops: Sequence[Point]) -> Grid:
    """The map, with enough unknown space around it to hold every stop."""
    if grid is None or not grid.cells.size:
        grid = Grid(np.full((1, 1), UNKNOWN, np.int8), 0.05, Pose(*stops[0][:2]))
    cells = grid.to_cells(np.array([stop[:2] for stop in stops]))
    beyond = np.maximum([-cells.min(axis=0), cells.max(axis=0) - grid.cells.shape[::-1]], 0)
    if beyond.max() * grid.resolution > FARTHEST:
        raise NoRoute(Reason.GOAL_OFF_MAP, f"The goal is over {FARTHEST:g} m beyond the map; choose a nearer one.")
    near = np.floor(0.25 - grid.to_cells(np.zeros((1, 2)))[0])  # the map's corners, in cells from the frame's origin
    extent = np.array([-near, near + grid.cells.shape[::-1]])
    widened = TILE * np.ceil((extent + beyond + BORDER / grid.resolution) / TILE)
    (left, bottom), (right, top) = (widened - extent).astype(int).tolist()
    origin = grid.origin.compose(Pose(-left * grid.resolution, -bottom * grid.resolution))
    return Grid(np.pad(grid.cells, ((bottom, top), (left, right)), constant_values=UNKNOWN), grid.resolution, origin)
