"""Whether a scan speaks against the pose at which it was placed on a map."""

import numpy as np

from lyapnav.world.grid import SOLID_FROM, Grid

THROUGH = 0.4  # m that a beam goes on past a wall of the map before it counts against the pose
FARTHEST = 8.0  # m of a beam that are followed


def agrees(grid: Grid, lidar: np.ndarray, ends: np.ndarray, fit: float) -> bool:
    """`fit` is the share of the (N, 2) returns that lie on the map's walls.

    Furniture and people stop beams short, which is no fault of the pose. Beams that pass through walls are.
    """
    if not len(ends):
        return True
    lengths = np.hypot(*(ends - lidar).T)
    along = np.arange(0.0, min(lengths.max(), FARTHEST), grid.resolution)
    beams = (ends - lidar) / lengths[:, None]
    samples = lidar + along[:, None, None] * beams
    walls = (grid.values_at(samples.reshape(-1, 2)) >= SOLID_FROM).reshape(len(along), -1)
    through = (walls & (along[:, None] < lengths - THROUGH)).any(axis=0)
    # A beam that ends in something solid may only show that it is smaller than it was drawn.
    shrunk = grid.values_at(ends + grid.resolution * beams) >= SOLID_FROM
    against = np.mean(through * np.where(shrunk, 1 / 3, 1.0))
    on_floor = 0 <= grid.values_at(lidar[None])[0] < SOLID_FROM
    return bool(against <= 0.3 * fit + 0.05 and (on_floor or fit > 0.2))
