"""A saved map's surfaces: the borders of its free space."""

import numpy as np

from lyapnav.mapping.outline import FLAT, ROUGH
from lyapnav.mapping.surface import Surface, placed
from lyapnav.world.geometry import norm
from lyapnav.world.grid import SOLID_FROM, Grid
from lyapnav.world.jit import kernel

SMOOTH = 2  # cell sides followed in each direction, to find a normal


def surface_of(grid: Grid) -> Surface:
    """A surfel on each side between a free cell and another kind. Unknown may be open space, so it counts less."""
    cells = np.array(grid.cells, np.int8, order="C")
    free = np.pad(grid.free, 1)
    upright, level = [np.flatnonzero(free.ravel()[step:] != free.ravel()[:-step]) for step in (1, free.shape[1])]
    return Surface(placed(_surfels(cells, free, upright, level, float(grid.resolution)), grid.origin))


@kernel
def _surfels(cells: np.ndarray, free: np.ndarray, upright: np.ndarray, level: np.ndarray, side: float) -> np.ndarray:
    """`upright` and `level` are flat indices, in the padded `free`, of cells with a border at the right, or top."""
    surfels = np.empty((len(upright) + len(level), 5))
    for i in range(len(surfels)):
        index, dx, dy = (upright[i], 1, 0) if i < len(upright) else (level[i - len(upright)], 0, 1)
        row, column = divmod(index, free.shape[1])
        if not free[row, column]:
            column, row, dx, dy = column + dx, row + dy, -dx, -dy
        ax, ay = _follow(free, column, row, dx, dy, 1)
        bx, by = _follow(free, column, row, dx, dy, -1)
        nx, ny = by - ay, ax - bx
        if nx * dx + ny * dy >= 0:  # a speck, round which the two ends have met
            nx, ny = -dx, -dy
        u, v = column + dx - 1, row + dy - 1
        occupied = 0 <= v < cells.shape[0] and 0 <= u < cells.shape[1] and cells[v, u] >= SOLID_FROM
        surfels[i, 0], surfels[i, 1] = (column - 0.5 + dx / 2) * side, (row - 0.5 + dy / 2) * side
        surfels[i, 2], surfels[i, 3], surfels[i, 4] = nx / norm(nx, ny), ny / norm(nx, ny), FLAT if occupied else ROUGH
    return surfels


@kernel
def _follow(free: np.ndarray, column: int, row: int, dx: int, dy: int, sense: int) -> tuple[float, float]:
    """Walk along the border that lies towards (dx, dy) of a free cell; the middle of the side reached."""
    for _ in range(SMOOTH):
        tx, ty = -dy * sense, dx * sense
        if not free[row + ty, column + tx]:
            dx, dy = tx, ty
        elif free[row + ty + dy, column + tx + dx]:
            column, row, dx, dy = column + tx + dx, row + ty + dy, -tx, -ty
        else:
            column, row = column + tx, row + ty
    return column + dx / 2, row + dy / 2
