"""The floor of one job: where the robot's centre may go, and what it can sweep from there."""

import math

import edt
import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from lyapnav.planning.sweeping.contours import contours
from lyapnav.planning.sweeping.raster import brush
from lyapnav.world import clearance
from lyapnav.world.geometry import Pose, resample
from lyapnav.world.grid import OCCUPIED, Grid
from lyapnav.world.robot import Robot
from lyapnav.world.zones import KeepOut

COARSEST = 0.03  # m; the cells in which swept floor is counted
EDGE = 0.03  # m between the body and the wall on the edge pass
GAP = 0.04  # m of room on either side without which the robot does not sweep through a gap
STEP = 0.04  # m between the points of a stroke
SMALLEST_ROOM = 0.25  # m^2 in which the centre is free; a robot that starts in less sweeps the floor beside it


class Floor:
    """Masks are by cell of `grid`, and fields, in metres, by cell corner. Lines are (N, 2) in cells."""

    def __init__(self, robot: Robot, grid: Grid, start: Pose, keep_out: KeepOut, area: np.ndarray) -> None:
        """`area` is an (N, 2) polygon in the map that limits the job, unless it is empty."""
        self.grid = clearance.refine(_crop(grid), COARSEST)
        self.resolution, self.width = self.grid.resolution, robot.cleaning_width
        self.radius = robot.footprint.turning_radius
        self.forbidden = self._forbidden(keep_out)
        self.wanted = self.grid.free & self._inside(area)
        self.margins = self._distances(self.grid.free & ~self.forbidden) - self.radius
        self.room = np.where(self._reachable(start), self.margins - EDGE, -self.resolution)  # for the centre
        if len(area):
            self.room = np.minimum(self.room, self._distances(self._inside(area)) - self.width / 2)
        self.room = self.room.astype(np.float32) + 1e-5
        self.edges = [resample(line, STEP / self.resolution) for line in contours(self.room)]
        self.inner = self.room[:-1, :-1] + self.room[1:, 1:] > 0
        self.sweepable = (self.inner | self.under(self.edges)) & self.wanted & ~self.forbidden

    def under(self, lines: list[np.ndarray], spare: float = 0.0) -> np.ndarray:
        """The cells that driving these lines sweeps, with `spare` metres in hand."""
        mask = np.zeros(self.grid.cells.shape, bool)
        for line in lines:
            brush(mask, line, (self.width / 2 - spare) / self.resolution)
        return mask

    def margins_at(self, points: np.ndarray) -> np.ndarray:
        return ndimage.map_coordinates(self.margins, points.T[::-1], order=1, mode="nearest")

    def area(self, mask: np.ndarray) -> float:
        return int(np.count_nonzero(mask)) * self.resolution**2

    def _distances(self, free: np.ndarray) -> np.ndarray:
        corners = np.pad(free[:-1, :-1] & free[1:, :-1] & free[:-1, 1:] & free[1:, 1:], 1)
        return edt.edt(corners) * np.float32(self.resolution)

    def _forbidden(self, keep_out: KeepOut) -> np.ndarray:
        forbidden = np.zeros(self.grid.cells.shape, bool)
        if len(keep_out.edge):
            free = self.grid.free
            forbidden[free] = keep_out.covers(self.grid.to_map(np.argwhere(free)[:, ::-1] + 0.5))
        return forbidden

    def _inside(self, area: np.ndarray) -> np.ndarray:
        picture = Image.new("1", self.grid.cells.shape[::-1], not len(area))
        if len(area):
            corners = np.clip(self.grid.to_cells(area), -1e6, 1e6)
            ImageDraw.Draw(picture).polygon(corners.ravel().tolist(), fill=1)
        return np.array(picture)

    def _reachable(self, start: Pose) -> np.ndarray:
        """The corners that the robot gets to without squeezing, and those just beside them."""
        labels, count = ndimage.label(self.margins >= GAP, np.ones((3, 3)))
        if not count:
            return labels > 0
        sizes = np.bincount(labels.ravel())[1:] * self.resolution**2
        rows, columns = np.nonzero(np.append(False, sizes >= min(SMALLEST_ROOM, sizes.max()))[labels])
        x, y = self.grid.to_cells(np.array([start[:2]]))[0]
        nearest = np.argmin((columns - x) ** 2 + (rows - y) ** 2)
        beside = math.ceil((GAP - EDGE) / self.resolution) + 1
        return ndimage.maximum_filter(labels == labels[rows[nearest], columns[nearest]], 2 * beside + 1)


def _crop(grid: Grid) -> Grid:
    """The box that holds the free cells, with a solid border."""
    free = grid.free
    rows, columns = (np.flatnonzero(free.any(axis)).tolist() or [0] for axis in (1, 0))
    cells = grid.cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    origin = grid.origin.compose(Pose((columns[0] - 1) * grid.resolution, (rows[0] - 1) * grid.resolution))
    return Grid(np.pad(cells, 1, constant_values=OCCUPIED), grid.resolution, origin)
