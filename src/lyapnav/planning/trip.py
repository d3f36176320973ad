"""One goal, from acceptance to result: when to search again, when it is reached, and when to give up."""

import math
from dataclasses import dataclass

import numpy as np

from lyapnav.planning.atlas import Found
from lyapnav.world.geometry import Pose, wrap
from lyapnav.world.messages import ARRIVAL_RADIUS, Goal, Progress, Route, positions

REPLAN_PERIOD = 0.25  # s between searches while the route is blocked
HEADWAY = 0.15  # m that count as having moved
HELD_UP = 0.5  # s of standing before a blockage that end a route which was given
STALL = 5.0  # s without headway after which the place ahead is avoided
PATIENCE = 30.0  # s without headway after which the goal fails
DETOURS = 120.0  # s without the route getting shorter than ever, likewise
COURTESY = 4.0  # s of giving way without headway after which the robot looks for a way round
BUSY_RADIUS = 0.5  # m of the place that it then avoids
CLOSE_BY = 1.2  # m
BARRIERS = 8  # that a trip remembers
NEAR_ENOUGH = 0.08  # m from the goal, when the robot can get no closer
YAW_TOLERANCE = 0.05  # rad


@dataclass
class Trip:
    goal: Goal
    since: float  # the last headway
    route: Route | None = None
    is_clear: bool = True
    progress: Progress | None = None
    is_void: bool = True  # there is no route, or the robot's pose has jumped away from it
    barriers: tuple[np.ndarray, ...] = ()  # (N, 2) points that turned the robot back, as seen from close by
    replans: int = 0
    _searched: float = -math.inf
    _stalled: float = -math.inf
    _open: float = math.inf  # when there was last some way to drive
    _anchor: Pose | None = None  # where the last headway was made
    _best: tuple[float, float] = (math.inf, 0.0)  # the least distance remaining, and when
    _best_here: tuple[float, float] = (math.inf, math.inf)  # likewise, on the present route
    _passed: int = 0  # of the goal's poses

    @property
    def poses_ahead(self) -> tuple[Pose, ...]:
        return self.goal.poses[self._passed :]

    def adopt(self, found: Found, revision: int) -> Route:
        self.replans += self.route is not None
        self.route = Route(self.goal.id, revision, found.subgoals, self.goal.poses[-1].yaw)
        self.is_clear, self.progress = found.is_clear, None
        self._best_here = math.inf, math.inf
        return self.route

    def note(self, progress: Progress, now: float) -> None:
        if self.route and (progress.goal_id, progress.revision) == (self.goal.id, self.route.revision):
            self.progress = progress
            if progress.giving_way:
                self.excuse(now)
            self._open = min(self._open, now) if progress.blocked and progress.clear < HEADWAY else now
            self._passed = len(self.goal.poses) - min(max(progress.pins_ahead, 1), len(self.poses_ahead))
            if progress.remaining < self._best[0] - HEADWAY:
                self._best = progress.remaining, now
            if progress.remaining < self._best_here[0] - HEADWAY:
                self._best_here = progress.remaining, now

    def note_barrier(self, sightings: np.ndarray, pose: Pose) -> None:
        """From afar a tight gap may look open again, and the robot would shuttle between two of them."""
        if self.progress and self.progress.blocked and self.progress.clear < CLOSE_BY / 2:
            points = positions(sightings[sightings["solid"]])
            self.barriers = (points[np.hypot(*(points - pose[:2]).T) < CLOSE_BY], *self.barriers)[:BARRIERS]

    def tires_of_giving_way(self, pose: Pose, now: float) -> bool:
        """True if movers have held the robot up for long. The place just ahead then becomes a barrier."""
        if not (self.route and self.progress and self.progress.giving_way and now - self._best_here[1] > COURTESY):
            return False
        self._best_here = self._best_here[0], now
        path = positions(self.route.subgoals)
        apart = np.hypot(*(path - pose[:2]).T)
        ahead = path[apart.argmin() :][apart[apart.argmin() :] > 2 * BUSY_RADIUS][:1]
        if len(ahead):
            angles = np.linspace(0, math.tau, 32)
            rim = ahead + BUSY_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
            self.barriers = (rim, *self.barriers)[:BARRIERS]
        return len(ahead) > 0

    def move_to(self, pose: Pose, now: float) -> None:
        if self._anchor is None or pose.distance(self._anchor) > HEADWAY:
            self._anchor, self.since = pose, now

    def hold(self, now: float) -> None:
        """Time spent paused, or stopped by the monitor, does not count against the trip."""
        self.since, self._best = now, (self._best[0], now)
        self._best_here = self._best_here[0], now

    def excuse(self, now: float) -> None:
        """The lack of headway has a known cause, so it is no sign of an obstacle that the lidar misses."""
        self._stalled = now

    def has_stalled(self, pose: Pose, now: float) -> bool:
        """True, once in a while, if the way looks clear and yet the robot does not get on."""
        is_far = len(self.poses_ahead) > 1 or self._miss(pose) > HEADWAY
        if not (is_far and self.is_clear and now - max(self.since, self._stalled) > STALL):
            return False
        self._stalled = now
        return True

    def wants_search(self, now: float) -> bool:
        """Only a route that fails is replaced, so that the robot never flips between two that are alike."""
        blocked = self.progress is not None and self.progress.blocked and now - self._searched >= REPLAN_PERIOD
        if not (blocked or self.is_void):
            return False
        self._searched, self.is_void = now, False
        return True

    def is_held_up(self, now: float) -> bool:
        return self.progress is not None and self.progress.blocked and now - self._open > HELD_UP

    def _miss(self, pose: Pose) -> float:
        return pose.distance(self.goal.poses[-1])

    def is_reached(self, pose: Pose, at_rest: bool) -> bool:
        """Judged against the pose that was asked for, wherever the route ends."""
        if not at_rest or self.progress is None or self.progress.pins_ahead > 1:
            return False
        at_end = self.progress.clear < 2 * ARRIVAL_RADIUS
        turned = not abs(wrap(self.goal.poses[-1].yaw - pose.yaw)) > YAW_TOLERANCE
        return at_end and turned and self._miss(pose) <= NEAR_ENOUGH

    def is_hopeless(self, now: float) -> bool:
        is_hindered = self.progress and (self.progress.blocked or self.progress.giving_way)
        detour = now - self._best[1] if is_hindered else 0.0
        return now - min(self.since, self._best_here[1]) > PATIENCE or detour > DETOURS
