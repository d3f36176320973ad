"""The shape of a region of attraction (ROA), which no other module knows.

The floor shadow of the ROA of level C is a capsule of radius C that ends at the subgoal and reaches ELONGATION * C back
along the plan. Long along the plan, it lets the robot drive fast; thin across it, it fits through doors.
"""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.world.drive import Drive, stopping_distance
from lyapnav.world.footprint import Footprint
from lyapnav.world.geometry import Pose, clamp, norm, rotate, wrap
from lyapnav.world.jit import kernel

ELONGATION = 4.0
MIN_LEVEL = 0.015  # m; where not even this ROA fits, the Lyapunov heuristic is infinite
LADDER_RATIO = 1.12  # between one level in use and the next


class Hull(NamedTuple):
    """A rounded box around the footprint, and a bound on how far the body swings out of it when it turns."""

    rear: float
    front: float
    side: float
    radius: float
    swing_rate: float  # m/rad
    swing_limit: float  # m

    @classmethod
    def around(cls, footprint: Footprint) -> "Hull":
        x, y = footprint.vertices.T
        rear, front, side = float(x.min()), float(x.max()), float(np.abs(y).max())
        angles = np.linspace(-math.pi, math.pi, 720)
        turned = np.outer(np.exp(1j * angles), x + 1j * y)
        swing = np.abs(turned - np.clip(turned.real, rear, front) - 1j * np.clip(turned.imag, -side, side)).max(axis=1)
        return cls(rear, front, side, footprint.radius, float((swing / np.abs(angles)).max()), float(swing.max()))


def max_level(drive: Drive) -> float:
    """The largest level in use: long enough to hold top speed, and no wider than that needs."""
    return 0.15 + 0.4 * stopping_distance(drive)


@kernel
def rung_below(level: float, top: float) -> float:
    """The highest rung, up to `level`, of the ladder that descends from `top`. Only these are issued, and proved."""
    if not level > 0.001:
        return 0.0
    while top > level:
        top /= LADDER_RATIO
    return top


@kernel
def span(level: float) -> float:
    """How far from its subgoal an ROA reaches."""
    return ELONGATION * level


@kernel
def gauge(along: float, across: float, grown: float) -> float:
    """The level at which the shadow, grown by `grown`, reaches a point given in the subgoal's frame."""
    tail = ELONGATION - 1
    if along >= 0:
        return norm(along, across) - grown
    if -along <= tail * (abs(across) - grown):
        return abs(across) - grown
    # The round end of the tail reaches it: (along + tail * C)^2 + across^2 = (C + grown)^2.
    a, b, c = tail * tail - 1, grown - tail * along, along * along + across * across - grown * grown
    return c / (b + math.sqrt(max(b * b - a * c, 0.0)))


@kernel
def level_of_pose(x: float, y: float, yaw: float, subgoal: tuple[float, float, float], hull: Hull) -> float:
    """The smallest level whose shadow, grown by the hull, holds the body. V is never below it."""
    along, across = rotate(x - subgoal[0], y - subgoal[1], math.cos(subgoal[2]), -math.sin(subgoal[2]))
    return gauge(along, across, 0.0) + min(hull.swing_rate * abs(wrap(yaw - subgoal[2])), hull.swing_limit)


@kernel
def largest_level(subgoal: tuple[float, float, float], points: np.ndarray, hull: Hull, limit: float) -> float:
    """The largest level, up to `limit`, in whose ROA the body can touch none of (N, 2) `points`."""
    cos, sin = math.cos(subgoal[2]), math.sin(subgoal[2])
    level = limit
    for i in range(len(points)):
        along, across = rotate(points[i, 0] - subgoal[0], points[i, 1] - subgoal[1], cos, -sin)
        along, across = along - clamp(along, hull.rear, hull.front), max(abs(across) - hull.side, 0.0)
        if across - hull.radius < level and -span(level) < along + hull.radius and along - hull.radius < level:
            level = min(level, gauge(along, across, hull.radius))
    return level


def outline(x: float, y: float, direction: float, level: float) -> np.ndarray:
    """The shadow's boundary as an (N, 2) polygon: where the robot's centre may be."""
    angles = np.linspace(-math.pi / 2, math.pi / 2, 9)
    nose = max(level, 0.0) * np.column_stack([np.cos(angles), np.sin(angles)])
    return Pose(x, y, direction).apply(np.vstack([nose, -nose - [(ELONGATION - 1) * max(level, 0.0), 0]]))


def comfortable_margin(drive: Drive, hull: Hull) -> float:
    """The room beside the body beyond which more does not make the robot faster."""
    return 0.7 * max_level(drive) + hull.swing_limit / 2
