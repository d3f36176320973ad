"""Measured clearance has the last word: how far the band is clear, and the largest ROA for each subgoal."""

import math

import numpy as np

from lyapnav.refinement.band import BLOCK, SPACING, around, heading
from lyapnav.roa.region import MIN_LEVEL, Hull, largest_level, rung_below, span
from lyapnav.world.footprint import body_distance
from lyapnav.world.geometry import norm, rotate
from lyapnav.world.jit import kernel

NOISE = 0.008  # m by which a filtered point may be off
LEAVING = 0.4  # m within which the band may be as tight as the robot's own place, so that it can leave a wall


@kernel
def margins(band: np.ndarray, obstacles: np.ndarray, vertices: np.ndarray, radius: float, limit: float) -> np.ndarray:
    """At each subgoal, the room up to `limit` around the body when it points along the band."""
    room = np.full(len(band), limit)
    reach = np.sqrt((vertices**2).sum(axis=1).max()) + radius
    points = obstacles
    for i in range(len(band)):
        if i % BLOCK == 0:
            points = around(band[i : i + BLOCK], obstacles, reach + limit)
        cos, sin = heading(band, i)
        for k in range(len(points)):
            dx, dy = points[k, 0] - band[i].x, points[k, 1] - band[i].y
            if dx * dx + dy * dy < max(reach + room[i], 0.0) ** 2:
                x, y = rotate(dx, dy, cos, -sin)
                room[i] = min(room[i], body_distance(x, y, vertices, radius))
    return room


@kernel
def clear_count(room: np.ndarray) -> int:
    """How many subgoals, from the robot's own, come before the first where not even the smallest ROA fits."""
    for i in range(1, len(room)):
        needed = min(MIN_LEVEL, room[0]) if i * SPACING < LEAVING else MIN_LEVEL
        if room[i] < needed - NOISE:
            return i
    return len(room)


@kernel
def fit_regions(band: np.ndarray, room: np.ndarray, obstacles: np.ndarray, hull: Hull, limit: float) -> None:
    """Lay each subgoal's ROA along the chord that the robot will drive to it, and make it as large as fits."""
    for i in range(len(band)):
        origin = band[max(i - max(int(span(room[i]) / SPACING) + 2, 3), 0)]
        dx, dy = band[i].x - origin.x, band[i].y - origin.y
        if norm(dx, dy) < 1e-6:
            dx, dy = heading(band, i)
        band[i].direction = math.atan2(dy, dx)
    top = limit + 2 * NOISE
    reach = norm(max(hull.front, -hull.rear), hull.side) + hull.radius + top
    for start in range(0, len(band), BLOCK):
        block = band[start : start + BLOCK]
        tails = block.copy()
        tails["x"][:] -= (span(top) - top) * np.cos(block["direction"])
        tails["y"][:] -= (span(top) - top) * np.sin(block["direction"])
        points = around(np.concatenate((block, tails)), obstacles, reach)
        for subgoal in block:
            level = largest_level((subgoal.x, subgoal.y, subgoal.direction), points, hull, top)
            subgoal.level = rung_below(level - NOISE, limit)
