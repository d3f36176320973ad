"""The trained policy's transitions, which V is fitted to and checked on."""

from typing import NamedTuple

import numpy as np

from lyapnav.learning.task import random_states
from lyapnav.roa import lyapunov, policy
from lyapnav.roa.network import Network
from lyapnav.roa.region import Hull
from lyapnav.world.drive import PERIOD, Drive, advance, stopping_distance
from lyapnav.world.geometry import norm
from lyapnav.world.jit import kernel

KEPT = 16  # steps from the start of each roll-out; later ones are all alike, straight at the subgoal
HORIZON = 300  # steps


class Transitions(NamedTuple):
    """Axis 0 is the transition; axis 1 its first and second state. All start outside the goal ball."""

    floor: np.ndarray  # (N, 2), see lyapunov.terms
    scale: np.ndarray  # (N, 2)
    inputs: np.ndarray  # (N, 2, lyapunov.INPUTS)
    target: np.ndarray  # (N,), the V of the first state, worked out from the whole roll-out
    distance: np.ndarray  # (N,), of the first state from the subgoal

    def take(self, rows: np.ndarray | slice) -> "Transitions":
        return Transitions(*(part[rows] for part in self))


def least_fall(drive: Drive) -> float:
    """By how much the target V falls at every step, in metres."""
    return 0.002 * stopping_distance(drive)


def collect(actor: Network, drive: Drive, hull: Hull, count: int, rng: np.random.Generator) -> Transitions:
    """`count` transitions from the starts that the policy was trained on."""
    parts: list[Transitions] = []
    while sum(len(part.target) for part in parts) < count:
        parts.append(roll_out(random_states(5000, drive, rng), actor, drive, hull))
    return join(*parts).take(slice(count))


def roll_out(
    starts: np.ndarray, actor: Network, drive: Drive, hull: Hull, kept: int = KEPT, decay: float = 0.0
) -> Transitions:
    """The first `kept` transitions from each of (N, 5) states. The target also falls by the share `decay` of itself."""
    count = len(starts) * kept
    shapes = [(count, 2), (count, 2), (count, 2, lyapunov.INPUTS), (count,), (count,)]
    out = Transitions(*(np.empty(shape, np.float32) for shape in shapes))
    return out.take(slice(_fill(out, starts, actor, drive, hull, kept, least_fall(drive), decay)))


def join(*parts: Transitions) -> Transitions:
    return Transitions(*map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _fill(
    out: Transitions, starts: np.ndarray, actor: Network, drive: Drive, hull: Hull, kept: int, fall: float, decay: float
) -> int:
    row = 0
    floor, scale, distance = np.empty(HORIZON), np.empty(HORIZON), np.empty(HORIZON)
    inputs = np.empty((HORIZON, lyapunov.INPUTS), np.float32)
    for start in starts:
        state = (start[0], start[1], start[2], start[3], start[4])
        for last in range(HORIZON):
            floor[last], scale[last], inputs[last] = lyapunov.terms(state, (0.0, 0.0, 0.0), drive, hull)
            distance[last] = norm(state[0], state[1])
            if distance[last] < policy.SINK and state[3] == 0:
                break
            v, w = policy.steer(actor, state, 0.0, 0.0, drive)
            state = advance(state, v, w, PERIOD, drive)
        target = floor[last]
        for t in range(last - 1, -1, -1):
            # Room in proportion to each rise of the floor lets a network that is a little off still fall.
            room = 0.2 * max(floor[t + 1] - floor[t], 0.0)
            target = max(floor[t] + fall, target + max(fall, decay * target) + room)
            if t < kept and distance[t] >= lyapunov.GOAL_BALL:
                out.floor[row], out.scale[row], out.inputs[row] = floor[t : t + 2], scale[t : t + 2], inputs[t : t + 2]
                out.target[row], out.distance[row] = target, distance[t]
                row += 1
    return row
