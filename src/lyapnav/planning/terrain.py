"""What the searches see: the cost of each cell corner. Positions here are (column, row), and may be fractional."""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.roa.region import MIN_LEVEL
from lyapnav.world.clearance import UNIT, ZERO
from lyapnav.world.geometry import norm
from lyapnav.world.jit import kernel

PASSABLE = ZERO + math.ceil(MIN_LEVEL / UNIT)  # the stored margin from which the smallest ROA is clear
OPEN_COST = 16  # of a cell's length of open floor
TIGHT = 0.04  # m of margin below which a detour is worth a lot


class Terrain(NamedTuple):
    margins: np.ndarray  # uint8 [row, column], see clearance.encode; never passable on the border
    costs: np.ndarray  # by stored margin; 0 where the Lyapunov heuristic is infinite


def cost_table(comfort: float) -> np.ndarray:
    """Small ROAs are slow, so less than a `comfort`able margin costs more."""
    margin = (np.arange(256) - ZERO) * UNIT
    factor = 1 + np.clip(1 - margin / comfort, 0, 1) ** 2 + 5 * np.clip((TIGHT - margin) / (TIGHT - MIN_LEVEL), 0, 1)
    return np.where(np.arange(256) >= PASSABLE, np.rint(OPEN_COST * factor), 0).astype(np.int32)


def by_length(margins: np.ndarray) -> Terrain:
    """All that is passable costs the same."""
    return Terrain(margins, np.where(np.arange(256) >= PASSABLE, OPEN_COST, 0).astype(np.int32))


@kernel
def margin_at(margins: np.ndarray, x: float, y: float) -> float:
    """The stored margin, interpolated between corners."""
    if not (0 <= x < margins.shape[1] - 1 and 0 <= y < margins.shape[0] - 1):
        return 0.0
    column, row = int(x), int(y)
    right, up = x - column, y - row
    below = margins[row, column] * (1 - right) + margins[row, column + 1] * right
    above = margins[row + 1, column] * (1 - right) + margins[row + 1, column + 1] * right
    return below * (1 - up) + above * up


@kernel
def line_cost(terrain: Terrain, ax: float, ay: float, bx: float, by: float) -> float:
    """The cost of a straight line; infinite if no ROA fits somewhere on it."""
    length = norm(bx - ax, by - ay)
    samples, total = int(length) + 1, 0
    for i in range(samples):
        along = (i + 0.5) / samples
        cost = terrain.costs[int(margin_at(terrain.margins, ax + along * (bx - ax), ay + along * (by - ay)) + 1e-6)]
        if cost == 0:
            return math.inf
        total += cost
    return total * length / samples


@kernel
def straighten(terrain: Terrain, path: np.ndarray) -> np.ndarray:
    """Replace stretches of an (N, 2) path with straight lines that cost no more."""
    spent = np.zeros(len(path))
    for i in range(1, len(path)):
        step = line_cost(terrain, path[i - 1, 0], path[i - 1, 1], path[i, 0], path[i, 1])
        spent[i] = spent[i - 1] + min(step, 10.0 * OPEN_COST)
    kept = [0]
    while kept[-1] < len(path) - 1:
        a = kept[-1]
        b, stride = a + 1, 1
        while stride and b < len(path) - 1:  # Gallop while the line holds, and halve the stride when it does not.
            c = min(b + stride, len(path) - 1)
            if line_cost(terrain, path[a, 0], path[a, 1], path[c, 0], path[c, 1]) <= spent[c] - spent[a] + 1e-6:
                b, stride = c, stride * 2
            else:
                stride //= 4
        kept.append(b)
    return path[np.array(kept)]
