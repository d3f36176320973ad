"""Straight lanes over what the edge pass leaves, laid room by room along that room's walls."""

import math

import numpy as np
from scipy import ndimage

from lyapnav.planning.sweeping.floor import STEP, Floor
from lyapnav.planning.sweeping.raster import groups, runs
from lyapnav.world.geometry import Pose, as_points, resample
from lyapnav.world.jit import kernel

OVERLAP = 0.015  # m between neighbouring strokes, for tracking error
TURN = 0.9  # m of driving that getting on to one more lane is reckoned at
WORTH = 200.0  # m of driving that a square metre is worth; slivers that cost more are left
INSET = 0.5  # of the brush's radius, by which a lane stops short: the round brush reaches ahead
CORNERS = 0.3  # m by which a room is grown to take in its corners; a wall and two edge passes are wider
BASELINE = 0.15  # m over which a wall's direction is taken, or a slanting wall would seem made of steps
ROOMS = (2.0, 0.6, 0.0)  # m across, once the edge pass is done: halls, small rooms, and then doorways and corridors


def lane_strokes(floor: Floor, dirty: np.ndarray) -> list[np.ndarray]:
    """The widest spaces first; then what their lanes have not swept in passing."""
    lanes: list[np.ndarray] = []
    for width in ROOMS:
        size = 2 * round(width / 2 / floor.resolution) + 1
        rooms, _ = ndimage.label(ndimage.minimum_filter(dirty, size))
        rooms = ndimage.maximum_filter(rooms, size + 2 * round(CORNERS / floor.resolution)) * dirty
        lanes += [lane for cells in groups(rooms) for lane in _fill(floor, cells)]
        dirty = dirty & (rooms == 0) & ~floor.under(lanes)
    return lanes


def _fill(floor: Floor, cells: np.ndarray) -> list[np.ndarray]:
    if len(cells) * floor.resolution**2 * WORTH < TURN:
        return []
    _, ends = min((_lay(floor, cells, angle) for angle in _directions(floor, cells)), key=lambda laid: laid[0])
    lanes = [resample(pair, STEP / floor.resolution) for pair in ends]
    return [lane[run] for lane in lanes for run in runs(_has_room(floor, lane)) if run.stop - run.start > 1]


def _has_room(floor: Floor, lane: np.ndarray) -> np.ndarray:
    return ndimage.map_coordinates(floor.room, lane.T[::-1], order=1, cval=-1.0) > 0


def _directions(floor: Floor, cells: np.ndarray) -> list[float]:
    """Along and across the walls that are nearest to most of these cells, and likewise for the runners-up."""
    sample = cells[:: 1 + len(cells) // 2000]
    offsets = np.exp(1j * np.linspace(0, math.tau, 8, endpoint=False)) * BASELINE / floor.resolution
    around = sample[:, :1] + 1j * sample[:, 1:] + offsets
    slopes = floor.margins_at(around.view(float).reshape(-1, 2)).reshape(around.shape) @ offsets
    normals = np.exp(4j * np.angle(slopes))  # Walls at right angles vote alike.
    angles: list[float] = []
    while len(angles) < 4 and len(normals) > len(sample) / 4:
        counts, bounds = np.histogram(np.angle(normals), 24, (-math.pi, math.pi))
        peak = np.exp(1j * (bounds[counts.argmax()] + math.pi / 24))
        for spread in (0.9, 0.6, 0.6):
            alike = np.abs(np.angle(normals / peak)) < spread
            peak *= np.exp(1j * np.median(np.angle(normals[alike] / peak))) if alike.any() else 1
        angles += [np.angle(peak) / 4, np.angle(peak) / 4 + math.pi / 2]
        normals = normals[~alike]
    return angles


def _lay(floor: Floor, cells: np.ndarray, angle: float) -> tuple[float, np.ndarray]:
    """The cheapest lanes at this angle: their cost in metres, and their (N, 2, 2) ends."""
    spacing = (floor.width - OVERLAP) / floor.resolution
    rows = round(spacing)
    size = np.array([2.0, spacing / rows])  # of a bin, in cells along and across the lanes
    turned = Pose(0, 0, -angle).apply(cells)
    corner = turned.min(axis=0) - 0.5
    along, across = ((turned - corner) / size).astype(int).T
    shape = across.max() + 1, along.max() + 1
    worth = np.bincount(across * shape[1] + along, minlength=shape[0] * shape[1]) * (WORTH * floor.resolution**2)
    inset = INSET * floor.width / 2 / floor.resolution / size[0]
    cost, ends = _cheapest_bands(worth.reshape(shape), rows, inset, size[0] * floor.resolution)
    return cost, Pose(0, 0, angle).apply(ends * size + corner).reshape(-1, 2, 2)


@kernel
def _band(worth: np.ndarray, inset: float, step: float) -> tuple[float, np.ndarray]:
    """What one band costs, driven where that is worth it and left dirty elsewhere, and the stretches to drive."""
    cost, start, gain = 0.0, 0, 0.0
    stretches, count = np.empty((len(worth), 2)), 0
    for i in range(len(worth) + 1):
        if i < len(worth) and worth[i] > 0:
            gain += worth[i]
            continue
        half = max((i - start) / 2 - inset, 0.4)
        if TURN + 2 * half * step < gain:
            stretches[count, 0], stretches[count, 1] = (start + i) / 2 - half, (start + i) / 2 + half
            count += 1
        cost += min(TURN + 2 * half * step, gain)
        start, gain = i + 1, 0.0
    return cost, stretches[:count]


@kernel
def _cheapest_bands(worth: np.ndarray, tallest: int, inset: float, step: float) -> tuple[float, np.ndarray]:
    """Split the rows into bands that one lane sweeps, by dynamic programming."""
    least, bottoms = np.zeros(len(worth) + 1), np.zeros(len(worth) + 1, np.int64)
    for top in range(1, len(worth) + 1):
        band, least[top] = np.zeros(worth.shape[1]), np.inf
        for bottom in range(top - 1, max(top - tallest, 0) - 1, -1):
            band += worth[bottom]
            cost = least[bottom] + _band(band, inset, step)[0] + 1e-4 * (top - bottom) ** 2  # Even bands on a tie.
            if cost < least[top]:
                least[top], bottoms[top] = cost, bottom
    ends = []
    top = len(worth)
    while top:
        middle = (bottoms[top] + top) / 2
        for start, end in _band(worth[bottoms[top] : top].sum(axis=0), inset, step)[1]:
            ends.append(complex(start, middle))
            ends.append(complex(end, middle))
        top = bottoms[top]
    return least[-1], as_points(ends)
