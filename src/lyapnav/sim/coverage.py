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
    sweepable = _within(reach, _centres(scenario, grid), grid.resolution) & grid.free
    margins = np.full(grid.cells.shape, 255, np.uint8)
    clearance.stamp(margins, grid.to_cells(path) - 0.5, grid.resolution, reach, 0.0)
    return Coverage(grid, sweepable, sweepable & (margins < clearance.ZERO), float(arc_lengths(path)[-1]))


def _cropped(grid: Grid) -> Grid:
    box = ndimage.find_objects(grid.free.astype(np.int8))[0]
    corner = Pose(box[1].start * grid.resolution, box[0].start * grid.resolution)
    return Grid(grid.cells[box], grid.resolution, grid.origin.compose(corner))


def _distance_to(mask: np.ndarray, resolution: float) -> np.ndarray:
    distances = edt.edt(~mask)
    distances *= resolution  # In place: a large floor has tens of millions of cells.
    return distances


def _within(reach: float, corners: np.ndarray, resolution: float) -> np.ndarray:
    """The cells whose centres are within `reach` of a mask of corners."""
    distances = _distance_to(corners, resolution)
    return distances[:-1, :-1] + distances[1:, 1:] <= 2 * reach


def _centres(scenario: Scenario, grid: Grid) -> np.ndarray:
    """The cell corners at which the body may stand."""
    # The middle of a gap may lie half a cell from the nearest corner.
    passable, clear = _has_room(scenario, grid, (GAP - grid.resolution) / 2, STANDOFF)
    if not passable.any():
        return passable
    reached = _nearest_part(passable, *grid.to_cells(np.array([scenario.start[:2]]))[0])
    into_corners = (GAP / 2 - STANDOFF) * math.sqrt(2) + grid.resolution / 2
    return clear & (_distance_to(reached, grid.resolution) <= into_corners)


def _has_room(scenario: Scenario, grid: Grid, *margins: float) -> list[np.ndarray]:
    """For each margin, the corners at which the body is that far from everything."""
    solid = ndimage.maximum_filter(np.pad(~grid.free, 1, constant_values=True), 2)[1:, 1:]
    room, radius = _distance_to(solid, grid.resolution), scenario.robot.footprint.turning_radius
    for obstacle in scenario.obstacles:
        x, y = grid.to_cells(np.array([[obstacle.x, obstacle.y]]))[0]
        reach = (obstacle.radius + radius + max(margins)) / grid.resolution + 1
        rows, columns = (_around(middle, reach, size) for middle, size in zip((y, x), room.shape, strict=True))
        box, distances = np.ix_(rows, columns), np.hypot(columns - x, rows[:, None] - y) * grid.resolution
        room[box] = np.minimum(room[box], distances - obstacle.radius)
    room += 1e-4 - radius
    return [room >= margin for margin in margins]


def _around(middle: float, reach: float, size: int) -> np.ndarray:
    return np.flatnonzero(np.abs(np.arange(size) - middle) <= reach)


def _nearest_part(mask: np.ndarray, x: float, y: float) -> np.ndarray:
    """The connected part of a mask that is nearest to column x and row y."""
    across = (np.arange(mask.shape[1]) - x) ** 2
    row = np.argmin([across[line].min(initial=np.inf) + (row - y) ** 2 for row, line in enumerate(mask)])
    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    return labels == labels[row, np.where(mask[row], across, np.inf).argmin()]
