"""Occupancy grids, as ROS defines them."""

import math
from dataclasses import dataclass

import numpy as np

from lyapnav.world.geometry import Pose

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
SOLID_FROM = 50  # Graded maps (Cartographer's, `mode: scale`) count as occupied from here up.


def is_free(cells: np.ndarray) -> np.ndarray:
    """Neither occupied nor unknown."""
    return cells.view(np.uint8) < SOLID_FROM


@dataclass(frozen=True, eq=False)
class Grid:
    cells: np.ndarray  # int8 [row, column], row 0 at the bottom; 0 to 100, or UNKNOWN
    resolution: float  # m
    origin: Pose  # the outer corner of cell [0, 0]

    @property
    def free(self) -> np.ndarray:
        return is_free(self.cells)

    def lies_on(self, other: "Grid") -> bool:
        """Whether each cell of the one is a cell of the other."""
        is_alike = (self.cells.shape, self.resolution) == (other.cells.shape, other.resolution)
        return is_alike and math.dist(self.origin, other.origin) < 1e-6

    def to_cells(self, points: np.ndarray) -> np.ndarray:
        """(N, 2) map points as fractional (column, row); the floor is the cell."""
        return self.origin.inverse().apply(points) / self.resolution

    def to_map(self, cells: np.ndarray) -> np.ndarray:
        """Fractional (column, row) as map points; add 0.5 for a cell's centre."""
        return self.origin.apply(cells * self.resolution)

    def values_at(self, points: np.ndarray) -> np.ndarray:
        """The cell under each of (N, 2) map points; UNKNOWN off the map."""
        cells = np.floor(self.to_cells(points))
        inside = ((cells >= 0) & (cells < self.cells.shape[::-1])).all(axis=1)
        columns, rows = cells[inside].astype(int).T
        values = np.full(len(points), UNKNOWN, np.int8)
        values[inside] = self.cells[rows, columns]
        return values
