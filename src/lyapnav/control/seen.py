"""The floor around the robot that it has seen free or stood on. It may drive nowhere else."""

import math

import numpy as np

from lyapnav.world.footprint import Footprint, body_distance
from lyapnav.world.geometry import Pose, as_points, norm, rotate
from lyapnav.world.jit import kernel
from lyapnav.world.scan import View, seen_beyond

CELL = 0.04  # m
ESCAPE = 0.10  # m beyond the turning circle that a robot that has just started may enter blind
FAR = 1.5  # m out to which floor is kept at least, and noted by a robot that turns to look past its own posts


class SeenFloor:
    """A window of cells that follows the robot. Each slot holds the coordinates of the seen cell that it stands for."""

    def __init__(self, footprint: Footprint, reach: float) -> None:
        self._footprint, self._reach = footprint, reach
        self.radius = max(reach + 0.2, FAR)
        side = 2 ** math.ceil(math.log2(2 * self.radius / CELL + 2))
        self._slots = np.zeros((side, side), np.int64)

    def clear(self) -> None:
        self._slots[:] = 0

    def is_new_at(self, body: Pose) -> bool:
        """Whether the robot has just started here, rather than driven here."""
        return not _is_seen(self._slots, round(body.x / CELL), round(body.y / CELL))

    def first_circle(self, view: View, body: Pose) -> float:
        """The radius within which a robot that has just started takes the floor on trust."""
        blind = view.blind + math.hypot(view.x - body.x, view.y - body.y)
        return max(self._footprint.turning_radius + ESCAPE, blind + CELL)

    def update(self, view: View, body: Pose, far: bool = False) -> np.ndarray:
        """Take in a scan. Returns the (N, 2) centres of unseen cells that border on seen ones."""
        pose = float(body.x), float(body.y), float(body.yaw)
        trusted = self.first_circle(view, body) if self.is_new_at(body) else 0.0
        _erase_beyond(self._slots, pose[0], pose[1], self.radius)
        return _update(self._slots, view, pose, self.radius if far else self._reach, trusted, *self._footprint)


@kernel
def _name(column: int, row: int) -> int:
    return ((column + 2**29) << 31) + row + 2**29


@kernel
def _is_seen(slots: np.ndarray, column: int, row: int) -> bool:
    return slots[row & (len(slots) - 1), column & (len(slots) - 1)] == _name(column, row)


@kernel
def _erase_beyond(slots: np.ndarray, x: float, y: float, radius: float) -> None:
    """Odometry drifts, so floor that the robot has left behind must be seen again."""
    half = len(slots) // 2
    for row in range(round(y / CELL) - half, round(y / CELL) + half):
        for column in range(round(x / CELL) - half, round(x / CELL) + half):
            if (column * CELL - x) ** 2 + (row * CELL - y) ** 2 > radius**2:
                slots[row & (len(slots) - 1), column & (len(slots) - 1)] = 0


@kernel
def _update(
    slots: np.ndarray,
    view: View,
    pose: tuple[float, float, float],
    reach: float,
    trusted: float,
    vertices: np.ndarray,
    radius: float,
) -> np.ndarray:
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    unseen = []
    for row in range(math.floor((pose[1] - reach) / CELL), math.ceil((pose[1] + reach) / CELL)):
        for column in range(math.floor((pose[0] - reach) / CELL), math.ceil((pose[0] + reach) / CELL)):
            if _is_seen(slots, column, row) or norm(column * CELL - pose[0], row * CELL - pose[1]) > reach:
                continue
            x, y = rotate(column * CELL - pose[0], row * CELL - pose[1], cos, -sin)
            # A cell on a surface counts as seen: the obstacle memory knows better where exactly that lies.
            if (
                norm(x, y) < trusted
                or seen_beyond(view, column * CELL, row * CELL) > -CELL / 2
                or body_distance(x, y, vertices, radius) <= 0
            ):
                slots[row & (len(slots) - 1), column & (len(slots) - 1)] = _name(column, row)
            else:
                unseen.append((column, row))
    frontier = [
        complex(column, row) * CELL
        for column, row in unseen
        if _is_seen(slots, column + 1, row)
        or _is_seen(slots, column - 1, row)
        or _is_seen(slots, column, row + 1)
        or _is_seen(slots, column, row - 1)
    ]
    return as_points(frontier)
