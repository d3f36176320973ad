"""The attacker's model of the dynamics, learned from the robot's transitions: where will this command have taken it?"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lyapnav.roa.network import Network, forward
from lyapnav.world.drive import PERIOD, Drive, State, advance
from lyapnav.world.geometry import rotate
from lyapnav.world.jit import kernel

HIDDEN = 192
SAMPLES = 8000  # to fit to; a quarter as many again are held out


class Surrogate(NamedTuple):
    network: Network  # from (v, w) and a command, as shares of their limits, to the move in the body frame
    error: float  # m, the root mean square on held-out transitions


@lru_cache
def learn(drive: Drive, horizon: float) -> Surrogate:
    """One layer of random ReLU features and a least-squares read-out, which takes a moment and needs no torch."""
    rng = np.random.default_rng(0)
    inputs = rng.uniform([-0.5, -1, -1, -1.8], [1, 1, 1.8, 1.8], (SAMPLES * 5 // 4, 4))
    moves = _moves(inputs * np.tile(drive[:2], 2), round(horizon / PERIOD), drive)
    weight = rng.normal(size=(HIDDEN, 4))
    bias = -(weight * inputs[:HIDDEN]).sum(axis=1)  # Each unit bends at a sample.
    features = np.column_stack([np.maximum(inputs @ weight.T + bias, 0), np.ones(len(inputs))])
    seen = features[:SAMPLES]
    readout = np.linalg.solve(seen.T @ seen + 0.1 * np.eye(HIDDEN + 1), seen.T @ moves[:SAMPLES])
    error = np.sqrt(((features @ readout - moves)[SAMPLES:] ** 2).sum(axis=1).mean())
    return Surrogate(Network.from_layers([(weight, bias), (readout[:-1].T, readout[-1])]), float(error))


@kernel
def _moves(cases: np.ndarray, steps: int, drive: Drive) -> np.ndarray:
    moves = np.empty((len(cases), 2))
    for i, (v, w, v_command, w_command) in enumerate(cases):
        state = (0.0, 0.0, 0.0, v, w)
        for _ in range(steps):
            state = advance(state, v_command, w_command, PERIOD, drive)
        moves[i] = state[:2]
    return moves


@kernel
def foresee(network: Network, state: State, v: float, w: float, drive: Drive) -> tuple[float, float]:
    """The position after the command (v, w) has been held for the horizon."""
    speed, rate = drive.max_speed, drive.max_turn_rate
    move = forward(network, np.array([state[3] / speed, state[4] / rate, v / speed, w / rate], np.float32))
    dx, dy = rotate(float(move[0]), float(move[1]), math.cos(state[2]), math.sin(state[2]))
    return state[0] + dx, state[1] + dy
