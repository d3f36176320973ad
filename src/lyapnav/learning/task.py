"""The training task: come to rest at a subgoal, soon, smoothly and by a nearly straight line."""

import math
from typing import Any

import gymnasium
import numpy as np

from lyapnav.roa import policy
from lyapnav.roa.region import max_level, span
from lyapnav.world.drive import PERIOD, Drive, State, advance, saturate
from lyapnav.world.geometry import norm
from lyapnav.world.jit import kernel

EPISODE = 40  # steps; short, since on a real trip the subgoal moves on long before the robot gets there


def random_states(count: int, drive: Drive, rng: np.random.Generator) -> np.ndarray:
    """(count, 5) states around a subgoal at the origin whose direction is +x; half of them as on a real trip."""
    on_trip = rng.random(count) < 0.5

    def angle(spread: float) -> np.ndarray:
        return np.where(on_trip, rng.normal(0, spread, count), rng.uniform(-math.pi, math.pi, count))

    distance = 0.03 + (span(max_level(drive)) - 0.03) * rng.random(count) ** 2
    sight = np.where(rng.random(count) < 0.7, rng.normal(0, 0.4, count), rng.uniform(-math.pi, math.pi, count))
    stoppable = np.minimum(np.sqrt(2 * drive.braking * (distance + 0.02)), drive.max_speed)
    v = np.clip(rng.uniform(-0.25, 1.25, count), 0, 1) * stoppable
    w = np.where(on_trip, rng.normal(0, 0.25, count), rng.uniform(-1, 1, count)) * drive.max_turn_rate
    velocities = [saturate(*pair, drive) for pair in zip(v, w, strict=True)]
    return np.column_stack([-distance * np.cos(sight), -distance * np.sin(sight), sight - angle(0.4), velocities])


@kernel
def reward(before: State, after: State, v: float, w: float, drive: Drive) -> float:
    """The paper's reward is `progress` alone, which gives bang-bang commands, wide arcs and overshoot."""
    distance, bearing = policy.polar(before, 0.0, 0.0)
    next_distance, next_bearing = policy.polar(after, 0.0, 0.0)
    progress = (distance - next_distance) / (drive.max_speed * PERIOD)
    if distance < policy.SINK:
        return 4 * min(progress, 0.0) * (next_distance > policy.SINK)
    # Rounded near zero, or the policy learns a steering gain that the least delay turns into a wobble.
    aiming = (
        (norm(bearing, 0.15) - norm(next_bearing, 0.15)) / (drive.max_turn_rate * PERIOD) * min(distance / 0.06, 1.0)
    )
    sideways = after[3] / drive.max_speed * math.sin(min(abs(next_bearing), math.pi / 2)) ** 2
    jerk = ((v - after[3]) / drive.max_speed) ** 2 + ((w - before[4]) / drive.max_turn_rate) ** 2
    idle = 0.1 + 0.1 * min(next_bearing**2, 1.0)
    return progress + 3 * min(progress, 0.0) + 0.5 * max(aiming, -2.0) - 3 * sideways - 0.2 * jerk - idle


class SubgoalTask(gymnasium.Env[np.ndarray, np.ndarray]):
    """Each episode has wheels that lag and slip a little differently, and some delay that prediction has missed."""

    def __init__(self, drive: Drive) -> None:
        self.observation_space = gymnasium.spaces.Box(-3.0, 3.0, (policy.INPUTS,), np.float32)
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (2,), np.float32)
        self._drive = drive
        self._starts: list[list[float]] = []

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or not self._starts:
            self._starts = random_states(100, self._drive, self.np_random).tolist()
        x, y, yaw, v, w = self._starts.pop()
        self._state: State = (x, y, yaw, v, w)
        self._steps = 0
        self._command = (v, w)
        low, high = [0.9, 0.85, 0.95, 0.0], [1.05, 1.05, 1.0, PERIOD / 2]
        lag, turn_lag, self._grip, self._delay = self.np_random.uniform(low, high).tolist()
        self._wheels = self._drive._replace(
            acceleration=self._drive.acceleration * lag,
            braking=self._drive.braking * lag,
            turn_acceleration=self._drive.turn_acceleration * turn_lag,
        )
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        before = self._state
        v, w = policy.to_command(math.hypot(before[0], before[1]), float(action[0]), float(action[1]), self._drive)
        waiting = advance(before, *self._command, self._delay, self._wheels)
        self._command = (v, w * self._grip)
        self._state = after = advance(waiting, *self._command, PERIOD - self._delay, self._wheels)
        self._steps += 1
        settled = math.hypot(after[0], after[1]) < policy.SINK and after[3] == 0
        return self._observe(), reward(before, after, v, w, self._drive), settled, self._steps >= EPISODE, {}

    def _observe(self) -> np.ndarray:
        return policy.observe(*policy.polar(self._state, 0.0, 0.0), self._state[3], self._state[4], self._drive)
