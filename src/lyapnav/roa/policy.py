"""The learned controller: from a subgoal in the body frame and the current velocity, to a command."""

import math

import numpy as np

from lyapnav.roa.network import Network, forward
from lyapnav.world.drive import Drive, State, saturate, stopping_distance
from lyapnav.world.geometry import clamp, norm, rotate
from lyapnav.world.jit import kernel

SINK = 0.02  # m; the policy rests this near to its subgoal
INPUTS = 6
MIRROR = np.array([1, 1, -1, -1, 1, -1], np.float32)  # the inputs' signs when left and right are swapped


@kernel
def polar(state: State, x: float, y: float) -> tuple[float, float]:
    """Distance and bearing of (x, y) from the robot."""
    ahead, left = rotate(x - state[0], y - state[1], math.cos(state[2]), -math.sin(state[2]))
    return norm(ahead, left), math.atan2(left, ahead)


@kernel
def observe(distance: float, bearing: float, v: float, w: float, drive: Drive) -> np.ndarray:
    """The networks' inputs. Distance and bearing each come twice, once magnified near zero."""
    inputs = np.empty(INPUTS, np.float32)
    inputs[0] = min(distance / (0.2 + stopping_distance(drive)), 3.0) - 1
    inputs[1] = 3 * distance / (distance + 0.1) - 1.5
    inputs[2] = bearing / 1.5
    inputs[3] = 1.5 * bearing / (abs(bearing) + 0.3)
    inputs[4] = 2 * v / drive.max_speed - 1
    inputs[5] = w / drive.max_turn_rate
    return inputs


@kernel
def to_command(distance: float, thrust: float, turn: float, drive: Drive) -> tuple[float, float]:
    """An action in [-1, 1]^2 as (v, w). Standstill and top speed lie inside that range, so both are met exactly."""
    if distance < SINK:
        return 0.0, 0.0
    return saturate(clamp(0.5 + 0.625 * thrust, 0.0, 1.0) * drive.max_speed, turn * drive.max_turn_rate, drive)


@kernel
def steer(actor: Network, state: State, x: float, y: float, drive: Drive) -> tuple[float, float]:
    """The command towards (x, y): the mean of the actor and its mirror image, so that it favours neither side."""
    distance, bearing = polar(state, x, y)
    inputs = observe(distance, bearing, state[3], state[4], drive)
    plain, mirrored = forward(actor, inputs), forward(actor, inputs * MIRROR)
    thrust = (math.tanh(plain[0]) + math.tanh(mirrored[0])) / 2
    return to_command(distance, thrust, (math.tanh(plain[1]) - math.tanh(mirrored[1])) / 2, drive)
