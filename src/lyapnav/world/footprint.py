"""The robot's outline, which every component shares."""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.world.geometry import norm, segment_distance
from lyapnav.world.jit import kernel


class Footprint(NamedTuple):
    """A polygon in the body frame, grown by `radius`. A round robot is one vertex with a radius."""

    vertices: np.ndarray  # (N, 2)
    radius: float

    @property
    def is_round(self) -> bool:
        return len(self.vertices) == 1

    @property
    def turning_radius(self) -> float:
        return float(np.hypot(*self.vertices.T).max()) + self.radius

    @property
    def half_width(self) -> float:
        """The room needed on either side of the axle's centre to drive straight."""
        return float(np.abs(self.vertices[:, 1]).max()) + self.radius

    def outline(self) -> np.ndarray:
        """The boundary as an (N, 2) polygon, for display."""
        if not self.is_round:
            return self.vertices
        angles = np.linspace(0.0, math.tau, 32, endpoint=False)
        return self.radius * np.column_stack([np.cos(angles), np.sin(angles)])


@kernel
def body_distance(x: float, y: float, vertices: np.ndarray, radius: float) -> float:
    """Distance from a body-frame point to the footprint; negative inside it."""
    if len(vertices) == 1:
        return norm(x, y) - radius
    nearest, inside = math.inf, False
    for i in range(len(vertices)):
        ax, ay, bx, by = vertices[i - 1, 0], vertices[i - 1, 1], vertices[i, 0], vertices[i, 1]
        nearest = min(nearest, segment_distance(x, y, ax, ay, bx, by))
        if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
            inside = not inside
    return (-nearest if inside else nearest) - radius
