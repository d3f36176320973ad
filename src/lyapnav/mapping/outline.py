"""One scan, as the surfaces that it hit and the space that it saw through.

A surfel is a row (x, y, nx, ny, weight): a point on a surface, the normal towards free space, and how far to trust it.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lyapnav.world.geometry import Pose, norm, rotate
from lyapnav.world.jit import kernel
from lyapnav.world.messages import Scan
from lyapnav.world.scan import ScanFilter, View, seen_beyond

X, Y, NX, NY, WEIGHT = range(5)
MAX_BEAMS = 720
FARTHEST = 50.0  # m; hits beyond it are not used
PATCH = 0.1  # m along a surface, to either side, that gives a normal
APART = 0.03  # m between the hits that are matched
FLAT, ROUGH, LONE = 1.0, 0.4, 0.1  # weights
SEEN_PAST = 0.15  # m by which beams must overshoot a surfel to show that it has gone
ASIDE = 0.04  # m to either side of it where they must too, since poses are not exact


class Outline(NamedTuple):
    surfels: np.ndarray  # one per beam, in the body frame; where the beam hit nothing, its end, with weight 0
    view: View  # in the body frame

    def lidar(self, body: Pose) -> tuple[float, float]:
        return body.compose(Pose(self.view.x, self.view.y))[:2]

    def hits(self, most: int = MAX_BEAMS) -> np.ndarray:
        """At most `most` surfels, spread along the surfaces, so that someone beside the lidar counts for little."""
        return _hits(self.surfels, self.view.free * abs(self.view.increment), most)

    def forget_what_left(self, other: "Outline", pose: Pose) -> None:
        """Drop the surfels that `other`, taken at `pose` in our frame, saw through: walkers and opened doors."""
        _forget(self.surfels, other.view, *map(float, pose.inverse()))


def outline_of(scan: Scan, scans: ScanFilter) -> Outline:
    stride = max(1, math.ceil(len(scan.ranges) / MAX_BEAMS))
    ranges = np.array(scan.ranges[::stride], float)
    view = scans.view(replace(scan, ranges=ranges, angle_increment=scan.angle_increment * stride), Pose())
    surfels = _beam_ends(view, ranges)
    _fit_normals(surfels, view.free, abs(view.increment))
    return Outline(surfels, view)


@kernel
def _beam_ends(view: View, ranges: np.ndarray) -> np.ndarray:
    surfels = np.empty((len(ranges), 5))
    for i, length in enumerate(view.free):
        cos, sin = math.cos(view.first + i * view.increment), math.sin(view.first + i * view.increment)
        surfels[i, X], surfels[i, Y] = view.x + length * cos, view.y + length * sin
        surfels[i, NX], surfels[i, NY] = -cos, -sin
        surfels[i, WEIGHT] = LONE if length > 0 and ranges[i] < FARTHEST else 0.0
    return surfels


@kernel
def _fit_normals(surfels: np.ndarray, lengths: np.ndarray, increment: float) -> None:
    """Fit a line through each hit and its neighbours. A hit without neighbours keeps facing the lidar."""
    for i in range(len(surfels)):
        if surfels[i, WEIGHT] == 0:
            continue
        count, sx, sy, sxx, sxy, syy = 1, 0.0, 0.0, 0.0, 0.0, 0.0
        for step in (-1, 1):
            j, reach = i + step, PATCH + 4 * increment * lengths[i]  # Hits on a slanting wall are far apart.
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
def _hits(surfels: np.ndarray, widths: np.ndarray, most: int) -> np.ndarray:
    """Spaced by the beams' widths. Distances between hits would select by their noise, and so twist the scan."""
    beams, found, covered = np.empty(len(surfels), np.int64), 0, 0.0
    for i in range(len(surfels)):
        if surfels[i, WEIGHT] > 0:
            covered += widths[i]
            if covered >= APART:
                beams[found], found, covered = i, found + 1, covered % APART
    hits = np.empty((min(most, found), 5))
    for k in range(len(hits)):
        for column in range(5):
            hits[k, column] = surfels[beams[k * found // len(hits)], column]
    return hits


@kernel
def _forget(surfels: np.ndarray, view: View, x: float, y: float, yaw: float) -> None:
    cos, sin = math.cos(yaw), math.sin(yaw)
    for i in range(len(surfels)):
        dx, dy = rotate(surfels[i, X], surfels[i, Y], cos, sin)
        u, v = x + dx, y + dy
        if surfels[i, WEIGHT] > 0 and seen_beyond(view, u, v) > SEEN_PAST:
            aside = ASIDE / norm(u - view.x, v - view.y)
            du, dv = (view.y - v) * aside, (u - view.x) * aside
            if min(seen_beyond(view, u + du, v + dv), seen_beyond(view, u - du, v - dv)) > SEEN_PAST:
                surfels[i, WEIGHT] = 0.0
