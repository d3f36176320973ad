"""The planner: owns the goal from acceptance to result, and searches again when refinement cannot mend the route."""

import math
from concurrent.futures import Executor, Future

import numpy as np

from lyapnav.planning.bearings import NO_POSE, Bearings
from lyapnav.planning.felt import GUESS, LIFETIME
from lyapnav.planning.pulse import Pulse
from lyapnav.planning.routing import NoRoute, Point
from lyapnav.planning.scout import Scout
from lyapnav.planning.trip import Trip
from lyapnav.world import messages
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.locator import Locator
from lyapnav.world.messages import NO_GOAL, Lease, Outbox, Reason, Result, Status
from lyapnav.world.passages import Forecasts
from lyapnav.world.settings import Settings
from lyapnav.world.zones import KeepOut

WAIT_FOR_POSE, WAIT_UNDER_WAY = 3.0, 10.0  # s for which a new goal, and one with a route, waits to be localised
HELD = Status("planner", Reason.HELD, "The goal is on hold until the robot may drive again.")
JUMPED = Status("planner", Reason.NOT_LOCALISED, "The robot's pose has jumped; waiting for it to settle.")


class Planner:
    def __init__(self, settings: Settings, executor: Executor) -> None:
        self._scout, self._saved_map = Scout(settings, executor), settings.map
        self._locator = Locator(settings.robot.drive)
        self._bearings = Bearings(settings.robot)
        self._trip: Trip | None = None
        self._paused = False
        self._pulse = Pulse(settings.robot)
        self._last_tick, self._lost_since = -math.inf, math.inf

    def on_map(self, grid: Grid, now: float) -> None:
        self._scout.map = grid

    def on_odom(self, odometry: messages.Odometry, now: float) -> Outbox | None:
        if self._locator.add(odometry):
            self._pulse.jumped = now
            self._void_route()
        doubt = self._trip and self._bearings.doubt(True, now)  # The next tick would be too late to stop in time.
        return {"lease": Lease(now, NO_GOAL, Reason.NOT_LOCALISED)} if doubt else None

    def on_scan(self, scan: messages.Scan, now: float) -> None:
        self._bearings.note_scan(scan, self._locator, self._saved_map, now)

    def on_localised(self, matches: bool, now: float) -> None:
        self._bearings.note_answer(matches, now)

    def on_correction(self, correction: messages.Correction, now: float) -> None:
        self._bearings.note_correction(now)
        if self._locator.correct(correction):
            self._pulse.jumped = now
            self._void_route()

    def on_obstacles(self, obstacles: messages.Obstacles, now: float) -> None:
        self._scout.sightings = obstacles.sightings

    def on_forecasts(self, forecasts: Forecasts, now: float) -> None:
        self._scout.timing.note(forecasts)

    def on_forget(self, _: bool, now: float) -> Outbox:
        self._scout.forget_sightings()
        self._scout.felt.clear()
        return self._scout.tell_felt(now)

    def on_keepout(self, mask: Grid, now: float) -> None:
        self._scout.atlas.keep_out = KeepOut(mask)
        self._void_route()

    def on_pause(self, paused: bool, now: float) -> None:
        self._paused = paused

    def on_bump(self, bearing: float, now: float) -> Outbox | None:
        pose = self._locator.pose
        return self._feel(pose, bearing, now, LIFETIME) if pose else None

    def on_verdict(self, verdict: messages.Verdict, now: float) -> None:
        self._pulse.judged = now
        if self._trip and verdict.reason == Reason.PUSHED:
            self._trip.excuse(now)

    def on_progress(self, progress: messages.Progress, now: float) -> None:
        if self._trip:
            self._trip.note(progress, now)
            if self._trip.progress is progress:
                self._pulse.refined = now

    def on_goal(self, goal: messages.Goal, now: float) -> Outbox:
        if not goal.poses or not all(
            math.isfinite(pose.x + pose.y) and not math.isinf(pose.yaw) for pose in goal.poses
        ):
            return {"result": Result(goal.id, Reason.BAD_GOAL, "The goal is empty or not a number; send x and y.")}
        outbox = self._finish(Reason.PREEMPTED, "A newer goal took over.", now)
        self._trip, self._lost_since = Trip(goal, now), math.inf
        return outbox

    def on_cancel(self, goal_id: int, now: float) -> Outbox | None:
        if self._trip and self._trip.goal.id == goal_id:
            return self._finish(Reason.CANCELLED, "The goal was cancelled.", now)
        return None

    def preview(self, start: Point | None, goal: Point) -> Future[np.ndarray]:
        """An (N, 2) route, from the robot unless `start` is given, that nobody drives. The future may raise NoRoute."""
        return self._scout.preview(self._locator.pose if start is None else start, goal)

    def tick(self, now: float) -> Outbox | None:
        elapsed, self._last_tick = now - self._last_tick, now
        trip, pose = self._trip, self._locator.pose
        if elapsed < 0:
            self._pulse.reset()
        if trip is None:
            return None
        if elapsed < 0:
            return self._finish(Reason.CLOCK_RESET, "The clock jumped back; send the goal again.", now)
        if (doubt := self._bearings.doubt(pose is not None, now)) or pose is None:
            return self._await_pose(trip, doubt or NO_POSE, now)
        self._lost_since = math.inf
        if self._paused:
            return _wait(trip, Status("planner", Reason.PAUSED, "Paused until resumed."), now)
        if self._pulse.is_settling(now):
            return _wait(trip, JUMPED, now)
        if self._pulse.is_held(now):
            trip.hold(now)
        trip.move_to(pose, now)
        if trip.is_reached(pose, self._locator.is_at_rest) and self._bearings.is_sure:
            return self._finish(Reason.REACHED, "The robot is at its goal.", now)
        if trip.is_hopeless(now):
            return self._give_up(trip, now)
        try:
            outbox = self._plan(trip, pose, now)
        except NoRoute as error:
            if trip.route and trip.goal.route is None and self._pulse.doubts_pose(now):
                trip.is_void = True
                return _wait(trip, JUMPED, now)
            return self._finish(error.reason, str(error), now)
        if waiting := self._scout.timing.wait(trip, self._locator.latest, now):
            return {**outbox, **_wait(trip, waiting, now)}
        lease = Lease(now, trip.goal.id, self._pulse.reason(trip.progress, now))
        return {"lease": lease, **outbox, **self._report(trip, pose, now)}

    def _await_pose(self, trip: Trip, doubt: str, now: float) -> Outbox:
        self._lost_since = min(self._lost_since, now)
        if now - self._lost_since > (WAIT_UNDER_WAY if trip.route else WAIT_FOR_POSE):
            return self._finish(Reason.NOT_LOCALISED, doubt, now)
        return _wait(trip, Status("planner", Reason.NOT_LOCALISED, doubt), now)

    def _plan(self, trip: Trip, pose: Pose, now: float) -> Outbox:
        if trip.has_stalled(pose, now):
            return self._feel(pose, 0.0, now, GUESS)
        trip.is_void |= self._pulse.has_lost_route(trip.route is None or self._scout.is_searching, now)
        return self._scout.guide(trip, pose, now)

    def _feel(self, pose: Pose, bearing: float, now: float, lifetime: float) -> Outbox:
        """Something that the lidar does not show is in the way: go round it."""
        self._scout.felt.add(pose, bearing, now, lifetime)
        if self._trip:
            self._trip.is_void = True
        return self._scout.tell_felt(now)

    def _report(self, trip: Trip, pose: Pose, now: float) -> Outbox:
        if trip.progress is None:
            return {}
        feedback = messages.Feedback(trip.goal.id, pose, trip.progress.remaining, len(trip.poses_ahead), trip.replans)
        if self._pulse.is_held(now):
            status = HELD
        elif trip.progress.blocked and not trip.is_clear:
            status = Status("planner", Reason.BLOCKED, "Something bars every way to the goal; waiting for it to move.")
        else:
            status = Status("planner", Reason.DRIVING, "Following the route to the goal.")
        return {"feedback": feedback, "status": status}

    def _give_up(self, trip: Trip, now: float) -> Outbox:
        if trip.is_clear:
            return self._finish(Reason.NO_PROGRESS, "The robot is getting no nearer to the goal; check on it.", now)
        return self._finish(Reason.NO_ROUTE, "Something keeps barring every way to the goal; clear the way.", now)

    def _void_route(self) -> None:
        self._scout.forget_sightings()
        if self._trip:
            self._trip.is_void = True

    def _finish(self, reason: Reason, text: str, now: float) -> Outbox:
        trip, self._trip = self._trip, None
        self._scout.call_off()
        if trip is None:
            return {}
        return {
            "lease": Lease(now, NO_GOAL),
            "result": Result(trip.goal.id, reason, text),
            "status": Status("planner", reason, text),
        }


def _wait(trip: Trip, status: Status, now: float) -> Outbox:
    trip.hold(now)
    return {"lease": Lease(now, NO_GOAL, status.reason), "status": status}
