"""True geometry: what a beam hits and what the body touches. Everything here is in the world grid's own frame."""

import math

import numpy as np

from lyapnav.world.footprint import body_distance
from lyapnav.world.geometry import clamp, norm, rotate
from lyapnav.world.jit import kernel


@kernel
def _is_solid(solid: np.ndarray, column: int, row: int) -> bool:
    return not (0 <= row < solid.shape[0] and 0 <= column < solid.shape[1]) or solid[row, column]


@kernel
def _cast_in_grid(solid: np.ndarray, x: float, y: float, dx: float, dy: float, limit: float) -> float:
    """The distance to the first solid cell, all in cells."""
    column, row = math.floor(x), math.floor(y)
    next_x = (column + (dx > 0) - x) / dx if dx else math.inf
    next_y = (row + (dy > 0) - y) / dy if dy else math.inf
    per_column, per_row, distance = abs(1 / dx), abs(1 / dy), 0.0
    while distance < limit and not _is_solid(solid, column, row):
        if next_x < next_y:
            distance, next_x, column = next_x, next_x + per_column, column + (1 if dx > 0 else -1)
        else:
            distance, next_y, row = next_y, next_y + per_row, row + (1 if dy > 0 else -1)
    return distance


@kernel
def cast(
    solid: np.ndarray, resolution: float, discs: np.ndarray, x: float, y: float, angles: np.ndarray, limit: float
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
        to_cell = resolution * _cast_in_grid(solid, x / resolution, y / resolution, dx, dy, nearest / resolution + 1)
        ranges[i] = min(nearest, to_cell) if min(nearest, to_cell) < limit else math.inf
    return ranges


@kernel
def gap(
    solid: np.ndarray,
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
    for row in range(math.floor((y - reach) / resolution), math.floor((y + reach) / resolution) + 1):
        for column in range(math.floor((x - reach) / resolution), math.floor((x + reach) / resolution) + 1):
            if _is_solid(solid, column, row):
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
