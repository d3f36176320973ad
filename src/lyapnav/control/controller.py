"""The controller: the learned policy under the sequential shield, with any push on the wheels cancelled."""

import math

import numpy as np

from lyapnav.control import shield
from lyapnav.control.manoeuvres import Escape, align
from lyapnav.control.pushes import Pushes
from lyapnav.roa.policy import steer
from lyapnav.roa.region import Hull
from lyapnav.roa.weights import load_weights
from lyapnav.world import messages, rehearsal
from lyapnav.world.drive import CommandLog, State
from lyapnav.world.lease import LeaseHolder
from lyapnav.world.messages import ARRIVAL_RADIUS, NO_GOAL, Chain, Command, Mode, Outbox
from lyapnav.world.odometry import OdometryTrail
from lyapnav.world.settings import Settings


class Controller:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._drive = settings.robot.drive
        self._hull = Hull.around(settings.robot.footprint)
        self._tight_level = shield.tight_level(self._drive)
        self._weights = load_weights(settings.robot, settings.weights)
        self._reset()
        rehearsal.rehearse(self, settings.robot)
        self._reset()

    def _reset(self) -> None:
        self._odometry = OdometryTrail(self._drive)
        self._sent = CommandLog()
        self._lease = LeaseHolder()
        self._escape = Escape()
        self._pushes = Pushes(self._drive)
        self._chain: Chain | None = None
        self._arrived = False

    def on_odom(self, odometry: messages.Odometry, now: float) -> None:
        if self._odometry.add(odometry):
            self._chain, self._sent = None, CommandLog()  # The clock may have been reset with it.
            self._pushes = Pushes(self._drive)
        if self._odometry.latest is odometry:
            self._pushes.note(odometry, self._sent)

    def on_chain(self, chain: Chain, now: float) -> None:
        self._chain = chain

    def on_lease(self, lease: messages.Lease, now: float) -> None:
        if lease.goal_id != self._lease.goal_id(now):
            self._pushes = Pushes(self._drive)
        self._lease.renew(lease)

    def on_cmd_vel(self, velocity: messages.Velocity, now: float) -> None:
        self._sent.add(now, velocity.v, velocity.w)

    def on_verdict(self, verdict: messages.Verdict, now: float) -> None:
        if self._odometry.latest:
            self._escape.note(verdict.altered, self._odometry.latest.pose, now)

    def tick(self, now: float) -> Outbox | None:
        goal_id, chain = self._lease.goal_id(now), self._chain
        if goal_id == NO_GOAL or self._odometry.latest is None:
            self._arrived = False
            return None
        if chain is None or chain.goal_id != goal_id or abs(now - chain.stamp) >= self._settings.robot.scan_timeout:
            self._arrived = False
            return {"command": Command(now, goal_id, 0.0, 0.0, Mode.STOP)}
        return {"command": self._follow(chain, self._odometry.predict(now, self._pushes.added_to(self._sent)), now)}

    def _follow(self, chain: Chain, state: State, now: float) -> Command:
        subgoal, inside = self._choose(state, chain.subgoals)
        x, y, direction, level, speed, _ = subgoal.item()
        v, w = self._steer(state, x, y)
        v, mode = min(v, speed, self._settings.max_speed), Mode.ADVANCE if inside else Mode.PULL_BACK
        # Once there, the robot stays: pose noise must not set it off again.
        at_end = (x, y) == chain.subgoals[-1].item()[:2]
        self._arrived = at_end and math.dist(state[:2], (x, y)) < ARRIVAL_RADIUS * (2 if self._arrived else 1)
        if self._arrived:
            v, w = 0.0, align(state, chain.final_yaw, self._drive) if chain.is_last else 0.0
            mode = Mode.ALIGN if w else Mode.STOP
        elif escape := self._escape.move(w, now):
            (v, w), mode = escape, Mode.ESCAPE
        v, w = self._pushes.cancel(v, w)
        return Command(now, chain.goal_id, v, w, mode, x, y, direction, level, self._pushes.is_cancelling)

    def _choose(self, state: State, subgoals: np.ndarray) -> tuple[np.void, bool]:
        """The subgoal to steer to, and whether its ROA holds `state`."""
        ceiling = self._tight_level if self._pushes.count else math.inf
        index, inside = shield.choose(self._weights.lyapunov, state, subgoals, ceiling, self._drive, self._hull)
        return subgoals[index], inside

    def _steer(self, state: State, x: float, y: float) -> tuple[float, float]:
        return steer(self._weights.actor, state, x, y, self._drive)
