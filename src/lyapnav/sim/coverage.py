"""How much floor a run swept, from the true world and the true trace. It shares no geometry with the sweeper."""

import math
from typing import NamedTuple

import edt
import numpy as np
from scipy import ndimage

from lyapnav.sim.scenario import Scenario
from lyapnav.world import clearance
from lyapnav.world.geometry import Pose, arc_lengths
from lyapnav.world.grid import Grid

FINE = 0.0101  # m, the largest cell
STANDOFF = 0.03  # m that the body keeps from solid things
GAP = 0.10  # m by which a gap must be wider than the body


class Coverage(NamedTuple):
    """Sweepable is what the brush covers with the body STANDOFF from everything, reached through such gaps."""

    grid: Grid
    sweepable: np.ndarray  # by cell
    swept: np.ndarray  # by cell, within the sweepable floor
    distance: float  # m driven

    @property
    def area(self) -> float:
        return np.count_nonzero(self.swept) * self.grid.resolution**2

    @property
    def share(self) -> float:
        return np.count_nonzero(self.swept) / max(int(self.sweepable.sum()), 1)


def measure(scenario: Scenario, path: np.ndarray) -> Coverage:
    """`path` holds the (N, 2) true positions, a few centimetres apart at most."""
    grid, reach = clearance.refine(_cropped(scenario.world), FINE), scenario.robot.cleaning_width / 2
    from_centres = _distance_to(_centres(scenario, grid), grid.resolution)
    sweepable = (from_centres[:-1, :-1] + from_centres[1:, 1:] <= 2 * reach) & grid.free
    margins = np.full(grid.cells.shape, 255, np.uint8)
    clearance.stamp(margins, grid.to_cells(path) - 0.5, grid.resolution, reach, 0.0)
    return Coverage(grid, sweepable, sweepable & (margins < clearance.ZERO), float(arc_lengths(path)[-1]))


def _cropped(grid: Grid) -> Grid:
    box = ndimage.find_objects(grid.free.astype(np.int8))[0]
    corner = Pose(box[1].start * grid.resolution, box[0].start * grid.resolution)
    return Grid(grid.cells[box], grid.resolution, grid.origin.compose(corner))


def _distance_to(mask: np.ndarray, resolution: float) -> np.ndarray:
    return edt.edt(~mask) * resolution


def _centres(scenario: Scenario, grid: Grid) -> np.ndarray:
    """The cell corners at which the body may stand."""
    solid = ndimage.maximum_filter(np.pad(~grid.free, 1, constant_values=True), 2)[1:, 1:]
    room = _distance_to(solid, grid.resolution)
    rows, columns = np.ogrid[: room.shape[0], : room.shape[1]]
    for obstacle in scenario.obstacles:
        x, y = grid.to_cells(np.array([[obstacle.x, obstacle.y]]))[0]
        room = np.minimum(room, np.hypot(columns - x, rows - y) * grid.resolution - obstacle.radius)
    room += 1e-4 - scenario.robot.footprint.turning_radius
    # The middle of a gap may lie half a cell from the nearest corner.
    labels, count = ndimage.label(room >= (GAP - grid.resolution) / 2, np.ones((3, 3)))
    if not count:
        return labels > 0
    x, y = grid.to_cells(np.array([scenario.start[:2]]))[0]
    home = labels.flat[np.where(labels > 0, (columns - x) ** 2 + (rows - y) ** 2, np.inf).argmin()]
    into_corners = (GAP / 2 - STANDOFF) * math.sqrt(2) + grid.resolution / 2
    return (room >= STANDOFF) & (_distance_to(labels == home, grid.resolution) <= into_corners)
