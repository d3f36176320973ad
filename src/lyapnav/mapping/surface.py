"""Surfels to match scans against, and the point-to-line matcher."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lyapnav.mapping.outline import NX, NY, WEIGHT, X, Y
from lyapnav.world.geometry import Pose, norm, rotate
from lyapnav.world.jit import kernel

REACH = 0.25  # m within which a hit looks for its surfel; also the side of a bucket
NOISE = 0.03  # m, between a hit and its surface
FITS = 0.08  # m within which a hit counts as explained
SUBSTANTIAL = 30  # Fewer explained hits than this may all be on one walker, and are trusted less.
MERGE = 0.05  # m, the side of the squares in which surfels of several scans are averaged
FEATURELESS = 0.01  # A direction that holds less than this share of the position's information is left to odometry.


class Spread(NamedTuple):
    """Standard deviations of a guessed pose."""

    position: float
    yaw: float


class Match(NamedTuple):
    pose: Pose
    fit: float  # the share of hits that the surface explains, counting close ones more
    information: np.ndarray  # 3 x 3, of (x, y, yaw) along the surface's axes, the guess's included
    firm: bool  # the scan alone fixes the position in both directions


class Surface:
    """Surfels, sorted into square buckets row by row, with a margin of empty buckets."""

    def __init__(self, surfels: np.ndarray) -> None:
        self.surfels, self._starts, self._layout = _sort(surfels)

    @classmethod
    def merged(cls, parts: Iterable[tuple[np.ndarray, Pose]]) -> "Surface":
        """From the surfels of several scans, each with its pose."""
        surfels = np.concatenate([placed(surfels, pose) for surfels, pose in parts])
        surfels = surfels[surfels[:, WEIGHT] > 0]
        squares = np.floor(surfels[:, X] / MERGE) * 2**24 + np.floor(surfels[:, Y] / MERGE)
        return cls(_average(surfels, squares, np.argsort(squares, kind="stable")))

    def refine(self, hits: np.ndarray, guess: Pose, spread: Spread) -> Match:
        """The likeliest pose near `guess`."""
        prior = np.array([spread.position, spread.position, spread.yaw]) ** -2
        start = np.array(guess, float)
        pose, fit, information, firm = _refine(self.surfels, self._starts, self._layout, hits, start, prior)
        return Match(Pose(*pose.tolist()), fit, information, firm)


def placed(surfels: np.ndarray, pose: Pose) -> np.ndarray:
    """Surfels moved from the frame of `pose` into its parent."""
    return _place(surfels, float(pose.x), float(pose.y), float(pose.yaw))


@kernel
def _place(surfels: np.ndarray, x: float, y: float, yaw: float) -> np.ndarray:
    moved, cos, sin = surfels.copy(), math.cos(yaw), math.sin(yaw)
    for i in range(len(surfels)):
        dx, dy = rotate(surfels[i, X], surfels[i, Y], cos, sin)
        moved[i, X], moved[i, Y] = x + dx, y + dy
        moved[i, NX], moved[i, NY] = rotate(surfels[i, NX], surfels[i, NY], cos, sin)
    return moved


@kernel
def _average(surfels: np.ndarray, squares: np.ndarray, order: np.ndarray) -> np.ndarray:
    """One surfel for those that share a square and face the same way, so that a thin wall keeps both its sides."""
    sums, count, square, first = np.zeros_like(surfels), 0, math.nan, 0
    for i in order:
        if squares[i] != square:
            square, first = squares[i], count
        k = first
        while k < count and sums[k, NX] * surfels[i, NX] + sums[k, NY] * surfels[i, NY] < 0.3 * sums[k, WEIGHT]:
            k += 1
        count = max(count, k + 1)
        for column in range(WEIGHT):
            sums[k, column] += surfels[i, WEIGHT] * surfels[i, column]
        sums[k, WEIGHT] += surfels[i, WEIGHT]
    for k in range(count):
        weight, length = sums[k, WEIGHT], norm(sums[k, NX], sums[k, NY])
        sums[k, X], sums[k, Y], sums[k, WEIGHT] = sums[k, X] / weight, sums[k, Y] / weight, min(weight, 1.0)
        sums[k, NX], sums[k, NY] = sums[k, NX] / length, sums[k, NY] / length
    return sums[:count]


@kernel
def _sort(surfels: np.ndarray) -> tuple[np.ndarray, np.ndarray, tuple[int, int, int, int]]:
    """The surfels in order, where each bucket starts, and the buckets' first column, first row, width and height."""
    if len(surfels) == 0:
        return surfels, np.zeros(1, np.int32), (0, 0, 0, 0)
    columns, rows = np.floor(surfels[:, X] / REACH).astype(np.int64), np.floor(surfels[:, Y] / REACH).astype(np.int64)
    left, bottom = columns.min() - 2, rows.min() - 2
    width, height = columns.max() + 3 - left, rows.max() + 3 - bottom
    buckets = (rows - bottom) * width + columns - left
    starts, ordered = np.zeros(width * height + 1, np.int32), np.empty_like(surfels)
    for bucket in buckets:
        starts[bucket] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for i, bucket in enumerate(buckets):
        starts[bucket] -= 1
        for column in range(5):
            ordered[starts[bucket], column] = surfels[i, column]
    return ordered, starts, (left, bottom, width, height)


@kernel
def _nearest(
    surfels: np.ndarray, starts: np.ndarray, layout: tuple[int, int, int, int], x: float, y: float, nx: float, ny: float
) -> int:
    """The nearest surfel within REACH that faces roughly along (nx, ny), or -1."""
    left, bottom, width, height = layout
    column, row = math.floor(x / REACH) - left, math.floor(y / REACH) - bottom
    best, least = -1, REACH * REACH
    if 0 < column < width - 1 and 0 < row < height - 1:
        for middle in ((row - 1) * width + column, row * width + column, (row + 1) * width + column):
            for k in range(np.uint64(starts[middle - 1]), np.uint64(starts[middle + 2])):  # Unsigned is faster.
                square = (surfels[k, X] - x) ** 2 + (surfels[k, Y] - y) ** 2
                if square < least and surfels[k, NX] * nx + surfels[k, NY] * ny > 0.2:
                    best, least = int(np.int64(k)), square
    return best


@kernel
def _linearise(
    surfels: np.ndarray, starts: np.ndarray, layout: tuple[int, int, int, int], hits: np.ndarray, pose: np.ndarray
) -> tuple[np.ndarray, float]:
    """The normal equations [H | g] at `pose`, under a Cauchy loss, and the fit."""
    system, fit, cos, sin = np.zeros((3, 4)), 0.0, math.cos(pose[2]), math.sin(pose[2])
    for i in range(len(hits)):
        dx, dy = rotate(hits[i, X], hits[i, Y], cos, sin)
        nx, ny = rotate(hits[i, NX], hits[i, NY], cos, sin)
        k = _nearest(surfels, starts, layout, pose[0] + dx, pose[1] + dy, nx, ny)
        if k < 0:
            continue
        nx, ny = surfels[k, NX], surfels[k, NY]
        error = nx * (pose[0] + dx - surfels[k, X]) + ny * (pose[1] + dy - surfels[k, Y])
        weight = min(surfels[k, WEIGHT], 2 * hits[i, WEIGHT]) / (NOISE**2 + error**2)
        terms = (nx, ny, dx * ny - dy * nx, error)
        for row in range(3):
            for column in range(4):
                system[row, column] += weight * terms[row] * terms[column]
        fit += max(0.0, 1 - (error / FITS) ** 2)
    system *= min(1.0, fit / SUBSTANTIAL) ** 2
    return system, fit / max(len(hits), 1)


@kernel
def _drop_featureless(system: np.ndarray) -> bool:
    """Along a bare corridor, noisy normals and passers-by would seem to fix the position. True if all is kept."""
    angle = math.atan2(2 * system[0, 1], system[0, 0] - system[1, 1]) / 2
    ux, uy = -math.sin(angle), math.cos(angle)
    weakest = ux * ux * system[0, 0] + 2 * ux * uy * system[0, 1] + uy * uy * system[1, 1]
    firm = weakest > FEATURELESS * (system[0, 0] + system[1, 1])
    if weakest > 0 and not firm:
        along = ux * system[0] + uy * system[1]
        for row in range(3):
            for column in range(4):
                system[row, column] -= along[row] * along[column] / weakest
    return firm


@kernel
def _solve(system: np.ndarray) -> np.ndarray:
    """The x of H x = g, for a positive definite H, by elimination."""
    rows = system.copy()
    for pivot in range(3):
        for row in range(3):
            factor = rows[row, pivot] / rows[pivot, pivot] if row != pivot else 0.0
            for column in range(4):
                rows[row, column] -= factor * rows[pivot, column]
    return np.array([rows[0, 3] / rows[0, 0], rows[1, 3] / rows[1, 1], rows[2, 3] / rows[2, 2]])


@kernel
def _refine(
    surfels: np.ndarray,
    starts: np.ndarray,
    layout: tuple[int, int, int, int],
    hits: np.ndarray,
    guess: np.ndarray,
    prior: np.ndarray,
) -> tuple[np.ndarray, float, np.ndarray, bool]:
    pose = guess.copy()
    for _ in range(20):
        system, fit = _linearise(surfels, starts, layout, hits, pose)
        firm = _drop_featureless(system)
        for axis in range(3):
            system[axis, axis] += prior[axis]
            system[axis, 3] += prior[axis] * (pose[axis] - guess[axis])
        step = _solve(system)
        pose -= step
        if norm(step[0], step[1]) + 3 * abs(step[2]) < 0.001:
            break
    return pose, fit, system[:, :3].copy(), firm and fit * len(hits) >= SUBSTANTIAL
