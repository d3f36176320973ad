"""The neural Lyapunov function V, in metres: about the largest level that the robot will reach from now on.

V = level_of_pose + a non-negative network term, so V > 0 away from the subgoal and an ROA stays inside its shadow by
construction. A gate that closes at the subgoal at rest makes V(0) = 0. Only V's decrease has to be learned.
"""

import math

import numpy as np

from lyapnav.roa import policy
from lyapnav.roa.network import Network, forward
from lyapnav.roa.region import Hull, gauge, level_of_pose
from lyapnav.world.drive import Drive, State, stopping_distance
from lyapnav.world.geometry import wrap
from lyapnav.world.jit import kernel

GOAL_BALL = 0.05  # m; V need not fall inside it
INPUTS = policy.INPUTS + 7


@kernel
def terms(
    state: State, subgoal: tuple[float, float, float], drive: Drive, hull: Hull
) -> tuple[float, float, np.ndarray]:
    """V = floor + scale * softplus(network(inputs)); returns (floor, scale, inputs)."""
    x, y, yaw, v, w = state
    distance, bearing = policy.polar(state, subgoal[0], subgoal[1])
    heading = wrap(yaw - subgoal[2])
    cos, sin = math.cos(heading + bearing), math.sin(heading + bearing)  # of the line of sight, from the plan
    inputs = np.empty(INPUTS, np.float32)
    inputs[: policy.INPUTS] = policy.observe(distance, bearing, v, w, drive)
    inputs[policy.INPUTS :] = (
        cos,
        2 * sin,
        3 * gauge(-cos, sin, 0.0) - 2,
        math.cos(heading),
        math.sin(heading),
        distance / (0.2 + stopping_distance(drive)) / 2 - 1,
        2 * (v / drive.max_speed) ** 2,
    )
    gate = min((distance + 0.1 * abs(v) + 0.01 * abs(w)) / GOAL_BALL, 1.0)
    return level_of_pose(x, y, yaw, subgoal, hull), gate * 0.1 * stopping_distance(drive), inputs


@kernel
def value(network: Network, state: State, subgoal: tuple[float, float, float], drive: Drive, hull: Hull) -> float:
    """V of `state` for the subgoal (x, y, direction)."""
    floor, scale, inputs = terms(state, subgoal, drive, hull)
    return floor + scale * np.logaddexp(0.0, forward(network, inputs)[0])
