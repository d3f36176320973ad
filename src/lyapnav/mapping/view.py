"""One scan, as the surfaces that it hit and the space that it saw through.

A surfel is a row (x, y, nx, ny, weight): a point on a surface, the normal towards free space, and how far to trust it.
"""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.world.footprint import body_distance
from lyapnav.world.geometry import Pose, norm, rotate, wrap
from lyapnav.world.jit import kernel
from lyapnav.world.messages import Scan
from lyapnav.world.robot import Robot

X, Y, NX, NY, WEIGHT = range(5)
MAX_BEAMS = 720
NO_RETURN_CLEARS = 3.0  # m; a beam with no return may have met something black or shiny
PATCH = 0.1  # m along a surface, to either side, that gives a normal
APART = 0.04  # m between the hits that are matched
FLAT, ROUGH, LONE = 1.0, 0.4, 0.1  # weights
SEEN_PAST = 0.15  # m by which beams must overshoot a surfel to show that it has gone


class View(NamedTuple):
    surfels: np.ndarray  # one per beam, in the body frame; where the beam hit nothing, its end, with weight 0
    clear: np.ndarray  # m that each beam saw free
    lidar: Pose  # in the body frame, facing along the first beam
    increment: float  # rad

    def hits(self, most: int = MAX_BEAMS) -> np.ndarray:
        """At most `most` surfels, spread along the surfaces, so that someone beside the lidar counts for little."""
        return _hits(self.surfels, most)

    def forget_what_left(self, other: "View", pose: Pose) -> None:
        """Drop the surfels that `other`, taken at `pose` in our frame, saw through: walkers and opened doors."""
        x, y, yaw = pose.compose(other.lidar).inverse()
        _forget(self.surfels, other.clear, other.increment, x, y, yaw)


def view_of(scan: Scan, robot: Robot) -> View:
    stride = max(1, math.ceil(len(scan.ranges) / MAX_BEAMS))
    ranges, increment = np.array(scan.ranges[::stride], float), float(scan.angle_increment * stride)
    lidar = scan.mount.compose(Pose(yaw=scan.angle_min))
    low, high = max(scan.range_min, robot.lidar.range_min, 0.01), min(scan.range_max, robot.lidar.range_max)
    surfels, clear = _beam_ends(ranges, *lidar, increment, float(low), float(high), *robot.footprint)
    _fit_normals(surfels, clear, abs(increment))
    return View(surfels, clear, lidar, increment)


@kernel
def _beam_ends(
    ranges: np.ndarray,
    x: float,
    y: float,
    yaw: float,
    increment: float,
    low: float,
    high: float,
    vertices: np.ndarray,
    radius: float,
) -> tuple[np.ndarray, np.ndarray]:
    surfels, clear = np.zeros((len(ranges), 5)), np.zeros(len(ranges))
    body = np.abs(vertices).max() * 2 + radius + norm(x, y)
    for i, length in enumerate(ranges):
        cos, sin = math.cos(yaw + i * increment), math.sin(yaw + i * increment)
        if low <= length <= high:
            if length > body or body_distance(x + length * cos, y + length * sin, vertices, radius) > 0:
                clear[i], surfels[i, WEIGHT] = length, LONE
        elif length == math.inf:
            clear[i] = min(NO_RETURN_CLEARS, 0.9 * high)
        surfels[i, X], surfels[i, Y] = x + clear[i] * cos, y + clear[i] * sin
        surfels[i, NX], surfels[i, NY] = -cos, -sin
    return surfels, clear


@kernel
def _fit_normals(surfels: np.ndarray, clear: np.ndarray, increment: float) -> None:
    """Fit a line through each hit and its neighbours. A hit without neighbours keeps facing the lidar."""
    for i in range(len(surfels)):
        if surfels[i, WEIGHT] == 0:
            continue
        count, sx, sy, sxx, sxy, syy = 1, 0.0, 0.0, 0.0, 0.0, 0.0
        for step in (-1, 1):
            j, reach = i + step, PATCH + 4 * increment * clear[i]  # Hits on a slanting wall are far apart.
            while 0 <= j < len(surfels) and abs(j - i) <= 12:
                if surfels[j, WEIGHT] > 0:
                    dx, dy = surfels[j, X] - surfels[i, X], surfels[j, Y] - surfels[i, Y]
                    if dx * dx + dy * dy > reach * reach:
                        break
                    count, sx, sy = count + 1, sx + dx, sy + dy
                    sxx, sxy, syy = sxx + dx * dx, sxy + dx * dy, syy + dy * dy
                j, reach = j + step, PATCH
        sxx, sxy, syy = sxx - sx * sx / count, sxy - sx * sy / count, syy - sy * sy / count
        across = (sxx + syy - norm(sxx - syy, 2 * sxy)) / 2  # the smaller eigenvalue
        nx, ny = (sxy, across - sxx) if sxx > syy else (across - syy, sxy)
        facing = nx * surfels[i, NX] + ny * surfels[i, NY]
        if count > 1 and facing != 0:
            scale = math.copysign(1 / norm(nx, ny), facing)
            surfels[i, NX], surfels[i, NY] = nx * scale, ny * scale
            surfels[i, WEIGHT] = FLAT if count > 2 and across < count * 0.015**2 else ROUGH


@kernel
def _hits(surfels: np.ndarray, most: int) -> np.ndarray:
    beams, found, last = np.empty(len(surfels), np.int64), 0, -1
    for i in range(len(surfels)):
        if surfels[i, WEIGHT] > 0:
            dx, dy = surfels[i, X] - surfels[last, X], surfels[i, Y] - surfels[last, Y]
            if found == 0 or dx * dx + dy * dy >= APART**2:
                beams[found], found, last = i, found + 1, i
    hits = np.empty((min(most, found), 5))
    for k in range(len(hits)):
        for column in range(5):
            hits[k, column] = surfels[beams[k * found // len(hits)], column]
    return hits


@kernel
def _forget(surfels: np.ndarray, clear: np.ndarray, increment: float, x: float, y: float, yaw: float) -> None:
    cos, sin, middle = math.cos(yaw), math.sin(yaw), (len(clear) - 1) / 2
    for i in range(len(surfels)):
        dx, dy = rotate(surfels[i, X], surfels[i, Y], cos, sin)
        distance = norm(x + dx, y + dy)
        beam = middle + wrap(math.atan2(y + dy, x + dx) - middle * increment) / increment
        spread = 1.5 + 0.04 / (distance * abs(increment))  # beams, enough to cover the error of the poses
        if spread <= beam < len(clear) - 1 - spread:
            passed = clear[int(beam - spread) : int(beam + spread) + 2].min()
            if passed > distance + SEEN_PAST:
                surfels[i, WEIGHT] = 0.0
