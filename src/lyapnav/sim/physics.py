"""True geometry: what a beam hits and what the body touches. Everything here is in the world grid's own frame."""

import math

import edt
import numpy as np

from lyapnav.world.footprint import body_distance
from lyapnav.world.geometry import clamp, norm, rotate
from lyapnav.world.jit import kernel


def room_around(free: np.ndarray) -> np.ndarray:
    """For each cell, 0 if it is solid, or else an n such that all cells fewer than n rows and columns away are free."""
    return np.ceil(np.minimum(edt.edt(free, black_border=True) / 1.415, 255)).astype(np.uint8)


@kernel
def _room_at(room: np.ndarray, column: int, row: int) -> int:
    return room[row, column] if 0 <= row < room.shape[0] and 0 <= column < room.shape[1] else 0


@kernel
def _cast_in_grid(room: np.ndarray, x: float, y: float, dx: float, dy: float, limit: float) -> float:
    """The distance to the first solid cell, all in cells. The beam leaps from one free square's edge to the next."""
    right, up, per_column, per_row = math.copysign(1.0, dx), math.copysign(1.0, dy), 1 / dx, 1 / dy
    distance = 0.0
    while distance < limit:
        column, row = math.floor(x + 1e-9 * right + dx * distance), math.floor(y + 1e-9 * up + dy * distance)
        half = _room_at(room, column, row) - 0.5
        if half < 0:
            break
        distance = min((column + 0.5 + right * half - x) * per_column, (row + 0.5 + up * half - y) * per_row)
    return distance


@kernel
def cast(
    room: np.ndarray, resolution: float, discs: np.ndarray, x: float, y: float, angles: np.ndarray, limit: float
) -> np.ndarray:
    """Each beam's true range, or infinity beyond `limit`. Rows of `discs` are (x, y, radius)."""
    ranges = np.empty(len(angles))
    for i, angle in enumerate(angles):
        dx, dy = math.cos(angle), math.sin(angle)
        nearest = limit
        for k in range(len(discs)):
            along, across = rotate(discs[k, 0] - x, discs[k, 1] - y, dx, -dy)
            if abs(across) < discs[k, 2] and along > 0:
                nearest = min(nearest, max(along - math.sqrt(discs[k, 2] ** 2 - across**2), 0.0))
        to_cell = resolution * _cast_in_grid(room, x / resolution, y / resolution, dx, dy, nearest / resolution + 1)
        ranges[i] = min(nearest, to_cell) if min(nearest, to_cell) < limit else math.inf
    return ranges


@kernel
def gap(
    room: np.ndarray,
    resolution: float,
    discs: np.ndarray,
    pose: tuple[float, float, float],
    vertices: np.ndarray,
    radius: float,
    reach: float,
) -> float:
    """The distance from the body to whatever is solid, of the cells within `reach` of its centre; <= 0 on contact."""
    x, y, yaw = pose
    cos, sin = math.cos(yaw), math.sin(yaw)
    nearest = math.inf
    for k in range(len(discs)):
        bx, by = rotate(discs[k, 0] - x, discs[k, 1] - y, cos, -sin)
        nearest = min(nearest, body_distance(bx, by, vertices, radius) - discs[k, 2])
    if _room_at(room, math.floor(x / resolution), math.floor(y / resolution)) > reach / resolution + 2:
        return nearest
    for row in range(math.floor((y - reach) / resolution), math.floor((y + reach) / resolution) + 1):
        for column in range(math.floor((x - reach) / resolution), math.floor((x + reach) / resolution) + 1):
            if not _room_at(room, column, row):
                left, bottom = column * resolution - x, row * resolution - y
                nearest = min(nearest, _square_gap(left, bottom, resolution, cos, sin, vertices, radius))
    return nearest


@kernel
def _square_gap(
    left: float, bottom: float, side: float, cos: float, sin: float, vertices: np.ndarray, radius: float
) -> float:
    """Two polygons are nearest at a vertex of one of them."""
    nearest = math.inf
    for i in range(len(vertices)):
        x, y = rotate(vertices[i, 0], vertices[i, 1], cos, sin)
        nearest = min(nearest, norm(x - clamp(x, left, left + side), y - clamp(y, bottom, bottom + side)) - radius)
    for corner in range(4):
        x, y = rotate(left + side * (corner % 2), bottom + side * (corner // 2), cos, -sin)
        nearest = min(nearest, body_distance(x, y, vertices, radius))
    return nearest
