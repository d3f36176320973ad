"""The edge pass: the parts of the floor's outline beside which something is left to sweep."""

import math

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from lyapnav.planning.sweeping.floor import STEP, Floor
from lyapnav.planning.sweeping.raster import centres, runs

PIECE = 0.8  # m; the tour may leave the edge for a room's lanes this often
BRIDGED = 7  # points; the robot carries on along so short a stretch that needs nothing


def edge_strokes(floor: Floor, dirty: np.ndarray) -> list[np.ndarray]:
    if not floor.edges:
        return []
    points = np.vstack(floor.edges)
    needed = np.zeros(len(points), bool)
    needed[cKDTree(points).query(centres(dirty & ~floor.inner))[1]] = True
    strokes = []
    for edge, flags in zip(floor.edges, np.split(needed, np.cumsum(list(map(len, floor.edges)))), strict=False):
        flags = ndimage.minimum_filter1d(ndimage.maximum_filter1d(flags, BRIDGED, mode="wrap"), BRIDGED, mode="wrap")
        strokes += [piece for run in runs(flags) for piece in _pieces(edge[run])]
    return strokes


def _pieces(line: np.ndarray) -> list[np.ndarray]:
    """Neighbours share an end, so that to drive one after the other costs nothing."""
    if len(line) < 2:
        return []
    count = max(math.ceil(len(line) * STEP / PIECE), min(len(line) // 8, 3))
    cuts = np.linspace(0, len(line) - 1, count + 1).round().astype(int)
    return [line[cuts[i] : cuts[i + 1] + 1] for i in range(count)]
