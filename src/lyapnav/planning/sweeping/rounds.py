"""Round after round over what is still dirty, until another would gain nothing. Slow, so run off the node's thread."""

import math
from dataclasses import dataclass

import numpy as np

from lyapnav.planning.routing import Router
from lyapnav.planning.sweeping.floor import Floor
from lyapnav.planning.sweeping.itinerary import Itinerary, Leg
from lyapnav.planning.sweeping.job import Job
from lyapnav.planning.sweeping.missed import missed
from lyapnav.planning.sweeping.plan import dirty_patches, plan_round
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.robot import Robot
from lyapnav.world.sweep import Missed
from lyapnav.world.zones import KeepOut

GAIN = 0.25  # m^2 that a round must sweep to earn another
ROOM = 1.0  # m^2 barred in one piece that are worth waiting for, as behind a shut door
RETRY = 20.0  # s between such tries
TRIES = 6


@dataclass(frozen=True)
class Wait:
    until: float


Step = Leg | Pose | Wait | None  # A pose is a plain goal, and None the end of the sweep.


class Rounds:
    def __init__(self, robot: Robot, job: Job) -> None:
        self._robot, self.job = robot, job
        self.floor: Floor | None = None
        self.itinerary: Itinerary | None = None
        self._barred = np.empty((0, 2))  # points of strokes that could not be driven
        self._swept_before = -math.inf
        self._tries = 0

    def survey(self, grid: Grid, keep_out: KeepOut) -> Floor:
        floor = Floor(self._robot, grid, self.job.start, keep_out, self.job.area)
        self.job.lay_on(floor.grid)
        self.floor = floor
        return floor

    def next_step(self, grid: Grid, keep_out: KeepOut, pose: Pose, solid: np.ndarray, now: float) -> Step:
        """What to do next, given the (N, 2) `solid` points that have been sensed."""
        while True:
            if self.itinerary is None:
                self.itinerary = self._plan(grid, keep_out, pose)
            if keep_out.traps(pose.x, pose.y) and len(self.itinerary.points):
                x, y = self.itinerary.points[0].tolist()
                return Pose(x, y, math.nan)  # The planner knows the way out.
            self.itinerary.see(solid, pose)
            if leg := self.itinerary.leg(pose):
                return leg
            self.end_round()
            gain = self.areas()[0] - self._swept_before
            self._tries = 0 if gain >= ROOM else self._tries
            if gain < GAIN:
                self._tries += 1
                return Wait(now + RETRY) if self._tries <= TRIES and self._largest_patch() >= ROOM else None

    def end_round(self) -> None:
        if self.itinerary:
            self._barred = np.vstack([self._barred, self.itinerary.points[self.itinerary.skipped]])
        self.itinerary = None

    def areas(self) -> tuple[float, float]:
        """The swept floor and the sweepable floor, in square metres."""
        floor, swept = self.floor, self.job.mask
        if floor is None or swept.shape != floor.sweepable.shape:
            return 0.0, 0.0
        return floor.area(swept & floor.sweepable), floor.area(floor.sweepable)

    def missed(self) -> tuple[Missed, ...]:
        self.end_round()
        floor = self.floor
        return missed(floor, self.job.mask, floor.under([floor.grid.to_cells(self._barred)])) if floor else ()

    def _plan(self, grid: Grid, keep_out: KeepOut, pose: Pose) -> Itinerary:
        floor = self.survey(grid, keep_out)
        strokes = plan_round(floor, self.job.mask, pose, self.job.charger)
        self._swept_before = self.areas()[0]
        router = Router(self._robot, grid).amended(keep_out.edge, keep_out.edge[:0])
        return Itinerary(floor, strokes, router)

    def _largest_patch(self) -> float:
        if self.floor is None:
            return 0.0
        labels = dirty_patches(self.floor, self.floor.sweepable & ~self.job.mask)
        return np.bincount(labels.ravel())[1:].max(initial=0) * self.floor.resolution**2
