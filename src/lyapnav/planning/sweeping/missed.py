"""What a job left unswept, and why."""

import numpy as np

from lyapnav.planning.sweeping.floor import Floor
from lyapnav.planning.sweeping.plan import SMALLEST, dirty_patches
from lyapnav.planning.sweeping.raster import centres, groups, patches
from lyapnav.world.sweep import Missed

BLOCKED = "something that is not on the map was in the way"
NOT_REACHED = "the job ended before the robot got there"
KEPT_OUT = "it is in a keep-out zone"
TOO_NARROW = "the robot does not fit, or no way there is wide enough"
SLIVERS = "slivers all over the floor, too thin to go back for"
WIDER_THAN_A_RIM = 0.15  # m; the strip along every wall is not listed


def missed(floor: Floor, swept: np.ndarray, barred: np.ndarray) -> tuple[Missed, ...]:
    """`barred` marks the floor under strokes that could not be driven."""
    dirty = floor.sweepable & ~swept
    labels = dirty_patches(floor, dirty)
    found = [_patch(floor, cells, BLOCKED if _touches(barred, cells) else NOT_REACHED) for cells in groups(labels)]
    if (slivers := dirty & (labels == 0)).any():
        found.append(_patch(floor, centres(slivers), SLIVERS))
    rest = floor.wanted & ~floor.sweepable & ~swept
    for mask, why in ((rest & floor.forbidden, KEPT_OUT), (rest & ~floor.forbidden, TOO_NARROW)):
        labels = patches(mask, round(WIDER_THAN_A_RIM / floor.resolution), 2 * SMALLEST / floor.resolution**2)
        found += [_patch(floor, cells, why) for cells in groups(labels)]
    return tuple(sorted(found, key=lambda patch: -patch.area))


def _touches(mask: np.ndarray, cells: np.ndarray) -> bool:
    return bool(mask[tuple(cells.astype(int).T[::-1])].mean() > 0.25)


def _patch(floor: Floor, cells: np.ndarray, why: str) -> Missed:
    """Placed at the cell nearest to its middle, which a ring or an L does not hold."""
    x, y = floor.grid.to_map(cells[[np.hypot(*(cells - cells.mean(axis=0)).T).argmin()]])[0].tolist()
    return Missed(round(x, 2), round(y, 2), round(len(cells) * floor.resolution**2, 3), why)
