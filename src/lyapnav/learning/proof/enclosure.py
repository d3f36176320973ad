"""The policy, the drive model and V in affine arithmetic. Each function names the one that it encloses."""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.learning.proof import curves
from lyapnav.learning.proof.affine import Form
from lyapnav.learning.proof.loop import Loop
from lyapnav.learning.proof.networks import NetworkBounds
from lyapnav.roa.lyapunov import GOAL_BALL
from lyapnav.roa.policy import MIRROR
from lyapnav.world.drive import PERIOD, stopping_distance

TANH_ROUNDING = 1e-6  # `steer` takes and averages its tanh in float32


class States(NamedTuple):
    """The states of a batch of boxes. `bearing` is not wrapped; neither `distance` nor `v` is negative."""

    distance: Form
    sight: Form
    bearing: Form
    v: Form
    w: Form

    def take(self, boxes: np.ndarray) -> "States":
        return States(*(form.take(boxes) for form in self))

    def wrapped(self) -> tuple["States", np.ndarray]:
        """With bearings in [-pi, pi], and the box that each came from. One that lies across the seam comes twice."""
        low, high = self.bearing.range()
        first, last = np.rint(low / math.tau), np.rint(high / math.tau)
        boxes = np.concatenate([np.arange(len(low)), np.flatnonzero(last > first)])
        turns = np.concatenate([np.where(last - first <= 1, first, np.nan), last[last > first]])
        states = self.take(boxes)
        shift = -math.tau * turns
        return states._replace(bearing=states.bearing.along(np.ones_like(shift), shift, shift)), boxes


class Enclosure:
    def __init__(self, loop: Loop) -> None:
        self._drive, self._hull = loop.drive, loop.hull
        self._actor, self._lyapunov = NetworkBounds(loop.actor), NetworkBounds(loop.lyapunov)
        self._reach = 0.2 + stopping_distance(loop.drive)

    def value(self, states: States) -> Form:
        """lyapunov.value."""
        floor, scale, inputs = self.terms(states)
        return floor + scale * curves.softplus(self._lyapunov(inputs)[0])

    def terms(self, states: States) -> tuple[Form, Form, list[Form]]:
        """lyapunov.terms."""
        distance, sight, bearing, v, w = states
        heading, gauge, speed = sight - bearing, curves.unit_gauge(sight), v / self._drive.max_speed
        inputs = [
            *self._observe(states),
            curves.cos(sight),
            curves.sin(sight) * 2,
            gauge * 3 - 2,
            curves.cos(heading),
            curves.sin(heading),
            distance / (2 * self._reach) - 1,
            speed * speed * 2,
        ]
        floor = distance * gauge
        if rate := self._hull.swing_rate:
            floor += curves.folded(heading, self._hull.swing_limit / rate) * rate
        gate = curves.clamp((distance + v * 0.1 + curves.absolute(w) * 0.01) / GOAL_BALL, -math.inf, 1.0)
        return floor, gate * (0.1 * stopping_distance(self._drive)), inputs

    def step(self, states: States) -> States:
        """policy.steer, then drive.advance. It has no bound where the step may carry the robot past the subgoal."""
        drive, (distance, sight, bearing, v, w) = self._drive, states
        v_command, w_command = self._steer(states)
        # With v and its command both forwards, `advance` brakes exactly when the command is lower.
        next_v = v + curves.clamp(v_command - v, -drive.braking * PERIOD, drive.acceleration * PERIOD)
        next_w = w + curves.clamp(w_command - w, -drive.turn_acceleration * PERIOD, drive.turn_acceleration * PERIOD)
        step, turn = (v + next_v) * (PERIOD / 2), (w + next_w) * (PERIOD / 2)
        aim = bearing - turn / 2
        ahead = distance - step * curves.cos(aim)
        tangent = step * curves.sin(aim) * curves.reciprocal(ahead)
        parallax = curves.arctan(tangent)
        return States(ahead * curves.secant(tangent), sight + parallax, bearing + parallax - turn, next_v, next_w)

    def _observe(self, states: States) -> list[Form]:
        """policy.observe."""
        return [
            curves.clamp(states.distance / self._reach, -math.inf, 3.0) - 1,
            curves.softsign(states.distance, 0.1) * 3 - 1.5,
            states.bearing / 1.5,
            curves.softsign(states.bearing, 0.3) * 1.5,
            states.v * (2 / self._drive.max_speed) - 1,
            states.w / self._drive.max_turn_rate,
        ]

    def _steer(self, states: States) -> tuple[Form, Form]:
        """policy.steer outside the sink. Its commands are saturated, so `advance` leaves them as they are."""
        drive, inputs = self._drive, self._observe(states)
        mirrored = [form * sign for form, sign in zip(inputs, MIRROR.tolist(), strict=True)]
        plain, other = ([curves.tanh(form) for form in self._actor(each)] for each in (inputs, mirrored))
        thrust, turn = (
            ((plain[0] + other[0]) / 2).widen(TANH_ROUNDING),
            ((plain[1] - other[1]) / 2).widen(TANH_ROUNDING),
        )
        v, w = curves.clamp(thrust * 0.625 + 0.5, 0.0, 1.0) * drive.max_speed, turn * drive.max_turn_rate
        wheel = curves.clamp((v + curves.absolute(w) * (drive.track / 2)) / drive.max_speed, 1.0, math.inf)
        scale = curves.reciprocal(wheel, least=1.0)
        return v * scale, w * scale
