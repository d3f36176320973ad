"""The monitor by itself: the watchdogs, the emergency stop and the guard, between any velocity source and the base."""

import math

from lyapnav.control import guard
from lyapnav.control.senses import Senses
from lyapnav.control.watchdog import Fault, Lag
from lyapnav.world import messages, odometry, rehearsal
from lyapnav.world.drive import PERIOD, CommandLog, Drive, State, saturate, stopping_distance
from lyapnav.world.geometry import clamp
from lyapnav.world.messages import Outbox, Reason, Status, Velocity
from lyapnav.world.settings import Settings

TELEOP_TIMEOUT = 0.3  # s for which a teleoperation command stands
SUPERVISOR_TIMEOUT = 0.3  # s
HANDBACK = 1.0  # s after the last one at which a goal may drive again
ZEROS = 10  # times that a stop is sent; then cmd_vel falls silent
INERT = 1.5  # s for which the base may ignore commands before that is reported
STOP = Velocity(0.0, 0.0)
SENTENCES = {
    Reason.IDLE: "Waiting for a goal or a velocity.",
    Reason.DRIVING: "Driving inside the chain of safe regions.",
    Reason.PAUSED: "Standing still because the goal is paused.",
    Reason.PLANNING: "Standing still until there is a clear stretch to drive.",
    Reason.TELEOP: "Following the velocities on `teleop`, which come before any goal.",
    Reason.NOT_LOCALISED: "Standing still until the robot is localised.",
    Reason.BLOCKED: "Standing still because something bars the way.",
    Reason.ROA_EXIT: "Outside the safe regions, and steering back in.",
    Reason.V_GROWS: "The robot does not move as its profile says: V is growing.",
    Reason.PUSHED: "Something other than the commands is moving the robot, which steers against it.",
    Reason.GUARD: "The guard is holding back, since the robot could not stop short of an obstacle or unseen floor.",
    Reason.NO_MOTION: "The base does not move when it is told to; check its motors, and whether it is stuck.",
    Reason.STALE_COMMAND: "Standing still because the controller has fallen silent.",
    Reason.LEASE_EXPIRED: "Standing still because the planner has fallen silent.",
    Reason.EMERGENCY_STOP: "Standing still because the emergency stop is on; release it to carry on.",
    Reason.STALE_CHAIN: "Standing still because refinement has fallen silent.",
    Reason.STALE_SUPERVISOR: "Standing still because the supervisor has fallen silent.",
}


class Gate:
    """It needs no goal, map, localisation or weights."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._drive = settings.robot.drive
        self._estop = False
        self._reset()
        rehearsal.rehearse(self, settings.robot)
        self._reset()

    def _reset(self) -> None:
        """Forget all that is tied to the clock."""
        self._senses = Senses(self._settings.robot)
        self._sent = CommandLog()
        self._starved = Lag()  # of this node's own turns
        self._teleop = STOP
        self._steered = self._woken = self._decided = self._told = self._obeyed = -math.inf
        self._supervised = math.inf  # when the supervisor was last heard, if there is one
        self._zeros_owed = 0
        self._status: Status | None = None

    def on_odom(self, message: messages.Odometry, now: float) -> None:
        self._wake(now)
        self._senses.add_odometry(message, now)

    def on_scan(self, scan: messages.Scan, now: float) -> Outbox | None:
        self._wake(now)
        news = self._senses.add_scan(scan, now)
        return {"status": Status("lidar", Reason.HIDDEN_SECTORS, news)} if news else None

    def on_estop(self, is_on: bool, now: float) -> Outbox | None:
        self._estop = is_on
        return self.tick(now)

    def on_supervised(self, _: bool, now: float) -> None:
        self._wake(now)
        self._supervised = now

    def on_teleop(self, velocity: Velocity, now: float) -> Outbox | None:
        self._wake(now)
        self._teleop, self._steered = velocity, now
        if now - self._decided < PERIOD / 2 - 1e-6 and velocity != STOP:
            return None  # A faster source would flood the log of commands. The next tick sends this one.
        return self._stop(fault, now) if (fault := self._fault(now)) else self._repeat(now)

    def tick(self, now: float) -> Outbox | None:
        """The watchdogs. A command that stands because the next is late is checked again."""
        self._wake(now)
        if fault := self._fault(now):
            return self._stop(fault, now)
        return self._repeat(now) if self._is_due(now) else None

    def _wake(self, now: float) -> None:
        if now < self._woken - odometry.CLOCK_SLACK:
            self._reset()
            self._zeros_owed = ZEROS
        elif self._zeros_owed == ZEROS:
            self._starved.note(min(now - self._woken - PERIOD, odometry.TIMEOUT), now)
        self._woken = now

    def _is_due(self, now: float) -> bool:
        return now - self._decided > PERIOD - 1e-6

    def _is_teleoperated(self, now: float) -> bool:
        return now - self._steered < HANDBACK

    def _fault(self, now: float) -> Fault | None:
        """Why the robot must stand still, if it must."""
        if self._estop:
            return plainly(Reason.EMERGENCY_STOP)
        if fault := self._senses.fault(now):
            return fault
        if now - self._supervised >= SUPERVISOR_TIMEOUT:
            return plainly(Reason.STALE_SUPERVISOR)
        if not self._is_teleoperated(now):
            return self._source_fault(now)
        if now - self._steered >= TELEOP_TIMEOUT:
            return Reason.TELEOP, "Standing still because the velocities on `teleop` have ended."
        if not math.isfinite(self._teleop.v + self._teleop.w):
            return Reason.STALE_COMMAND, "Standing still because the velocity on `teleop` is not a number."
        return None

    def _source_fault(self, now: float) -> Fault | None:
        """Why nothing but teleoperation may drive."""
        return plainly(Reason.IDLE)

    def _repeat(self, now: float) -> Outbox:
        """Pass on the latest velocity."""
        return self._pass(self._teleop, Reason.TELEOP, now)[0]

    def _pass(self, wanted: Velocity, reason: Reason, now: float) -> tuple[Outbox, bool]:
        """Send what is safe of a velocity, and say so. Also returns whether the guard had to alter it."""
        senses = self._senses
        safe = v, w = self._limit(wanted, senses.odometry.predict(now, self._sent), now)
        if self._settings.guard:
            hold = guard.HOLD + self._starved.at(now) + senses.sweep_time
            moment = guard.Moment(*senses.odometry.measured(now), float(now), self._sent.rows, hold)
            points = senses.obstacles, senses.unseen
            safe = guard.nearest_safe(moment, v, w, *points, self._drive, *self._settings.robot.footprint)
        velocity, altered = Velocity(*saturate(*safe, self._drive)), safe != (v, w)
        is_slight = self._zeros_owed < ZEROS or (abs(velocity.v) < 0.04 and abs(velocity.w) < 0.3)
        if is_slight or not senses.odometry.is_at_rest:
            self._obeyed = now
        reason = Reason.GUARD if altered else Reason.NO_MOTION if now - self._obeyed > INERT else reason
        return {**self._send(velocity, now), **self._tell(plainly(reason), now)}, altered

    def _limit(self, wanted: Velocity, state: State, now: float) -> tuple[float, float]:
        drive, limit = self._drive, self._settings.max_speed
        v, w = saturate(clamp(float(wanted.v), -limit, limit), float(wanted.w), drive)
        share = pace(drive, self._senses.lag.at(now) + self._starved.at(now))
        scale = share / max(abs(v) / drive.max_speed, abs(w) / drive.max_turn_rate, share)
        # A base may speed up harder than its profile says, and may slip or tip if it does.
        (_, last_v, last_w), dt = self._sent.rows[-1].tolist(), clamp(now - self._decided, PERIOD / 2, PERIOD)
        return (
            _ramp(v * scale, state[3], last_v, drive.acceleration * dt),
            _ramp(w * scale, state[4], last_w, drive.turn_acceleration * dt),
        )

    def _stop(self, fault: Fault, now: float) -> Outbox:
        is_owed = self._zeros_owed > 0 or self._estop  # Under the emergency stop, cmd_vel never falls silent.
        is_due = self._zeros_owed == ZEROS or (is_owed and self._is_due(now))
        return {**(self._send(STOP, now) if is_due else {}), **self._tell(fault, now)}

    def _send(self, velocity: Velocity, now: float) -> Outbox:
        self._sent.add(now, velocity.v, velocity.w)
        self._decided = now
        self._zeros_owed = ZEROS if velocity != STOP else max(self._zeros_owed - 1, 0)
        return {"cmd_vel": velocity}

    def _tell(self, fault: Fault, now: float) -> Outbox:
        """The status, when it changes and once a second."""
        status = Status("monitor", *fault)
        if self._status and now - self._told < 1.0 and (status == self._status or _alike(status, self._status)):
            return {}
        self._status, self._told = status, now
        return {"status": status}


def plainly(reason: Reason) -> Fault:
    return reason, SENTENCES[reason]


def pace(drive: Drive, lag: float) -> float:
    """The share of top speed from which a robot that reacts `lag` late stops within its profile's distance."""
    if lag < 0.005:
        return 1.0
    reaction = drive.delay + PERIOD + lag
    speed = drive.braking * (math.sqrt(reaction**2 + 2 * stopping_distance(drive) / drive.braking) - reaction)
    return speed / drive.max_speed


def _alike(one: Status, other: Status) -> bool:
    """Whether they differ only in their figures, which change with every message."""
    return list(filter(str.isalpha, one.text)) == list(filter(str.isalpha, other.text))


def _ramp(wanted: float, current: float, last: float, step: float) -> float:
    """Limit speeding up, but never slowing down."""
    return min(max(wanted, min(current, last, 0.0) - step), max(current, last, 0.0) + step)
