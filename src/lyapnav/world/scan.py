"""From a driver's raw ranges to what they show: obstacle points, and how far each beam saw free space."""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.world.footprint import body_distance
from lyapnav.world.geometry import Pose, clamp, norm
from lyapnav.world.jit import kernel
from lyapnav.world.messages import Scan
from lyapnav.world.robot import Robot

POINT_SPACING = 0.025  # m of surface that is averaged into one point
SURFACE_STEP = 0.04  # m; returns farther apart in range are from different surfaces
CORNER = 0.007  # m that averaging takes off a right-angled corner
CORNER_IF_ROUND = 0.003  # m of that which matter to a round body: it meets the points beside the tip too
FLAT, SHARP = 0.015, 0.04  # m that a noisy wall, and such a corner, stand out from two spacings to either side
FLANK = 0.06  # m farther off at which what is beside a point counts as background
NO_RETURN_REACH = 5.0  # m; +inf may also mean black or shiny, so it clears no farther than this
RIM = 0.04  # m; returns this near to the body's edge could be the robot itself or a wall


class View(NamedTuple):
    """One scan, placed in a fixed frame."""

    x: float  # the lidar's position
    y: float
    first: float  # rad, beam 0's direction
    increment: float  # rad
    blind: float  # m
    free: np.ndarray  # m that each beam saw free; 0 if it tells nothing
    points: np.ndarray  # (N, 2) obstacle points


class ScanFilter:
    """Drops invalid returns and self-hits, and averages away range noise."""

    def __init__(self, robot: Robot, spacing: float = POINT_SPACING) -> None:
        """Points that lie closer than POINT_SPACING are each still the mean of that much surface."""
        self._robot, self._spacing = robot, spacing
        self._corner = CORNER_IF_ROUND if robot.footprint.is_round else CORNER
        self._rim = np.full(720, np.nan)  # by bearing, the running mean of returns' distance from the body

    def view(self, scan: Scan, body: Pose) -> View:
        """`body` is the robot's pose when the scan was taken."""
        x, y, yaw = map(float, body.compose(scan.mount))
        first, increment = float(scan.angle_min), float(scan.angle_increment)
        mount = (float(scan.mount.x), float(scan.mount.y), scan.mount.yaw + first)
        limits = (max(float(scan.range_min), 1e-3), float(scan.range_max))
        ranges = np.ascontiguousarray(scan.ranges, float)
        if not (1e-6 < abs(increment) < math.pi and abs(first + x + y + yaw) < math.inf and limits[0] < limits[1]):
            return View(float(body.x), float(body.y), 0.0, 1.0, 0.0, np.zeros(1), np.empty((0, 2)))  # It shows nothing.
        free, hits = _classify(ranges, limits, mount, increment, *self._robot.footprint, self._rim)
        blind = max(limits[0], self._robot.lidar.range_min)
        points = _average(free, hits, x, y, yaw + first, increment, self._spacing, self._corner)
        return View(x, y, yaw + first, increment, blind, free, points)


@kernel
def _classify(
    ranges: np.ndarray,
    limits: tuple[float, float],
    mount: tuple[float, float, float],
    increment: float,
    vertices: np.ndarray,
    radius: float,
    rim: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    free, hits = np.zeros(len(ranges)), np.zeros(len(ranges), np.bool_)
    near = np.abs(vertices).max() * math.sqrt(2) + radius + norm(mount[0], mount[1]) + RIM
    for i, distance in enumerate(ranges):
        if distance == math.inf or distance == limits[1]:  # Some drivers write range_max for no return.
            free[i] = min(limits[1], NO_RETURN_REACH)
        elif limits[0] <= distance <= limits[1]:
            angle, outside = mount[2] + i * increment, math.inf
            if distance < near:
                smooth = _smoothed(ranges, i, 2)
                x, y = mount[0] + smooth * math.cos(angle), mount[1] + smooth * math.sin(angle)
                outside = body_distance(x, y, vertices, radius)
            if not _is_self_hit(outside, rim, math.floor(angle / math.tau * len(rim)) % len(rim)):
                free[i], hits[i] = distance, True
    return free, hits


@kernel
def _smoothed(ranges: np.ndarray, i: int, beams: int) -> float:
    """The mean of a range and those within `beams` of it that are from the same surface."""
    total, count = 0.0, 0
    for k in range(max(i - beams, 0), min(i + beams + 1, len(ranges))):
        if abs(ranges[k] - ranges[i]) < SURFACE_STEP:
            total, count = total + ranges[k], count + 1
    return total / count


@kernel
def _sharpness(free: np.ndarray, i: int, aside: int, increment: float, distance: float) -> float:
    """From 0 on a wall to 1 at a corner: how far a return stands out from the beams `aside` of it."""
    one, other = _smoothed(free, (i - aside) % len(free), 1), _smoothed(free, (i + aside) % len(free), 1)
    if one == 0 or other == 0:
        return 0.0
    one, other = min(one, distance + FLANK), min(other, distance + FLANK)
    chord = 2 * math.cos(aside * increment) / (1 / one + 1 / other)
    return clamp((chord - distance - FLAT) / (SHARP - FLAT), 0.0, 1.0)


@kernel
def _is_self_hit(outside: float, rim: np.ndarray, sector: int) -> bool:
    """Noise puts single returns from a close wall inside the body. Only the robot itself stays there."""
    if abs(outside) > RIM:
        rim[sector] = math.nan
        return outside < 0
    rim[sector] = outside if math.isnan(rim[sector]) else 0.8 * rim[sector] + 0.2 * outside
    return rim[sector] < 0


@kernel
def _average(
    free: np.ndarray,
    hits: np.ndarray,
    x: float,
    y: float,
    first: float,
    increment: float,
    spacing: float,
    corner: float,
) -> np.ndarray:
    """One point for each short run of returns from one surface. A lone return is a point too."""
    points, count, start = np.empty((len(free), 2)), 0, 0
    while start < len(free):
        end, total = start + 1, free[start]
        if hits[start]:
            apart = total * abs(increment)
            beams, last = int(POINT_SPACING / apart + 0.5), min(start + int(spacing / apart + 0.5), len(free))
            while end < last and hits[end] and abs(free[end] - total / (end - start)) < SURFACE_STEP:
                total, end = total + free[end], end + 1
            angle, distance = first + increment * (start + end - 1) / 2, total / (end - start)
            if 2 * (end - start) < beams:  # So short a run is nearly as noisy as one return.
                distance = _smoothed(free, (start + end - 1) // 2, beams // 2)
                distance -= corner * _sharpness(free, (start + end - 1) // 2, 2 * beams, increment, distance)
            points[count, 0], points[count, 1] = x + distance * math.cos(angle), y + distance * math.sin(angle)
            count += 1
        start = end
    return points[:count]


@kernel
def seen_beyond(view: View, x: float, y: float) -> float:
    """By how much both beams beside a point reach past it: about 0 on a surface, negative if hidden or not seen."""
    return seen_along(view, math.atan2(y - view.y, x - view.x), norm(x - view.x, y - view.y))


@kernel
def seen_along(view: View, bearing: float, distance: float) -> float:
    """`seen_beyond`, for a point given by its bearing and distance from the lidar."""
    count = len(view.free)
    if distance < view.blind or count == 0:
        return -math.inf
    turn = math.tau / abs(view.increment)  # beams in a full circle
    index = (bearing - view.first) / view.increment
    index -= turn * np.floor(index / turn)
    if not index < count - 1 and not turn - count < 1.5:
        return -math.inf
    before = min(int(index), count - 1)
    one, other = view.free[before], view.free[before + 1 if before + 1 < count else 0]
    if one == 0 or other == 0:  # A single dropout should not hide what its neighbour shows.
        return max(one, other) - distance if max(one, other) > 0 else -math.inf
    return min(one, other) - distance
