"""Finding passages where things come and go, and telling from a scan whether one is taken."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from lyapnav.world.geometry import as_points, norm
from lyapnav.world.grid import SOLID_FROM, Grid
from lyapnav.world.jit import kernel
from lyapnav.world.scan import View, seen_beyond

SPOT = 0.2  # m, the radius of the floor that is watched
PAD = 0.08  # m more that must have been free, so that pose error never brings a wall into it
SIGHT = 6.0  # m
NARROW = 1.75  # robot widths beside a spot within which a passage has its walls, or a crossing its corners
PERIOD = 1.0  # s between searches
AGES = (2, 8)  # periods back to the scans compared with: for what walks, and for what creeps
HIDDEN, FREE, TAKEN = range(3)


class Site(NamedTuple):
    """Points are x + iy in the map frame."""

    spot: complex  # what is watched
    centre: complex  # midway between the walls
    radius: float  # m from there to either


class Spotter:
    def __init__(self, robot_width: float) -> None:
        steps = np.arange(SPOT, SPOT + NARROW * robot_width, 0.025)
        self._rays = np.outer(np.exp(1j * np.linspace(0, math.tau, 16, endpoint=False)), steps)
        self._past: deque[View] = deque(maxlen=max(AGES))
        self._searched = -math.inf

    def forget(self) -> None:
        self._past.clear()

    def spots(self, view: View, now: float) -> list[complex]:
        """Floor that was wholly free a moment ago and is taken now, or the other way round."""
        if 0 <= now - self._searched < PERIOD:
            return []
        earlier = [self._past[-age] for age in AGES if age <= len(self._past)]
        self._searched = now
        self._past.append(view)
        changes = [_changes(*pair) for old in earlier for pair in ((view, old), (old, view))]
        return [complex(x, y) for points in changes for x, y in points.tolist()]

    def site(self, spot: complex, grid: Grid) -> Site | None:
        """The passage round a spot, if the map has something solid close by on two opposite sides."""
        probes = spot + self._rays
        walls = (grid.values_at(probes.reshape(-1, 1).view(float)) >= SOLID_FROM).reshape(probes.shape)
        ends = probes[np.arange(len(probes)), walls.argmax(axis=1)].reshape(2, -1)  # Opposite rays share a column.
        widths = np.where(walls.any(axis=1).reshape(2, -1).all(axis=0), np.abs(ends[0] - ends[1]), math.inf)
        if widths.min() == math.inf:
            return None
        return Site(spot, complex(ends[:, widths.argmin()].mean()), float(widths.min()) / 2)


@kernel
def look(view: View, x: float, y: float) -> int:
    """What a scan shows of the spot at (x, y): HIDDEN, FREE or TAKEN."""
    if norm(x - view.x, y - view.y) > SIGHT:
        return HIDDEN
    for i in range(len(view.points)):
        if norm(view.points[i, 0] - x, view.points[i, 1] - y) < SPOT:
            return TAKEN
    return FREE if seen_beyond(view, x, y) > SPOT else HIDDEN


@kernel
def _changes(taken: View, free: View) -> np.ndarray:
    """(N, 2) spots just behind the returns of one scan, which the other saw wholly free."""
    spots = [0j][:0]
    for i in range(len(taken.points)):
        lidar, point = complex(taken.x, taken.y), complex(taken.points[i, 0], taken.points[i, 1])
        distance = norm(point.real - lidar.real, point.imag - lidar.imag)
        spot = point + (point - lidar) * (SPOT / 2 / distance)
        if distance < SIGHT and (len(spots) == 0 or abs(spot - spots[-1]) > SPOT) and _is_free(free, spot):
            spots.append(spot)
    return as_points(spots)


@kernel
def _is_free(view: View, spot: complex) -> bool:
    if not seen_beyond(view, spot.real, spot.imag) > SPOT + PAD:
        return False
    for angle in np.linspace(0, math.tau, 25)[1:]:
        rim = spot + (SPOT + PAD) * np.exp(1j * angle)
        if not seen_beyond(view, rim.real, rim.imag) > 0:
            return False
    return look(view, spot.real, spot.imag) == FREE
