"""The sequential shield: which subgoal the policy may steer to.

It departs from the paper's Algorithm 1 in three ways. It judges the state one delay ahead, so that it acts before an
exit. It advances only into an ROA that already holds that state. And it pulls back until one does.
Once the robot has been pushed, it also keeps to small ROAs.
"""

import math

import numpy as np

from lyapnav.roa import lyapunov
from lyapnav.roa.network import Network
from lyapnav.roa.region import Hull, level_of_pose, max_level, rung_below, span
from lyapnav.world.drive import Drive, State
from lyapnav.world.geometry import norm, segment_distance
from lyapnav.world.jit import kernel
from lyapnav.world.subgoals import first_ahead

CORNER_CUT = 0.035  # m by which the way to a subgoal may miss a pinned one before it
HEADROOM = 0.9  # the share of a level below which the shield advances; the rest absorbs noise
TIGHT = 0.25  # the share of the largest level that is used once the robot has been pushed


def tight_level(drive: Drive) -> float:
    """A push turns the robot from its subgoal by some angle, so a nearer subgoal keeps it nearer to the plan."""
    return rung_below(TIGHT * max_level(drive), max_level(drive))


@kernel
def choose(
    network: Network, state: State, chain: np.ndarray, ceiling: float, drive: Drive, hull: Hull
) -> tuple[int, bool]:
    """The farthest subgoal whose ROA holds `state`, and True; or else the one that it is least outside, and False.

    No ROA counts as larger than the level `ceiling`.
    """
    first = first_ahead(chain, state[0], state[1])
    best, least = first, math.inf
    for i in range(_last_in_reach(state, chain, first), first - 1, -1):
        subgoal, level = (chain[i].x, chain[i].y, chain[i].direction), min(chain[i].level, ceiling)
        if level_of_pose(state[0], state[1], state[2], subgoal, hull) - level < max(least, 0.0):
            value = lyapunov.value(network, state, subgoal, drive, hull)
            if value < HEADROOM * level:
                return i, True
            if value - level < least:
                best, least = i, value - level
    return best, least < 0


@kernel
def _last_in_reach(state: State, chain: np.ndarray, first: int) -> int:
    """Not so far along that the robot would skip a loop of the plan, or a pinned subgoal."""
    reach, arc = span(chain["level"].max()), norm(chain[first].x - state[0], chain[first].y - state[1])
    for i in range(first + 1, len(chain)):
        arc += norm(chain[i].x - chain[i - 1].x, chain[i].y - chain[i - 1].y)
        if arc > reach:
            return i - 1
        for pin in chain[first:i]:
            if pin.pinned and segment_distance(pin.x, pin.y, state[0], state[1], chain[i].x, chain[i].y) > CORNER_CUT:
                return i - 1
    return len(chain) - 1
