"""Obstacle memory: the latest scan, plus what earlier scans showed of places that it cannot see.

What is in view is replaced rather than added to, so noise does not pile up in doorways and walkers leave no trails.
"""

import math

import numpy as np

from lyapnav.world.footprint import Footprint, body_distance
from lyapnav.world.geometry import Pose, norm, rotate
from lyapnav.world.jit import kernel
from lyapnav.world.scan import POINT_SPACING, View, seen_beyond

LIFETIME = 60.0  # s that a point lasts unseen, unless it is within KEPT_WITHIN of the lidar
KEPT_WITHIN = 1.0  # m
SKIN = 0.006  # m around the body that counts as under it
TOLERANCE = 0.025  # m behind a return within which an old point counts as seen again
LONE_FOR = 1.0  # s that a return from a single beam lasts, though later beams miss it
LONE_WITHIN = 2.0  # m


class ObstacleMemory:
    def __init__(self, sight: float, radius: float = math.inf) -> None:
        """Takes in points up to `sight` from the lidar, and forgets those beyond `radius`."""
        self._sight, self._radius = sight, radius
        self.clear()

    def clear(self) -> None:
        self.points = np.empty((0, 2))
        self._stamps = np.empty((0, 2))  # when each was seen, and until when no scan may erase it

    def update(self, view: View, now: float, erase: bool = True) -> None:
        """Without `erase`, the scan only adds."""
        bounds = self._sight, self._radius
        self.points, self._stamps = _merge(self.points, self._stamps, view, float(now), *bounds, erase)

    def add(self, points: np.ndarray, now: float) -> None:
        self.points = np.vstack([self.points, points])
        self._stamps = np.vstack([self._stamps, np.full((len(points), 2), now)])

    def move(self, frame: Pose) -> None:
        """Carry the points over into another frame, from which the present one is seen as `frame`."""
        self.points = frame.apply(self.points)

    def drop_under(self, body: Pose, footprint: Footprint) -> None:
        """Nothing solid is where the robot stands. What brushed past it would stay in the blind zone for ever."""
        clear = _off_body(self.points, float(body.x), float(body.y), float(body.yaw), *footprint)
        self.points, self._stamps = self.points[clear], self._stamps[clear]


@kernel
def _off_body(points: np.ndarray, x: float, y: float, yaw: float, vertices: np.ndarray, radius: float) -> np.ndarray:
    cos, sin, near = math.cos(yaw), math.sin(yaw), 2 * np.abs(vertices).max() + radius + SKIN
    clear = np.ones(len(points), np.bool_)
    for i in range(len(points)):
        ahead, left = rotate(points[i, 0] - x, points[i, 1] - y, cos, -sin)
        clear[i] = max(abs(ahead), abs(left)) > near or body_distance(ahead, left, vertices, radius) > SKIN
    return clear


@kernel
def _merge(
    old: np.ndarray, old_stamps: np.ndarray, view: View, now: float, sight: float, radius: float, erase: bool
) -> tuple[np.ndarray, np.ndarray]:
    size = len(old) + len(view.points)
    points, stamps, count = np.empty((size, 2)), np.empty((size, 2)), 0
    taken = np.full(4 * size + 1, -1)
    for i in range(len(view.points)):
        x, y = view.points[i, 0], view.points[i, 1]
        if norm(x - view.x, y - view.y) <= sight:
            _claim(taken, x, y)
            points[count, 0], points[count, 1] = x, y
            stamps[count, 0], stamps[count, 1] = now, now + LONE_FOR if _is_lone(view, x, y) else now
            count += 1
    for i in range(len(old)):
        x, y = old[i, 0], old[i, 1]
        distance = norm(x - view.x, y - view.y)
        expired = distance > radius or (distance > KEPT_WITHIN and now - old_stamps[i, 0] > LIFETIME)
        # At the edge of the blind zone, noise decides whether a surface gives a return.
        beyond = seen_beyond(view, x, y) if erase and view.blind + TOLERANCE < distance < sight else -math.inf
        in_view = beyond > -TOLERANCE and not now < old_stamps[i, 1]
        if not expired and not in_view and _claim(taken, x, y):
            points[count, 0], points[count, 1] = x, y
            stamps[count, 0], stamps[count, 1] = old_stamps[i, 0], old_stamps[i, 1]
            count += 1
    return points[:count], stamps[:count]


@kernel
def _is_lone(view: View, x: float, y: float) -> bool:
    """Whether the beams on both sides of a near return pass it by. So thin a thing may slip between the next scan's."""
    if norm(x - view.x, y - view.y) > LONE_WITHIN:
        return False
    for side in (-1.5, 1.5):
        dx, dy = rotate(x - view.x, y - view.y, math.cos(side * view.increment), math.sin(side * view.increment))
        if -math.inf < seen_beyond(view, view.x + dx, view.y + dy) < 4 * TOLERANCE:
            return False
    return True


@kernel
def _claim(taken: np.ndarray, x: float, y: float) -> bool:
    """Enter the point's small cell in a hash set. False if a newer point has it."""
    column, row = math.floor(x / POINT_SPACING * 1.5), math.floor(y / POINT_SPACING * 1.5)
    cell = ((column & 0xFFFFF) << 20) | (row & 0xFFFFF)
    slot = (((cell * 2654435761 >> 16) & 0xFFFFFF) * len(taken)) >> 24
    while taken[slot] != -1 and taken[slot] != cell:
        slot = slot + 1 if slot + 1 < len(taken) else 0
    is_new = taken[slot] == -1
    taken[slot] = cell
    return is_new


@kernel
def within(points: np.ndarray, left: float, bottom: float, right: float, top: float) -> np.ndarray:
    """Those of (N, 2) `points` that lie in a box."""
    found, count = np.empty_like(points), 0
    for i in range(len(points)):
        found[count, 0], found[count, 1] = x, y = points[i, 0], points[i, 1]
        count += (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
    return found[:count]
