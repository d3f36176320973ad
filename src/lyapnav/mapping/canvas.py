"""Drawing the occupancy grid.

Each scan votes "free" for the cells whose centres it saw past, and "occupied" for those whose centres lie just behind a
surface. The border of the free space then lies on the surface to within half a cell, so doors keep their width.
"""

import math

import numpy as np

from lyapnav.mapping.outline import LONE, NX, NY, WEIGHT, Outline, X, Y
from lyapnav.mapping.surface import placed
from lyapnav.world.geometry import Pose, norm
from lyapnav.world.grid import FREE, OCCUPIED, UNKNOWN, Grid
from lyapnav.world.jit import kernel

FINEST = 0.025  # m
MAX_CELLS = 4_000_000  # A map that would have more gets cells of twice the size.
RANGE = 10.0  # m that is drawn of each beam
MARGIN = 32  # cells by which the grid grows
THICKNESS = 1.5  # cells drawn behind a surface; more than a diagonal, so that no wall leaks
JOIN = 0.2  # m between neighbouring hits that may be one surface
SETTLED = 6  # Votes count up to this lead, so that a cell follows a change within that many scans.


class Canvas:
    def __init__(self, resolution: float = FINEST) -> None:
        self.resolution = resolution
        self._votes = np.zeros((0, 0), np.int8)  # 0 is never seen
        self._corner = np.zeros(2, int)  # of cell [0, 0], in cells

    @property
    def too_fine(self) -> bool:
        return self._votes.size > MAX_CELLS

    def draw(self, outline: Outline, pose: Pose) -> None:
        x, y = outline.lidar(pose)
        surfels, box = _in_cells(placed(outline.surfels, pose), outline.view.free, x, y, self.resolution)
        self._cover(box)
        whole_turn = abs(outline.view.increment) * (len(surfels) + 0.5) > math.tau
        lidar = (x / self.resolution, y / self.resolution)
        _draw(self._votes, self._corner, surfels, lidar, whole_turn, JOIN / self.resolution)

    def grid(self) -> Grid:
        return Grid(_cells(self._votes), self.resolution, Pose(*(self._corner * self.resolution).tolist()))

    def _cover(self, box: np.ndarray) -> None:
        """Grow to hold the cells from box[0] to box[1]."""
        if not self._votes.size:
            self._corner = box[0]
        missing = np.array([self._corner - box[0], box[1] - self._corner - self._votes.shape[::-1]])
        if missing.max() > 0:
            growth = np.where(missing > 0, missing + MARGIN, 0)
            self._votes, self._corner = np.pad(self._votes, growth.T[::-1]), self._corner - growth[0]


def drawn(outlines: list[Outline], poses: np.ndarray, resolution: float) -> Canvas:
    canvas = Canvas(resolution)
    for outline, pose in zip(outlines, poses.tolist(), strict=True):
        canvas.draw(outline, Pose(*pose))
    return canvas


@kernel
def _in_cells(surfels: np.ndarray, free: np.ndarray, x: float, y: float, side: float) -> tuple[np.ndarray, np.ndarray]:
    """The surfels with beams cut to RANGE and positions in cells, and a box round all that will be drawn."""
    left, bottom, right, top = x / side, y / side, x / side, y / side
    for i in range(len(surfels)):
        scale = 1.0
        if free[i] > RANGE:
            scale, surfels[i, WEIGHT] = RANGE / free[i], 0.0
        u, v = (x + (surfels[i, X] - x) * scale) / side, (y + (surfels[i, Y] - y) * scale) / side
        surfels[i, X], surfels[i, Y] = u, v
        left, bottom, right, top = min(left, u), min(bottom, v), max(right, u), max(top, v)
    return surfels, np.array([[int(left) - 4, int(bottom) - 4], [int(right) + 4, int(top) + 4]])


Point = tuple[float, float]


@kernel
def _draw(
    votes: np.ndarray, corner: np.ndarray, surfels: np.ndarray, lidar: Point, whole_turn: bool, join: float
) -> None:
    """Between each beam and the next, clear a wedge, and draw the surface if both hit the same one."""
    eye = (lidar[0] - corner[0], lidar[1] - corner[1])
    surfels[:, X] -= corner[0]
    surfels[:, Y] -= corner[1]
    loose = surfels[:, WEIGHT] > 0
    for j in range(0 if whole_turn else 1, len(surfels)):
        a, b = (surfels[j - 1, X], surfels[j - 1, Y]), (surfels[j, X], surfels[j, Y])
        if min(surfels[j - 1, WEIGHT], surfels[j, WEIGHT]) > LONE and norm(a[0] - b[0], a[1] - b[1]) < join:
            behind_a, behind_b = _behind(surfels, j - 1, THICKNESS), _behind(surfels, j, THICKNESS)
            _fill(votes, eye, a, b, -1)
            _fill(votes, a, b, behind_b, 1)
            _fill(votes, a, behind_b, behind_a, 1)
            loose[j - 1] = loose[j] = False
        else:
            to_a, to_b = norm(a[0] - eye[0], a[1] - eye[1]), norm(b[0] - eye[0], b[1] - eye[1])
            seen = min(to_a, to_b) - 1
            if seen > 0:
                _fill(votes, eye, _between(eye, a, seen / to_a), _between(eye, b, seen / to_b), -1)
    for i in range(len(surfels)):
        if loose[i]:
            x, y = _behind(surfels, i, 0.5)
            votes[int(y), int(x)] = _voted(votes[int(y), int(x)], 1)


@kernel
def _behind(surfels: np.ndarray, i: int, depth: float) -> Point:
    return surfels[i, X] - depth * surfels[i, NX], surfels[i, Y] - depth * surfels[i, NY]


@kernel
def _between(a: Point, b: Point, share: float) -> Point:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share


@kernel
def _voted(lead: int, vote: int) -> int:
    return vote if lead + vote == 0 else min(max(lead + vote, -SETTLED), SETTLED)


@kernel
def _fill(votes: np.ndarray, a: Point, b: Point, c: Point, vote: int) -> None:
    """Vote for the cells whose centres are in a triangle. Triangles that share an edge share no cell."""
    if a[1] > b[1]:
        a, b = b, a
    if b[1] > c[1]:
        b, c = c, b
    if a[1] > b[1]:
        a, b = b, a
    long_slope = (c[0] - a[0]) / (c[1] - a[1])
    for low, high in ((a, b), (b, c)):
        slope = (high[0] - low[0]) / (high[1] - low[1])
        for row in range(np.uint64(low[1] + 0.5), np.uint64(high[1] + 0.5)):
            one, other = a[0] + (row + 0.5 - a[1]) * long_slope, low[0] + (row + 0.5 - low[1]) * slope
            for column in range(np.uint64(min(one, other) + 0.5), np.uint64(max(one, other) + 0.5)):
                votes[row, column] = _voted(votes[row, column], vote)


@kernel
def _cells(votes: np.ndarray) -> np.ndarray:
    cells = np.empty_like(votes)
    for row in range(votes.shape[0]):
        for column in range(votes.shape[1]):
            lead = votes[row, column]
            cells[row, column] = OCCUPIED if lead > 0 else FREE if lead < 0 else UNKNOWN
    return cells
