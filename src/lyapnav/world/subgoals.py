"""Progress along a row of subgoals, which refinement and the shield must agree on."""

import numpy as np

from lyapnav.world.geometry import norm
from lyapnav.world.jit import kernel

PASSED_WITHIN = 0.06  # m


@kernel
def first_ahead(subgoals: np.ndarray, x: float, y: float) -> int:
    """The first subgoal that a robot at (x, y) has yet to pass; the last is never passed.

    It walks from the start and stops early, so a later leg that runs close by, or crosses, is not mistaken for this.
    """
    for i in range(len(subgoals) - 1):
        here = norm(subgoals[i].x - x, subgoals[i].y - y)
        there = norm(subgoals[i + 1].x - x, subgoals[i + 1].y - y)
        if here > PASSED_WITHIN and (there > here or (subgoals[i].pinned and here > 4 * PASSED_WITHIN)):
            dx, dy = subgoals[i + 1].x - subgoals[i].x, subgoals[i + 1].y - subgoals[i].y
            beside = dx * (x - subgoals[i].x) + dy * (y - subgoals[i].y) > 0
            return i + 1 if beside and not subgoals[i].pinned else i
        if here > PASSED_WITHIN and subgoals[i].pinned and i > 0:
            dx, dy = subgoals[i].x - subgoals[i - 1].x, subgoals[i].y - subgoals[i - 1].y
            if dx * (x - subgoals[i].x) + dy * (y - subgoals[i].y) < 0:
                return i  # The route turns back here, and the robot has not been there yet.
    return len(subgoals) - 1
