"""The lines on which a field changes sign, by marching squares."""

import numpy as np

from lyapnav.world.geometry import as_points
from lyapnav.world.jit import kernel

# A square's corners, anticlockwise. Side i runs from corner i to the next.
_X, _Y = (0, 1, 1, 0), (0, 0, 1, 1)


def contours(field: np.ndarray) -> list[np.ndarray]:
    """Closed (N, 2) lines in (column, row), with the positive side on their left. The field's border is negative."""
    points, ends = _trace(field)
    return np.split(points, ends)[:-1]


@kernel
def _is_entry(field: np.ndarray, row: int, column: int, side: int) -> bool:
    after = (side + 1) % 4
    return field[row + _Y[side], column + _X[side]] > 0 >= field[row + _Y[after], column + _X[after]]


@kernel
def _crossing(field: np.ndarray, row: int, column: int, side: int) -> complex:
    after = (side + 1) % 4
    a, b = field[row + _Y[side], column + _X[side]], field[row + _Y[after], column + _X[after]]
    first, second = complex(_X[side], _Y[side]), complex(_X[after], _Y[after])
    return complex(column, row) + first + (second - first) * a / (a - b)


@kernel
def _step(field: np.ndarray, row: int, column: int, side: int) -> tuple[int, int, int]:
    """The square that the line enters next, and by which side."""
    out = (side + 1) % 4
    while field[row + _Y[(out + 1) % 4], column + _X[(out + 1) % 4]] <= 0:
        out = (out + 1) % 4
    return row + (-1, 0, 1, 0)[out], column + (0, 1, 0, -1)[out], (out + 2) % 4


@kernel
def _trace(field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    seen = np.zeros(field.shape, np.bool_)  # by square: entered through its lower side
    points, ends = [], []
    for first_row in range(field.shape[0] - 1):
        for first_column in range(field.shape[1] - 1):
            if seen[first_row, first_column] or not _is_entry(field, first_row, first_column, 0):
                continue
            row, column, side = first_row, first_column, 0
            while side or not seen[row, column]:
                seen[row, column] |= side == 0
                points.append(_crossing(field, row, column, side))
                row, column, side = _step(field, row, column, side)
            points.append(_crossing(field, row, column, side))
            ends.append(len(points))
    return as_points(points), np.array(ends)
