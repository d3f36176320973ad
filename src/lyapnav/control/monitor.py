"""The monitor: the only publisher of cmd_vel. It depends on no other node, and checks all that they ask for."""

import math

from lyapnav.control.gate import Gate, plainly
from lyapnav.control.watchdog import Fault
from lyapnav.roa import lyapunov
from lyapnav.roa.region import Hull
from lyapnav.roa.weights import load_weights
from lyapnav.world.drive import PERIOD, State
from lyapnav.world.lease import LeaseHolder
from lyapnav.world.messages import NO_GOAL, Command, Lease, Mode, Outbox, Reason, Velocity, Verdict
from lyapnav.world.odometry import CLOCK_SLACK
from lyapnav.world.settings import Settings

COMMAND_TIMEOUT = 0.2  # s
GROWTH = 0.02  # m by which V may rise over a step, for noise, before it is reported


class Monitor(Gate):
    """The gate, with the controller as a second source. A command gets a verdict only if the robot may drive."""

    def __init__(self, settings: Settings) -> None:
        self._hull = Hull.around(settings.robot.footprint)
        self._network = load_weights(settings.robot, settings.weights).lyapunov
        super().__init__(settings)

    def _reset(self) -> None:
        super()._reset()
        self._lease = LeaseHolder()
        self._leased = -math.inf  # when the goal in force began
        self._command: Command | None = None
        self._reason = Reason.DRIVING  # what V made of it
        self._value = 0.0  # V for its subgoal, when it came

    def on_lease(self, lease: Lease, now: float) -> None:
        self._wake(now)
        if lease.goal_id != self._lease.goal_id(now):
            self._leased = now
        self._lease.renew(lease)

    def on_command(self, command: Command, now: float) -> Outbox | None:
        self._wake(now)
        before, self._command = self._command, command
        if self._is_teleoperated(now) or self._fault(now):
            self._value = 0.0
            return self.tick(now)
        self._senses.lag.note(now - command.stamp - PERIOD, now)
        self._reason = self._watch_v(self._senses.odometry.predict(now, self._sent), before, command)
        outbox, altered = self._pass(Velocity(command.v, command.w), self._reason, now)
        reason = Reason.GUARD if altered else self._reason
        return {**outbox, "verdict": Verdict(command.stamp, command.goal_id, reason, self._value, altered)}

    def _repeat(self, now: float) -> Outbox:
        if self._is_teleoperated(now) or self._command is None:
            return super()._repeat(now)
        return self._pass(Velocity(self._command.v, self._command.w), self._reason, now)[0]

    def _source_fault(self, now: float) -> Fault | None:
        goal_id, command = self._lease.goal_id(now), self._command
        if goal_id == NO_GOAL:
            return plainly(Reason.LEASE_EXPIRED if self._lease.has_expired(now) else self._lease.reason(now))
        if command is None or command.goal_id != goal_id or not -CLOCK_SLACK < now - command.stamp < COMMAND_TIMEOUT:
            return plainly(Reason.PLANNING if now - self._leased < COMMAND_TIMEOUT else Reason.STALE_COMMAND)
        if not math.isfinite(command.v + command.w):
            return Reason.STALE_COMMAND, "Standing still because the controller's command is not a number."
        return None

    def _watch_v(self, state: State, before: Command | None, command: Command) -> Reason:
        """V must be below the level, and must have fallen for the subgoal that the last command steered to."""
        if command.mode not in (Mode.ADVANCE, Mode.PULL_BACK):
            self._value = 0.0
            return self._lease.reason(command.stamp) if command.mode == Mode.STOP else Reason.DRIVING
        grew = before is not None and self._value > 0 and self._v(state, before) > self._value + GROWTH
        self._value = self._v(state, command)
        if self._value >= command.level:
            return Reason.ROA_EXIT
        return Reason.V_GROWS if grew else Reason.PUSHED if command.is_pushed else Reason.DRIVING

    def _v(self, state: State, command: Command) -> float:
        return lyapunov.value(self._network, state, (command.x, command.y, command.direction), self._drive, self._hull)
