"""The monitor: the only publisher of cmd_vel. It depends on no other node, and checks all that they ask for."""

import math

from lyapnav.control import guard
from lyapnav.control.senses import Fault, Senses
from lyapnav.roa import lyapunov
from lyapnav.roa.region import Hull
from lyapnav.roa.weights import load_weights
from lyapnav.world import messages, rehearsal
from lyapnav.world.drive import PERIOD, CommandLog, State, saturate
from lyapnav.world.geometry import clamp
from lyapnav.world.lease import LeaseHolder
from lyapnav.world.messages import NO_GOAL, Command, Mode, Outbox, Reason, Status, Velocity, Verdict
from lyapnav.world.settings import Settings

COMMAND_TIMEOUT = 0.2  # s
ZEROS = 10  # times that a stop is sent; then cmd_vel falls silent
GROWTH = 0.02  # m by which V may rise over a step, for noise, before it is reported
SENTENCES = {
    Reason.IDLE: "Waiting for a goal.",
    Reason.DRIVING: "Driving inside the chain of safe regions.",
    Reason.PLANNING: "Standing still until there is a clear stretch to drive.",
    Reason.ROA_EXIT: "Outside the safe regions, and steering back in.",
    Reason.V_GROWS: "The robot does not move as its profile says: V is growing.",
    Reason.GUARD: "The guard is holding back, since the robot could not stop short of an obstacle or unseen floor.",
    Reason.STALE_COMMAND: "Standing still because the controller has fallen silent.",
    Reason.LEASE_EXPIRED: "Standing still because the planner has fallen silent.",
}


class Monitor:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._drive = settings.robot.drive
        self._hull = Hull.around(settings.robot.footprint)
        self._network = load_weights(settings.robot).lyapunov
        self._reset()
        rehearsal.rehearse(self, settings.robot)
        self._reset()

    def _reset(self) -> None:
        self._senses = Senses(self._settings.robot)
        self._lease = LeaseHolder()
        self._sent = CommandLog()
        self._command: Command | None = None
        self._value = math.inf  # V for that command's subgoal, when it came
        self._decided = self._told = -math.inf
        self._zeros_owed = 0
        self._status: Status | None = None

    def on_odom(self, odometry: messages.Odometry, now: float) -> None:
        self._senses.add_odometry(odometry, now)

    def on_scan(self, scan: messages.Scan, now: float) -> None:
        self._senses.add_scan(scan, now)

    def on_lease(self, lease: messages.Lease, now: float) -> None:
        self._lease.renew(lease)

    def on_command(self, command: Command, now: float) -> Outbox:
        before, self._command = self._command, command
        if fault := self._fault(now):
            return self._stop(fault, now)
        state = self._senses.odometry.predict(now, self._sent)
        reason = self._watch_v(state, before, command)
        velocity, altered = self._check(state, command)
        reason = Reason.GUARD if altered else reason
        verdict = Verdict(command.stamp, command.goal_id, reason, self._value, altered)
        return {**self._send(velocity, now), "verdict": verdict, **self._tell(_plainly(reason), now)}

    def tick(self, now: float) -> Outbox | None:
        """The watchdogs. A command that stands because the next is late is checked again."""
        if fault := self._fault(now):
            return self._stop(fault, now)
        if self._command and abs(now - self._decided) > PERIOD - 1e-6:
            return self._send(self._check(self._senses.odometry.predict(now, self._sent), self._command)[0], now)
        return None

    def _fault(self, now: float) -> Fault | None:
        """Why the robot must stand still, if it must."""
        goal_id, command = self._lease.goal_id(now), self._command
        if fault := self._senses.fault(now):
            return fault
        if goal_id == NO_GOAL:
            return _plainly(Reason.LEASE_EXPIRED if self._lease.has_expired(now) else Reason.IDLE)
        if command is None or command.goal_id != goal_id:
            return _plainly(Reason.PLANNING)
        if not abs(now - command.stamp) < COMMAND_TIMEOUT or not math.isfinite(command.v + command.w):
            return _plainly(Reason.STALE_COMMAND)
        return None

    def _watch_v(self, state: State, before: Command | None, command: Command) -> Reason:
        """V must be below the level, and must have fallen for the subgoal that the last command steered to."""
        if command.mode not in (Mode.ADVANCE, Mode.PULL_BACK):
            self._value = 0.0
            return Reason.PLANNING if command.mode == Mode.STOP else Reason.DRIVING
        grew = before is not None and self._value > 0 and self._v(state, before) > self._value + GROWTH
        self._value = self._v(state, command)
        return Reason.ROA_EXIT if self._value >= command.level else Reason.V_GROWS if grew else Reason.DRIVING

    def _v(self, state: State, command: Command) -> float:
        return lyapunov.value(self._network, state, (command.x, command.y, command.direction), self._drive, self._hull)

    def _check(self, state: State, command: Command) -> tuple[Velocity, bool]:
        """The velocity to send, and whether the guard had to alter it."""
        drive, limit = self._drive, self._settings.max_speed
        v, w = saturate(clamp(command.v, -limit, limit), command.w, drive)
        # A base may speed up harder than its profile says, which the guard would not have allowed for.
        _, last_v, last_w = self._sent.rows[-1].tolist()
        v = _ramp(v, state[3], last_v, drive.acceleration * PERIOD)
        w = _ramp(w, state[4], last_w, drive.turn_acceleration * PERIOD)
        if not self._settings.guard:
            return Velocity(v, w), False
        senses = self._senses
        safe = guard.nearest_safe(
            state, v, w, senses.memory.points, senses.unseen, drive, *self._settings.robot.footprint
        )
        return Velocity(*saturate(*safe, drive)), safe != (v, w)

    def _stop(self, fault: Fault, now: float) -> Outbox:
        self._value = 0.0
        is_due = self._zeros_owed == ZEROS or (self._zeros_owed > 0 and abs(now - self._decided) > PERIOD - 1e-6)
        return {**(self._send(Velocity(0.0, 0.0), now) if is_due else {}), **self._tell(fault, now)}

    def _send(self, velocity: Velocity, now: float) -> Outbox:
        self._sent.add(now, velocity.v, velocity.w)
        self._decided = now
        self._zeros_owed = ZEROS if velocity.v or velocity.w else max(self._zeros_owed - 1, 0)
        return {"cmd_vel": velocity}

    def _tell(self, fault: Fault, now: float) -> Outbox:
        """The status, when its reason changes and once a second."""
        if self._status and self._status.reason == fault[0] and abs(now - self._told) < 1.0:
            return {}
        self._status, self._told = Status("monitor", *fault), now
        return {"status": self._status}


def _plainly(reason: Reason) -> Fault:
    return reason, SENTENCES[reason]


def _ramp(wanted: float, current: float, last: float, step: float) -> float:
    """Limit speeding up, but never slowing down."""
    return min(max(wanted, min(current, last, 0.0) - step), max(current, last, 0.0) + step)
