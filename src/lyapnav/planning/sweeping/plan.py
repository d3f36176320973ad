"""One round of sweeping: from what is still dirty to strokes in driving order."""

import numpy as np
from scipy import ndimage

from lyapnav.planning.sweeping.edges import edge_strokes
from lyapnav.planning.sweeping.floor import Floor
from lyapnav.planning.sweeping.lanes import lane_strokes
from lyapnav.planning.sweeping.raster import patches
from lyapnav.planning.sweeping.tour import order
from lyapnav.world.geometry import Pose

NARROWEST = 0.06  # m; thinner slivers are not worth going back for
SMALLEST = 0.04  # m^2; nor are smaller patches


def dirty_patches(floor: Floor, dirty: np.ndarray) -> np.ndarray:
    """Labels for the parts of a mask that are worth a visit."""
    return patches(dirty, round(NARROWEST / floor.resolution), SMALLEST / floor.resolution**2)


def plan_round(floor: Floor, swept: np.ndarray, start: Pose, charger: Pose) -> list[np.ndarray]:
    """(N, 2) strokes in the map frame; none if nothing is left that is worth the drive."""
    dirty = floor.sweepable & ~swept
    dirty &= ndimage.maximum_filter(dirty_patches(floor, dirty) > 0, 3)
    edges = edge_strokes(floor, dirty)
    strokes = edges + lane_strokes(floor, dirty & floor.inner & ~floor.under(edges))
    if not strokes:
        return []
    ends = floor.grid.to_cells(np.array([start[:2], charger[:2]]))
    return [floor.grid.to_map(stroke) for stroke in order(floor, strokes, ends[0], ends[1])]
