"""What is solid in a map, and how far everything else is from it."""

import math

import edt
import numpy as np

from lyapnav.world.geometry import as_points, norm
from lyapnav.world.grid import SOLID_FROM, Grid
from lyapnav.world.jit import kernel

COARSEST = 0.055  # m; coarser cells are split, or routes would miss doors that lie between cell corners
UNIT = 0.004  # m of margin per step of its stored value
ZERO = 64  # the stored value of no margin at all
LARGEST = (255 - ZERO) * UNIT  # m of margin that can be stored


def refine(grid: Grid, coarsest: float = COARSEST) -> Grid:
    """The same map with cells no larger than `coarsest`."""
    factor = math.ceil(grid.resolution / coarsest)
    if factor == 1:
        return grid
    return Grid(grid.cells.repeat(factor, 0).repeat(factor, 1), grid.resolution / factor, grid.origin)


def solid_cells(grid: Grid, explore: bool) -> np.ndarray:
    """On a saved map unknown space is solid. While exploring it is not."""
    return grid.cells >= SOLID_FROM if explore else ~grid.free


def corner_margins(solid: np.ndarray, resolution: float, half_width: float) -> np.ndarray:
    """At each cell corner, the room between the robot's side and the nearest solid cell or the map's edge.

    The nearest point of a solid square to a corner is another corner, so the distances are exact. They are stored by
    `encode`, in an array one row and one column larger than `solid`.
    """
    open_corners = np.zeros(np.add(solid.shape, 1), bool)
    open_corners[1:-1, 1:-1] = ~(solid[:-1, :-1] | solid[1:, :-1] | solid[:-1, 1:] | solid[1:, 1:])
    return _encode_all(edt.edtsq(open_corners), resolution, half_width)


@kernel
def encode(margin: float) -> int:
    """A margin as a byte, rounded down; ZERO is a body that just touches."""
    return int(min(max(margin / UNIT + ZERO + 1e-3, 0.0), 255.0))


@kernel
def _encode_all(squares: np.ndarray, resolution: float, half_width: float) -> np.ndarray:
    margins = np.empty(squares.shape, np.uint8)
    for row in range(squares.shape[0]):
        for column in range(squares.shape[1]):
            margins[row, column] = encode(math.sqrt(squares[row, column]) * resolution - half_width)
    return margins


@kernel
def stamp(margins: np.ndarray, points: np.ndarray, resolution: float, half_width: float, reach: float) -> None:
    """Lower the margins, up to `reach`, around obstacle points given in cells."""
    cells = (half_width + reach) / resolution
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        for row in range(max(math.ceil(y - cells), 0), min(math.floor(y + cells) + 1, margins.shape[0])):
            for column in range(max(math.ceil(x - cells), 0), min(math.floor(x + cells) + 1, margins.shape[1])):
                margin = encode(norm(column - x, row - y) * resolution - half_width)
                margins[row, column] = min(margins[row, column], margin)


@kernel
def edges(solid: np.ndarray, left: float, bottom: float, right: float, top: float) -> np.ndarray:
    """The corners in a box that lie between solid and open cells."""
    corners = []
    for row in range(max(int(bottom), 1), min(int(top) + 1, solid.shape[0])):
        for column in range(max(int(left), 1), min(int(right) + 1, solid.shape[1])):
            around = solid[row, column] + solid[row - 1, column] + solid[row, column - 1] + solid[row - 1, column - 1]
            if 0 < around < 4:
                corners.append(complex(column, row))
    return as_points(corners)
