"""Masks of cells, and runs of flags. Positions are fractional (column, row)."""

import math

import numpy as np
from scipy import ndimage

from lyapnav.world.jit import kernel


@kernel
def brush(mask: np.ndarray, points: np.ndarray, radius: float, value: int = 1) -> None:
    """Set the cells whose centres are within `radius` of any of (N, 2) points."""
    for i in range(len(points)):
        x, y = points[i, 0] - 0.5, points[i, 1] - 0.5
        for row in range(max(math.ceil(y - radius), 0), min(math.floor(y + radius) + 1, mask.shape[0])):
            half = math.sqrt(max(radius**2 - (row - y) ** 2, 0.0))
            mask[row, max(math.ceil(x - half), 0) : max(math.floor(x + half) + 1, 0)] = value


def centres(mask: np.ndarray) -> np.ndarray:
    """The (N, 2) centres of a mask's cells, in the order in which the mask indexes."""
    return np.argwhere(mask)[:, ::-1] + 0.5


def runs(flags: np.ndarray) -> list[slice]:
    """The unbroken stretches of True."""
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(map(slice, changes[::2], changes[1::2]))


def patches(mask: np.ndarray, narrowest: int, smallest: float) -> np.ndarray:
    """Labels for the patches that have `smallest` cells once parts less than `narrowest` across are left out."""
    half = narrowest // 2
    solid = ndimage.maximum_filter(ndimage.minimum_filter(mask, 2 * half + 1), 2 * half + 1)
    labels, _ = ndimage.label(solid)
    return labels * (np.bincount(labels.ravel()) >= smallest)[labels]


def groups(labels: np.ndarray) -> list[np.ndarray]:
    """For each label above zero that is in use, the (N, 2) centres of its cells."""
    return [
        centres(labels[box] == label) + np.array([box[1].start, box[0].start])
        for label, box in enumerate(ndimage.find_objects(labels), 1)
        if box
    ]
