"""Whether scans speak against the pose at which they were placed on a map."""

import math

import numpy as np

from lyapnav.world.grid import SOLID_FROM, Grid, is_free

THROUGH = 0.4  # m that a beam goes on past a wall of the map before it counts against the pose
FARTHEST = 8.0  # m of a beam that are followed
PERIOD = 0.5  # s between checks
LASTING = 4  # failed checks in a row


class Checks:
    """When the pose is next to be checked, and how the last checks went."""

    def __init__(self) -> None:
        self._checked = -math.inf
        self.failures = 0  # in a row

    @property
    def is_lost(self) -> bool:
        return self.failures >= LASTING

    def is_due(self, now: float) -> bool:
        return not 0 <= now - self._checked < PERIOD - 1e-6

    def note(self, is_sound: bool, now: float) -> None:
        self._checked, self.failures = now, 0 if is_sound else self.failures + 1


def agrees(grid: Grid, lidar: np.ndarray, ends: np.ndarray, fit: float) -> bool:
    """`fit` is the share of the (N, 2) returns that lie on the map's walls.

    Furniture and people stop beams short, which is no fault of the pose. Beams that pass through walls are.
    """
    if not len(ends):
        return True
    beams = (ends - lidar) / np.hypot(*(ends - lidar).T)[:, None]
    # A beam that ends in something solid may only show that it is smaller than it was drawn.
    shrunk = grid.values_at(ends + grid.resolution * beams) >= SOLID_FROM
    against = np.mean(pierce(grid, lidar, ends, THROUGH) * np.where(shrunk, 1 / 3, 1.0))
    return bool(against <= 0.3 * fit + 0.05 and (is_free(grid.values_at(lidar[None]))[0] or fit > 0.2))


def pierce(grid: Grid, lidar: np.ndarray, ends: np.ndarray, depth: float) -> np.ndarray:
    """Which beams go on for more than `depth` past a wall of the map."""
    lengths = np.hypot(*(ends - lidar).T)
    along = np.arange(0.0, min(lengths.max(), FARTHEST), grid.resolution)
    samples = lidar + along[:, None, None] * (ends - lidar) / lengths[:, None]
    walls = (grid.values_at(samples.reshape(-1, 2)) >= SOLID_FROM).reshape(len(along), -1)
    return np.asarray((walls & (along[:, None] < lengths - depth)).any(axis=0))
