"""What refinement steers around: the map, minus cells repeatedly seen free, plus sensed points and keep-outs."""

import math

import numpy as np

from lyapnav.refinement.tracking import Tracker, apart_from
from lyapnav.world import clearance
from lyapnav.world.footprint import Footprint
from lyapnav.world.geometry import Pose, as_points, box_around, norm, rotate
from lyapnav.world.grid import Grid
from lyapnav.world.jit import kernel
from lyapnav.world.memory import ObstacleMemory, within
from lyapnav.world.messages import SIGHTING
from lyapnav.world.scan import View, seen_beyond
from lyapnav.world.zones import KeepOut

SIGHT = 6.0  # m within which returns are remembered
VOTES = 3  # scans that must see through a map cell to free it
SEEN_THROUGH = 0.05  # m by which beams must reach past the cell's centre


class Surroundings:
    def __init__(self, footprint: Footprint, explore: bool) -> None:
        self._footprint, self._explore = footprint, explore
        self._grid: Grid | None = None
        self.keep_out = KeepOut()
        self.felt = np.empty((0, 2))  # what the robot has run into or stalled at, which the lidar does not show
        self.forget()

    def set_map(self, grid: Grid) -> None:
        self._grid = clearance.refine(grid)
        self._restore_map(self._grid)

    def forget(self) -> None:
        self._memory, self._tracker = ObstacleMemory(SIGHT), Tracker()
        self._still = self._memory.points
        self.movers = np.empty((0, 5))  # see Tracker.update
        if self._grid:
            self._restore_map(self._grid)

    def _restore_map(self, grid: Grid) -> None:
        self._solid = clearance.solid_cells(grid, self._explore)
        self._votes = np.zeros(self._solid.shape, np.uint8)
        self._freed = np.empty((0, 2))

    def observe(self, view: View, body: Pose, now: float, smear: float = 0.0) -> None:
        self._memory.drop_under(body, self._footprint)
        self._memory.update(view, now)
        self.movers = self._tracker.update(view, now, smear)
        self._still = apart_from(self._memory.points, self.movers) if len(self.movers) else self._memory.points
        if self._grid:
            origin = (float(self._grid.origin.x), float(self._grid.origin.y), float(self._grid.origin.yaw))
            freed = _vote(self._solid, self._votes, origin, self._grid.resolution, view)
            if len(freed):
                self._freed = np.vstack([self._freed, freed])

    def near(self, path: np.ndarray, reach: float) -> np.ndarray:
        """(N, 2) obstacle points, including all within `reach` of the (N, 2) `path`."""
        known = [self._still, self.felt, *([] if self.keep_out.traps(*path[0]) else [self.keep_out.edge])]
        sensed = within(np.concatenate(known), *box_around(path, reach))
        if self._grid is None:
            return sensed
        edges = clearance.edges(self._solid, *box_around(self._grid.to_cells(path), reach / self._grid.resolution))
        return np.concatenate([sensed, self._grid.to_map(edges)])

    def sightings(self) -> np.ndarray:
        """All that the planner's map lacks."""
        solid = self._still
        points = np.vstack([solid, self._grid.to_map(self._freed)]) if self._grid else solid
        sightings = np.zeros(len(points), SIGHTING)
        sightings["x"], sightings["y"] = points.T
        sightings["solid"][: len(solid)] = True
        return sightings


@kernel
def _vote(
    solid: np.ndarray, votes: np.ndarray, origin: tuple[float, float, float], resolution: float, view: View
) -> np.ndarray:
    """Free the solid cells that enough scans in a row saw through, and return their centres in cells."""
    cos, sin = math.cos(origin[2]), math.sin(origin[2])
    x, y = rotate((view.x - origin[0]) / resolution, (view.y - origin[1]) / resolution, cos, -sin)
    reach = min(0.8 / abs(view.increment), 3.0 / resolution)  # Farther away, a cell could hide between two beams.
    freed = []
    for row in range(max(int(y - reach), 1), min(int(y + reach), solid.shape[0] - 1)):
        for column in range(max(int(x - reach), 1), min(int(x + reach), solid.shape[1] - 1)):
            if not solid[row, column] or _is_buried(solid, votes, row, column):
                continue
            if norm(column + 0.5 - x, row + 0.5 - y) < reach:
                dx, dy = rotate((column + 0.5) * resolution, (row + 0.5) * resolution, cos, sin)
                through = seen_beyond(view, origin[0] + dx, origin[1] + dy) > SEEN_THROUGH
                votes[row, column] = votes[row, column] + 1 if through else 0
                if votes[row, column] >= VOTES:
                    solid[row, column] = False
                    freed.append(complex(column + 0.5, row + 0.5))
    return as_points(freed)


@kernel
def _is_buried(solid: np.ndarray, votes: np.ndarray, row: int, column: int) -> bool:
    """Whether a beam would have to cross another cell that it has never been seen to cross."""
    for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        if not solid[row + dy, column + dx] or votes[row + dy, column + dx]:
            return False
    return True
