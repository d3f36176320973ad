"""What the bounds say about a batch of boxes."""

from typing import NamedTuple

import numpy as np

from lyapnav.learning.proof.affine import SIDES, Form
from lyapnav.learning.proof.enclosure import Enclosure, States
from lyapnav.world.jit import kernel

MARGIN = 1e-9  # m, for the rounding in `_stays_below` itself
SLOPE_BLAME = 0.02  # Halving a box across V's gradient tightens nothing, but may move one half clear of the rung.


class Verdicts(NamedTuple):
    proved: np.ndarray  # each of the box's states stays in every ROA that holds it
    first: np.ndarray  # the index of the lowest rung whose ROA may hold some of the box; len(ladder) if none
    whole: np.ndarray  # the same, for surely holding all of it
    blame: np.ndarray  # (SIDES, N), what each side adds to the doubt; NaN where there are no bounds


def judge(enclosure: Enclosure, ladder: np.ndarray, centres: np.ndarray, radii: np.ndarray) -> Verdicts:
    states = States(*Form.sides(centres, radii))
    value = enclosure.value(states)
    low, high = value.range()
    first = np.searchsorted(ladder, np.nan_to_num(low, nan=0.0), side="right")
    proved, blame = np.ones(len(low), bool), value.errors + SLOPE_BLAME * np.abs(value.slopes)
    if len(inside := np.flatnonzero(first < len(ladder))):
        after, origins = enclosure.step(states.take(inside)).wrapped()
        next_value, boxes = enclosure.value(after), inside[origins]
        proved[boxes[~_invariant(value.take(boxes).rows, next_value.rows, ladder, first[boxes])]] = False
        blame[:, boxes] += next_value.errors
    return Verdicts(proved, first, np.searchsorted(ladder, high, side="right"), blame)


@kernel
def _invariant(before: np.ndarray, after: np.ndarray, ladder: np.ndarray, first: np.ndarray) -> np.ndarray:
    holds = np.ones(len(first), np.bool_)
    for n in range(len(first)):
        for level in ladder[first[n] :]:
            if _highest(before[:, n], after[:, n], level, 0.0) < level - MARGIN:
                break  # and so below every higher rung
            if not _stays_below(before[:, n], after[:, n], level):
                holds[n] = False
                break
    return holds


@kernel
def _stays_below(before: np.ndarray, after: np.ndarray, level: float) -> bool:
    """Whether V < level implies V' < level. The best multiplier is one that cancels a slope."""
    for i in range(1, 1 + SIDES):
        multiplier = after[i] / before[i]
        if 0 < multiplier < 1e3 and _highest(before, after, level, multiplier) < level - MARGIN:
            return True
    return False


@kernel
def _highest(before: np.ndarray, after: np.ndarray, level: float, multiplier: float) -> float:
    """A bound on V' + multiplier * (level - V), which is at least V' wherever V < level."""
    bound = after[0] + multiplier * (level - before[0])
    for i in range(1, 1 + SIDES):
        bound += abs(after[i] - multiplier * before[i]) + after[i + SIDES] + multiplier * before[i + SIDES]
    return bound
