"""Checking another node's localisation against the saved map, since it may be lost without saying so."""

import math

import numpy as np

from lyapnav.world.agreement import agrees
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import SOLID_FROM, Grid
from lyapnav.world.messages import Scan
from lyapnav.world.robot import Robot
from lyapnav.world.scan import ScanFilter

PERIOD = 0.5  # s between checks
LASTING = 4  # failed checks in a row
POINTS = 60  # of a scan that are checked
FEWEST = 12  # points that tell anything
NEAR = 0.12 * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])  # m; a return is on a wall if these straddle one
DOUBTFUL = 0.4  # a share of returns on walls below which the beams are followed through the map


class Audit:
    def __init__(self, robot: Robot) -> None:
        self._filter = ScanFilter(robot)
        self._checked = -math.inf
        self.failures = 0  # in a row

    @property
    def is_lost(self) -> bool:
        return self.failures >= LASTING

    def is_due(self, now: float) -> bool:
        return not 0 <= now - self._checked < PERIOD - 1e-6

    def check(self, scan: Scan, body: Pose, grid: Grid, now: float) -> None:
        self._checked, view = now, self._filter.view(scan, body)
        ends = view.points[:: len(view.points) // POINTS + 1]
        if len(ends) >= FEWEST:
            free = (
                grid.values_at((ends[:, None] + NEAR).reshape(-1, 2)).view(np.uint8).reshape(len(ends), -1) < SOLID_FROM
            )
            fit = float(np.mean(free.any(axis=1) & ~free.all(axis=1)))
            is_sound = fit >= DOUBTFUL or agrees(grid, np.array([view.x, view.y]), ends, fit)
            self.failures = 0 if is_sound else self.failures + 1
        elif not self.is_lost:  # In the open, a passing doubt could never be laid to rest.
            self.failures = 0
