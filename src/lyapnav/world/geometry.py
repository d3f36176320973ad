"""Poses and polylines in the plane. Metres and radians."""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.world.jit import kernel


@kernel
def wrap(angle: float) -> float:
    """The same angle in [-pi, pi)."""
    return angle - math.tau * np.floor(angle / math.tau + 0.5)


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def rotate(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    return cos * x - sin * y, sin * x + cos * y


@kernel
def norm(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)  # Several times faster than hypot, whose care about overflow we do not need.


@kernel
def as_points(points: list[complex]) -> np.ndarray:
    """A list of x + iy, which a kernel can build and leave empty, as an (N, 2) array."""
    return np.array(points).view(np.float64).reshape(-1, 2)


class Pose(NamedTuple):
    """A frame as seen from its parent."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def compose(self, child: "Pose") -> "Pose":
        """`child`, given in this frame, as seen from the parent."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        yaw = (self.yaw + child.yaw + math.pi) % math.tau - math.pi
        return Pose(self.x + cos * child.x - sin * child.y, self.y + sin * child.x + cos * child.y, yaw)

    def inverse(self) -> "Pose":
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(-cos * self.x - sin * self.y, sin * self.x - cos * self.y, -self.yaw)

    def apply(self, points: np.ndarray) -> np.ndarray:
        """Map (N, 2) points from this frame into the parent."""
        return _transform(np.ascontiguousarray(points, float), float(self.x), float(self.y), float(self.yaw))

    def distance(self, other: "Pose") -> float:
        return math.hypot(self.x - other.x, self.y - other.y)


@kernel
def _transform(points: np.ndarray, x: float, y: float, yaw: float) -> np.ndarray:
    cos, sin = math.cos(yaw), math.sin(yaw)
    moved = np.empty_like(points)
    for i in range(len(points)):
        dx, dy = rotate(points[i, 0], points[i, 1], cos, sin)
        moved[i, 0], moved[i, 1] = x + dx, y + dy
    return moved


@kernel
def box_around(points: np.ndarray, pad: float) -> tuple[float, float, float, float]:
    """Left, bottom, right and top of the box that holds (N, 2) `points` with `pad` to spare."""
    xs, ys = points[:, 0], points[:, 1]
    return xs.min() - pad, ys.min() - pad, xs.max() + pad, ys.max() + pad


def arc_lengths(path: np.ndarray) -> np.ndarray:
    """Distance along an (N, 2) polyline to each of its points."""
    return _arc_lengths(np.ascontiguousarray(path, float))


@kernel
def _arc_lengths(path: np.ndarray) -> np.ndarray:
    arcs = np.zeros(max(len(path), 1))
    for i in range(1, len(path)):
        arcs[i] = arcs[i - 1] + norm(path[i, 0] - path[i - 1, 0], path[i, 1] - path[i - 1, 1])
    return arcs


def resample(path: np.ndarray, spacing: float) -> np.ndarray:
    """Evenly spaced points along an (N, 2) polyline, at most `spacing` apart, with both ends kept."""
    arcs = arc_lengths(path)
    wanted = np.linspace(0.0, arcs[-1], max(2, math.ceil(arcs[-1] / spacing) + 1))
    return np.column_stack([np.interp(wanted, arcs, path[:, 0]), np.interp(wanted, arcs, path[:, 1])])


@kernel
def subdivide(path: np.ndarray, spacing: float) -> np.ndarray:
    """An (N, 2) polyline with each side cut into equal parts, at most `spacing` long."""
    points = [complex(path[0, 0], path[0, 1])]
    for i in range(1, len(path)):
        start, end = points[-1], complex(path[i, 0], path[i, 1])
        parts = max(math.ceil(abs(end - start) / spacing), 1)
        for left in range(parts - 1, -1, -1):
            points.append(end - (end - start) * (left / parts))
    return as_points(points)


@kernel
def segment_distance(x: float, y: float, ax: float, ay: float, bx: float, by: float) -> float:
    dx, dy = bx - ax, by - ay
    along = clamp(((x - ax) * dx + (y - ay) * dy) / max(dx * dx + dy * dy, 1e-18), 0.0, 1.0)
    return norm(x - ax - along * dx, y - ay - along * dy)


@kernel
def path_distance(x: float, y: float, path: np.ndarray) -> float:
    """Distance from a point to an (N, 2) polyline."""
    nearest = norm(x - path[0, 0], y - path[0, 1])
    for i in range(1, len(path)):
        nearest = min(nearest, segment_distance(x, y, path[i - 1, 0], path[i - 1, 1], path[i, 0], path[i, 1]))
    return nearest
