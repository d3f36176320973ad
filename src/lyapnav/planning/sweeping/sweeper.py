"""The sweeper: owns a sweep from its start to the return to the charger. It drives only by giving the planner goals."""

import math
from concurrent.futures import Executor, Future

import numpy as np

from lyapnav.planning.routing import Router
from lyapnav.planning.sweeping.job import Job
from lyapnav.planning.sweeping.ledger import Ledger
from lyapnav.planning.sweeping.rounds import Rounds
from lyapnav.planning.sweeping.shift import SETBACKS, Scene, Shift
from lyapnav.world import messages
from lyapnav.world.geometry import Pose, resample
from lyapnav.world.grid import Grid
from lyapnav.world.locator import JUMP_DISTANCE, Locator
from lyapnav.world.messages import NO_GOAL, Outbox, Reason, positions
from lyapnav.world.settings import Settings
from lyapnav.world.sweep import Area, Battery, Missed, Order, Phase, SweepReport
from lyapnav.world.zones import KeepOut

LOW, CHARGED = 0.15, 0.9  # of the battery
LIDAR_OFF = 2.0  # s without scans
UNDOCK_PERIOD = 30.0  # s between asking the base to leave its dock
SENTENCES = {
    Phase.IDLE: "There is no sweep to carry on with; start one.",
    Phase.SWEEPING: "Sweeping.",
    Phase.PAUSED: "The sweep is paused; resume it to sweep the rest.",
    Phase.RECHARGING: "The battery is low; the sweep goes on once it is charged.",
    Phase.RETURNING: "Returning to the charger.",
    Phase.DONE: "The robot has swept all that it could, and is at its charger.",
    Phase.STOPPED: "The sweep was stopped.",
}


class Sweeper:
    def __init__(self, settings: Settings, executor: Executor) -> None:
        self._robot, self._executor = settings.robot, executor
        self._locator = Locator(settings.robot.drive)
        self._scene = Scene(settings.map)
        self._battery = Battery(math.nan, False)
        self._area, self._charger = np.empty((0, 2)), settings.charger
        self._ledger = Ledger(settings.sweep_file, executor)
        self._rounds = Rounds(self._robot, job) if (job := self._ledger.load()) else None
        if self._rounds and settings.map:
            executor.submit(self._rounds.survey, settings.map, KeepOut())  # To say how far it had got.
        self._phase = Phase.PAUSED if job else Phase.IDLE  # A robot that has rebooted does not drive off unasked.
        self._text = SENTENCES[self._phase]
        self._shift: Shift | None = None
        self._explores = settings.explores
        self._check: Future[np.ndarray] | None = None  # that a new job can end at its charger
        self._missed: Future[tuple[Missed, ...]] | None = None
        self._last: Pose | None = None
        self._scanned = self._began = self._undocked = self._reported = -math.inf

    def on_map(self, grid: Grid, now: float) -> None:
        self._scene.map = grid

    def on_odom(self, odometry: messages.Odometry, now: float) -> None:
        self._locator.add(odometry)

    def on_correction(self, correction: messages.Correction, now: float) -> None:
        self._locator.correct(correction)

    def on_obstacles(self, obstacles: messages.Obstacles, now: float) -> None:
        self._scene.seen, self._scanned = positions(obstacles.sightings[obstacles.sightings["solid"]]), now

    def on_felt(self, felt: messages.Obstacles, now: float) -> None:
        self._scene.felt, self._scene.felt_at = positions(felt.sightings), now

    def on_battery(self, battery: Battery, now: float) -> None:
        self._battery = battery

    def on_keepout(self, mask: Grid, now: float) -> Outbox:
        self._scene.keep_out = KeepOut(mask)
        return self._halt()

    def on_sweep_area(self, area: Area, now: float) -> Outbox:
        self._area = area.corners
        if self._rounds:
            self._rounds.job.area = area.corners
        return self._halt()

    def on_charger(self, charger: Pose, now: float) -> Outbox:
        self._charger = charger
        if self._rounds:
            self._rounds.job.charger = charger
        return self._halt()

    def on_sweep_order(self, order: Order, now: float) -> Outbox:
        if order == Order.START:
            self._rounds = None
            self._ledger.discard()
        elif not self._phase.has_job or (order == Order.RESUME and self._phase in (Phase.SWEEPING, Phase.RETURNING)):
            return self._report(now)
        return self._enter({Order.PAUSE: Phase.PAUSED, Order.STOP: Phase.STOPPED}.get(order, Phase.SWEEPING), now)

    def on_progress(self, progress: messages.Progress, now: float) -> None:
        if self._shift:
            self._shift.note(progress)

    def on_result(self, result: messages.Result, now: float) -> Outbox | None:
        shift = self._shift
        if shift is None or result.goal_id != shift.goal_id:
            return None
        shift.conclude(result.reason, self._locator.pose)
        if result.reason in (Reason.CANCELLED, Reason.PREEMPTED, Reason.CLOCK_RESET):
            return self._enter(Phase.PAUSED, now)
        if shift.is_finished and self._phase == Phase.RETURNING:
            return self._enter(Phase.DONE, now)
        if shift.setbacks < SETBACKS:
            return None
        if self._phase == Phase.RETURNING:
            return self._enter(Phase.FAILED, now, f"The sweep is over, but not at the charger. {result.text}")
        return self._enter(Phase.PAUSED, now, f"The sweep is paused, since the robot is stuck. {result.text}")

    def on_goal(self, goal: messages.Goal, now: float) -> Outbox | None:
        """A user's goal comes first, even between two of ours."""
        return self._enter(Phase.PAUSED, now) if goal.id > NO_GOAL and self._phase.is_under_way else None

    def tick(self, now: float) -> Outbox:
        outbox = self._work(now) if self._phase.is_under_way else {}
        return {**outbox, **self._report(now)} if abs(now - self._reported) >= 1.0 else outbox

    def _work(self, now: float) -> Outbox:
        pose, grid = self._locator.pose, self._scene.map
        if self._phase == Phase.SWEEPING and self._battery.level < LOW:
            return self._enter(Phase.RECHARGING, now)
        if self._phase == Phase.RECHARGING and self._battery.level >= CHARGED:
            return self._enter(Phase.SWEEPING, now)
        if pose is None or grid is None or abs(now - self._scanned) > LIDAR_OFF:
            return self._await_senses(now)
        self._text = SENTENCES[self._phase]
        if self._rounds is None and self._charger and not self._explores:
            check = self._check = self._check or self._executor.submit(self._way_home, grid, pose, self._charger)
            if not check.done():
                return {}
            if error := check.exception():
                return self._enter(Phase.FAILED, now, f"The sweep was not started: no way to the charger. {error}")
        rounds = self._rounds = self._rounds or Rounds(self._robot, Job(pose, self._charger or pose, self._area))
        target = None if self._phase == Phase.SWEEPING else rounds.job.charger
        shift = self._shift = self._shift or Shift(rounds, self._executor, target)
        if shift.is_finished:  # Charging.
            return {}
        outbox = {**self._record(rounds.job, pose, now), **shift.tick(self._scene, grid, pose, now)}
        if not shift.is_finished:
            return outbox
        if not rounds.areas()[1]:
            return self._enter(Phase.FAILED, now, "There is no floor here that the robot can reach; check the area.")
        return {**outbox, **self._enter(Phase.RETURNING, now)}

    def _way_home(self, grid: Grid, pose: Pose, charger: Pose) -> np.ndarray:
        return Router(self._robot, grid).route(pose, charger)

    def _await_senses(self, now: float) -> Outbox:
        """Some bases turn their lidar off on the dock. They leave it by their own action, and never by ours blind."""
        self._last = None
        if self._phase != Phase.SWEEPING:
            return {}
        self._text = "The sweep is waiting for a map, a pose and scans."
        if self._battery.is_docked and now - self._began > LIDAR_OFF and abs(now - self._undocked) > UNDOCK_PERIOD:
            self._undocked = now
            return {"undock": True}
        return {}

    def _record(self, job: Job, pose: Pose, now: float) -> Outbox:
        last = self._last if self._last and self._last.distance(pose) < 2 * JUMP_DISTANCE else pose
        job.sweep(resample(np.array([last[:2], pose[:2]]), 0.02), self._robot.cleaning_width)
        self._last = pose
        if not self._ledger.is_due(now):
            return {}
        self._ledger.save(job, now)
        return {"swept": job.picture()}

    def _halt(self) -> Outbox:
        shift, self._shift, self._check = self._shift, None, None
        return {"cancel": shift.goal_id} if shift and shift.goal_id != NO_GOAL else {}

    def _enter(self, phase: Phase, now: float, text: str = "") -> Outbox:
        self._phase, self._text, self._began = phase, text or SENTENCES[phase], now
        self._missed = self._last = None
        if phase.is_over:
            self._ledger.discard()
            self._missed = self._executor.submit(self._rounds.missed) if self._rounds else None
        elif self._rounds:
            self._ledger.save(self._rounds.job, now)
        return {**self._halt(), **self._report(now)}

    def _report(self, now: float) -> Outbox:
        if self._missed and not self._missed.done():
            self._reported = -math.inf
            return {}
        self._reported, text = now, f"{self._text} {self._ledger.trouble}".strip()
        swept, sweepable = self._rounds.areas() if self._rounds else (0.0, 0.0)
        missed = self._missed.result() if self._missed else ()
        return {"sweep": SweepReport(self._phase, text, swept, sweepable, missed)}
