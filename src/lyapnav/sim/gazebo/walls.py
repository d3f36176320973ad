"""A grid's solid cells as two meshes, which Gazebo handles far faster than thousands of boxes."""

import numpy as np

from lyapnav.world.grid import Grid

HEIGHT = 0.4  # m

_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def sides(grid: Grid) -> np.ndarray:
    """(N, 4, 3) upright rectangles in the grid's frame, one for each straight stretch of wall, facing free space."""
    free = np.pad(grid.free, 1)  # Off the map is solid too.
    below, above, left, right = free[:-1, 1:-1], free[1:, 1:-1], free[1:-1, :-1].T, free[1:-1, 1:].T
    # Each stretch is ((x, y), (x, y)), with free space on its right.
    stretches = [
        _runs(below & ~above),
        _runs(above & ~below)[:, ::-1],
        _runs(right & ~left)[:, :, ::-1],
        _runs(left & ~right)[:, ::-1, ::-1],
    ]
    return _raise(np.concatenate(stretches)[:, [0, 1, 1, 0]] * grid.resolution, [0, 0, HEIGHT, HEIGHT])


def tops(grid: Grid) -> np.ndarray:
    """(N, 4, 3) level rectangles that cover the solid cells and a rim round the grid, for the eye only."""
    strips = _runs(~np.pad(grid.free, 1))[:, [0, 1, 1, 0]] + np.array([(-1, -1), (-1, -1), (-1, 0), (-1, 0)])
    return _raise(strips * grid.resolution, [HEIGHT] * 4)


def to_stl(rectangles: np.ndarray) -> bytes:
    """Binary STL of (N, 4, 3) rectangles whose corners run counter-clockwise, seen from the front."""
    triangles = rectangles[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facets = np.zeros(len(triangles), _FACET)
    facets["corners"], facets["normal"] = triangles, normals / np.linalg.norm(normals, axis=1, keepdims=True)
    return b"lyapnav".ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes()


def _runs(mask: np.ndarray) -> np.ndarray:
    """Each unbroken run along a row, as ((first column, row), (last column + 1, row))."""
    return np.argwhere(np.diff(mask, axis=1, prepend=False, append=False))[:, ::-1].reshape(-1, 2, 2)


def _raise(corners: np.ndarray, heights: list[float]) -> np.ndarray:
    return np.dstack([corners, np.broadcast_to(heights, corners.shape[:2])])
