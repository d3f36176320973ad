"""The one model of a differential drive, shared by simulation, training, prediction and the guard."""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.world.geometry import clamp
from lyapnav.world.jit import kernel

PERIOD = 0.05  # s between commands

State = tuple[float, float, float, float, float]  # x, y, yaw, v, w


class Drive(NamedTuple):
    max_speed: float  # m/s, also each wheel's limit
    max_turn_rate: float  # rad/s
    acceleration: float  # m/s^2
    braking: float  # m/s^2
    turn_acceleration: float  # rad/s^2
    track: float  # m between the wheels
    delay: float  # s from sensing to the wheels


@kernel
def stopping_distance(drive: Drive) -> float:
    """From top speed, delay included."""
    return drive.max_speed * (drive.delay + PERIOD) + drive.max_speed**2 / (2 * drive.braking)


@kernel
def saturate(v: float, w: float, drive: Drive) -> tuple[float, float]:
    """The command within the drive's limits. When a wheel would be too fast both slow down, which keeps the curve."""
    v, w = clamp(v, -drive.max_speed, drive.max_speed), clamp(w, -drive.max_turn_rate, drive.max_turn_rate)
    scale = drive.max_speed / max(abs(v) + abs(w) * drive.track / 2, drive.max_speed)
    return v * scale, w * scale


@kernel
def advance(state: State, v_command: float, w_command: float, dt: float, drive: Drive) -> State:
    """The state after the wheels have followed a command for `dt`, which is at most about a PERIOD."""
    x, y, yaw, v, w = state
    v_command, w_command = saturate(v_command, w_command, drive)
    dv = (drive.braking if (v_command - v) * v < 0 else drive.acceleration) * dt
    dw = drive.turn_acceleration * dt
    next_v, next_w = clamp(v_command, v - dv, v + dv), clamp(w_command, w - dw, w + dw)
    step, turn = (v + next_v) / 2 * dt, (w + next_w) / 2 * dt
    return x + step * math.cos(yaw + turn / 2), y + step * math.sin(yaw + turn / 2), yaw + turn, next_v, next_w


@kernel
def follow(state: State, start: float, end: float, commands: np.ndarray, drive: Drive) -> State:
    """The state at `end`, given rows of (time sent, v, w), oldest first, that each reach the wheels after the delay."""
    now = start
    for i in range(len(commands)):
        until = min(end, commands[i + 1, 0] + drive.delay) if i + 1 < len(commands) else end
        while until - now > 1e-9:
            dt = min(until - now, PERIOD)
            state = advance(state, commands[i, 1], commands[i, 2], dt, drive)
            now += dt
    return state


class CommandLog:
    """The commands sent lately, as `follow` takes them."""

    def __init__(self) -> None:
        self.rows = np.zeros((64, 3))
        self.rows[:, 0] = -math.inf

    def add(self, now: float, v: float, w: float) -> None:
        self.rows[:-1] = self.rows[1:]
        self.rows[-1] = now, v, w
