"""Keep-out and speed zones, from masks in Nav2's format. No scan clears them."""

import math
from dataclasses import dataclass

import numpy as np

from lyapnav.world import clearance
from lyapnav.world.grid import SOLID_FROM, Grid


class KeepOut:
    """Where no part of the robot may go."""

    def __init__(self, mask: Grid | None = None) -> None:
        self._mask = mask
        self.edge = np.empty((0, 2))  # points along the zones' borders, in the map frame
        if mask is not None:
            fine = clearance.refine(mask)
            forbidden = np.pad(fine.cells >= SOLID_FROM, 1)
            self.edge = fine.to_map(clearance.edges(forbidden, 0.0, 0.0, *map(float, forbidden.shape[::-1])) - 1)

    def covers(self, points: np.ndarray) -> np.ndarray:
        """For each of (N, 2) map points, whether it lies in a zone."""
        return np.zeros(len(points), bool) if self._mask is None else self._mask.values_at(points) >= SOLID_FROM

    def traps(self, x: float, y: float) -> bool:
        """Whether a robot centred here is so far inside that its way out crosses the border."""
        return self._mask is not None and bool(self.covers(np.array([x, y]) + clearance.COARSEST * _CROSS).any())


_CROSS = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])


@dataclass(frozen=True)
class SpeedMask:
    """The limit is value * multiplier + base; the defaults are those of Nav2's stock mask."""

    grid: Grid
    base: float = 100.0
    multiplier: float = -1.0
    percent: bool = True  # of top speed; otherwise m/s

    def limits(self, points: np.ndarray, top_speed: float) -> np.ndarray:
        """The limit in m/s at each of (N, 2) map points. As in Nav2, a value or a limit of 0 means none."""
        values = self.grid.values_at(points).astype(float)
        limits = (values * self.multiplier + self.base) * (top_speed / 100 if self.percent else 1.0)
        return np.where((values > 0) & (limits > 0), limits, math.inf)
