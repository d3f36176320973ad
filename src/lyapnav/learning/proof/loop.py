"""The closed loop that is proved, exactly as the robot runs it, in the proof's coordinates.

A point is (distance, sight, bearing, v, w). The subgoal is at the origin with direction +x; `sight` is the direction in
which it lies from the robot, and `bearing` is that direction from the robot's nose.
"""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.roa import lyapunov, policy
from lyapnav.roa.network import Network
from lyapnav.roa.region import Hull, max_level, rung_below, span
from lyapnav.roa.weights import Weights
from lyapnav.world.drive import PERIOD, Drive, advance
from lyapnav.world.jit import kernel
from lyapnav.world.robot import Robot


class Loop(NamedTuple):
    actor: Network
    lyapunov: Network
    drive: Drive
    hull: Hull

    @classmethod
    def of(cls, weights: Weights, robot: Robot) -> "Loop":
        return cls(weights.actor, weights.lyapunov, robot.drive, Hull.around(robot.footprint))

    def domain(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest corner of a box around the operating region."""
        drive = self.drive
        low = [lyapunov.GOAL_BALL, -math.pi, -math.pi, 0.0, -drive.max_turn_rate]
        return np.array(low), np.array([span(max_level(drive)), math.pi, math.pi, drive.max_speed, drive.max_turn_rate])

    def ladder(self) -> np.ndarray:
        """Every level in use whose ROA can reach beyond the goal ball, lowest first."""
        rungs = [max_level(self.drive)]
        while span(below := rung_below(math.nextafter(rungs[-1], 0), rungs[0])) > lyapunov.GOAL_BALL:
            rungs.append(below)
        return np.array(rungs[::-1])

    def values(self, points: np.ndarray) -> np.ndarray:
        """V before and after one step, (2, N), for (N, 5) points."""
        return _values(to_states(points), *self)

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Points of the domain under each rung's shadow, so that small ROAs get as many as large ones."""
        low, high = self.domain()
        points = rng.uniform(low, high, (count, len(low)))
        levels = rng.choice(self.ladder(), count, p=np.sqrt(self.ladder()) / np.sqrt(self.ladder()).sum())
        along, across = rng.uniform(-span(1.0), 1.0, count) * levels, rng.uniform(-1, 1, count) * levels
        points[:, 0], points[:, 1] = np.hypot(along, across), np.arctan2(-across, -along)
        points[:, 0] = np.where(points[:, 0] > low[0], points[:, 0], low[0] + points[:, 0]).clip(max=high[0])
        return points


def to_states(points: np.ndarray) -> np.ndarray:
    """(N, 5) points as rows of x, y, yaw, v, w."""
    distance, sight, bearing, v, w = points.T
    return np.column_stack([-distance * np.cos(sight), -distance * np.sin(sight), sight - bearing, v, w])


@kernel
def _values(states: np.ndarray, actor: Network, network: Network, drive: Drive, hull: Hull) -> np.ndarray:
    values = np.empty((2, len(states)))
    for n, row in enumerate(states):
        state = (row[0], row[1], row[2], row[3], row[4])
        v, w = policy.steer(actor, state, 0.0, 0.0, drive)
        values[0, n] = lyapunov.value(network, state, (0.0, 0.0, 0.0), drive, hull)
        values[1, n] = lyapunov.value(network, advance(state, v, w, PERIOD, drive), (0.0, 0.0, 0.0), drive, hull)
    return values
