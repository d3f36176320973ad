"""One round's strokes, handed out a leg at a time and bent round whatever has been found in the way."""

import copy
import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from lyapnav.planning.routing import NoRoute, Router
from lyapnav.planning.sweeping.floor import EDGE, STEP, Floor
from lyapnav.planning.terrain import TIGHT, cost_table
from lyapnav.world.geometry import Pose, arc_lengths, resample
from lyapnav.world.messages import SUBGOAL

NOISE = 0.02  # m by which a mapped wall may seem nearer than it is
LEG = 40.0  # m; the robot stops for a moment between legs
LOOK = 2.5  # m within which what the lidar shows now replaces what it showed before
JOINED = 2 * STEP  # m between points that need no route
HUGGED = 3.0  # m; a detour up to this long is swept as an edge


class Leg(NamedTuple):
    subgoals: np.ndarray  # SUBGOAL
    marks: np.ndarray  # for each pinned subgoal, the point of the round that the robot is making for


class Itinerary:
    def __init__(self, floor: Floor, strokes: list[np.ndarray], router: Router) -> None:
        self.points = np.vstack([np.empty((0, 2)), *strokes])
        self.skipped = np.zeros(len(self.points), bool)
        self.next = 0  # the first point that has not been passed
        self._lengths = np.cumsum([len(stroke) for stroke in strokes])
        self._router = copy.copy(router)
        self._router.terrain = router.terrain._replace(costs=cost_table(TIGHT))  # Floor beside a chair counts too.
        mapped = floor.margins_at(floor.grid.to_cells(self.points))
        self._needed = floor.radius + np.minimum(mapped - NOISE, EDGE)  # from each point to what is sensed
        self._obstacles = np.empty((0, 2))

    def see(self, points: np.ndarray, pose: Pose) -> None:
        """Take in the (N, 2) solid points near the robot. A shut door stays shut for the rest of the round."""
        old, new = (np.hypot(*(some - pose[:2]).T) < LOOK for some in (self._obstacles, points))
        self._obstacles = np.vstack([self._obstacles[~old], points[new]])

    def skip(self, length: float) -> None:
        end = min(self.next + round(length / STEP), len(self.points))
        self.skipped[self.next : end], self.next = True, end

    def leg(self, pose: Pose) -> Leg | None:
        """The way on from `pose`; None at the end of the round."""
        router = self._router.amended(self._obstacles, self._obstacles[:0])
        tree = cKDTree(self._obstacles)
        rows: list[tuple[float, float, int, bool]] = [(pose.x, pose.y, self.next, False)]
        index = self.next
        while index < len(self.points) and len(rows) * STEP < LEG:
            end = int(self._lengths[np.searchsorted(self._lengths, index, side="right")])
            self.skipped[index:end] = tree.query(self.points[index:end])[0] < self._needed[index:end]
            self._add_stroke(rows, index, end, router)
            index = end
        if len(rows) == 1:
            self.next = index
            return None
        x, y, marks, pinned = map(np.array, zip(*rows, strict=True))
        subgoals = np.zeros(len(rows), SUBGOAL)
        subgoals["x"], subgoals["y"], subgoals["pinned"], subgoals["speed"] = x, y, pinned, math.inf
        return Leg(subgoals, marks[pinned])

    def _add_stroke(self, rows: list[tuple[float, float, int, bool]], start: int, end: int, router: Router) -> None:
        for index in (start + np.flatnonzero(~self.skipped[start:end])).tolist():
            point = self.points[index]
            gap = math.dist(rows[-1][:2], point)
            if gap > JOINED:
                try:
                    way = router.route(rows[-1][:2], point)
                except NoRoute:
                    self.skipped[index:end] = True
                    return
                hugs = bool(self.skipped[index - 1]) and arc_lengths(way)[-1] < HUGGED
                rows += [(x, y, index, hugs) for x, y in resample(way, STEP)[1:-1].tolist()]
            if gap > 1e-6:
                rows.append((point[0], point[1], index, True))
