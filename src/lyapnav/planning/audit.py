"""Checking another node's localisation against the saved map, since it may be lost without saying so."""

import math

import numpy as np

from lyapnav.world.agreement import Checks, agrees, pierce
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid, is_free
from lyapnav.world.messages import Scan
from lyapnav.world.robot import Robot
from lyapnav.world.scan import ScanFilter, View

POINTS = 60  # of a scan that are checked
FEWEST = 12  # points that tell anything
NEAR = 0.12  # m from a wall within which a return is on it
GOOD, DOUBTFUL = 0.8, 0.4  # shares of returns on walls: above the one all is well, below the other beams are followed
ASTRAY = 0.05  # the share of beams that must end behind walls before other poses are tried
BETTER = 0.2  # the gain in the share on walls which shows a pose to be wrong
SHIFTS = (np.linspace(-0.5, 0.5, 11)[:, None] + 1j * np.linspace(-0.5, 0.5, 11)).ravel()  # m, to the other poses
TURNS = np.exp(1j * np.linspace(-0.3, 0.3, 11))
TOLERATED = (abs(SHIFTS) < 0.15)[:, None] & (abs(np.angle(TURNS)) < 0.13)  # the errors of a sound localiser


class Audit(Checks):
    def __init__(self, robot: Robot) -> None:
        super().__init__()
        self._filter = ScanFilter(robot)

    def check(self, scan: Scan, body: Pose, grid: Grid, now: float) -> None:
        view = self._filter.view(scan, body)
        ends = np.ascontiguousarray(view.points[:: len(view.points) // POINTS + 1])
        # In the open, a passing doubt could never be laid to rest.
        self.note(_is_sound(grid, view, ends) if len(ends) >= FEWEST else not self.is_lost, now)


def _is_sound(grid: Grid, view: View, ends: np.ndarray) -> bool:
    """Furniture that is new makes other poses fit well, and furniture that has gone lets beams through; rarely both."""
    lidar, centre, returns = np.array([view.x, view.y]), complex(view.x, view.y), ends.view(complex).ravel()
    fit = float(_fit(grid, returns))
    if fit >= GOOD:
        return True
    if fit < DOUBTFUL and not agrees(grid, lidar, ends, fit):
        return False
    bearings = np.sort(np.angle(returns - centre))
    spread = math.tau - np.diff(bearings, append=bearings[0] + math.tau).max()
    is_one_sided = spread < abs(view.increment) * len(view.free) / 2  # It may all be one moved thing.
    if is_one_sided or pierce(grid, lidar, ends, NEAR).mean() < ASTRAY:
        return True
    fits = _fit(grid, centre + SHIFTS[:, None, None] + TURNS[:, None] * (returns - centre))
    return bool(fits.max() < max(fits[TOLERATED].max() + BETTER, GOOD))


def _fit(grid: Grid, returns: np.ndarray) -> np.ndarray:
    """The share that lies on walls, along the last axis of complex `returns`."""
    probes = returns[..., None] + NEAR * np.array([0, 1, -1, 1j, -1j])
    free = is_free(grid.values_at(probes.reshape(-1, 1).view(float))).reshape(probes.shape)
    return np.mean(free.any(axis=-1) & ~free.all(axis=-1), axis=-1)
