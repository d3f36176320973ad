"""Obstacle memory: the latest scan, plus what earlier scans showed of places that it cannot see.

What is in view is replaced rather than added to, so noise does not pile up in doorways and walkers leave no trails.
"""

import math

import numpy as np

from lyapnav.world.footprint import Footprint, body_distance
from lyapnav.world.geometry import Pose, norm, rotate, wrap
from lyapnav.world.jit import kernel
from lyapnav.world.scan import POINT_SPACING, View, seen_along

LIFETIME = 60.0  # s that a point lasts unseen, unless it is within KEPT_WITHIN, or the memory has a radius
KEPT_WITHIN = 1.0  # m
SKIN = 0.006  # m around the body that counts as under it
TOLERANCE = 0.025  # m behind a return within which an old point counts as seen again
APART = 0.1  # m in range between a point and returns beside it that are from something else
LONE_FOR = 1.0  # s that a return from a single beam lasts, though later beams miss it
LONE_WITHIN = 2.0  # m
SECTORS = 72  # into which the blind zone is cut, to tell what hides behind a point in it
X, Y, SEEN, FIRM_UNTIL, SHIFT, SWING, COLUMNS = 0, 1, 2, 3, 4, 6, 8  # of a row; SHIFT and SWING are vectors

Cells = tuple[np.ndarray, float]  # a hash set of small squares, and their side in m


class ObstacleMemory:
    def __init__(self, sight: float, radius: float = math.inf, spacing: float = POINT_SPACING) -> None:
        """Takes in points up to `sight` from the lidar, and forgets those beyond `radius`. `spacing` is the scans'."""
        self._sight, self._radius, self._cell = sight, radius, spacing / 1.5
        self.clear()

    def clear(self) -> None:
        self._keep(np.empty((0, COLUMNS)))
        self._body = Pose()

    def update(self, view: View, now: float, erase: bool = True) -> None:
        """Without `erase`, the scan only adds."""
        self._keep(_merge(self._rows, view, float(now), self._sight, self._radius, self._cell, erase))

    def drop_under(self, body: Pose, footprint: Footprint) -> None:
        """Nothing solid is where the robot stands. What brushed past it would stay in the blind zone for ever."""
        if (under := self._near(body, footprint, SKIN)).any():
            self._keep(self._rows[~under])

    def hold_near(self, body: Pose, footprint: Footprint, gap: float, seconds: float) -> None:
        """Let no scan erase the points within `gap` of the body until `seconds` after they were seen."""
        if (near := self._near(body, footprint, gap)).any():
            self._rows[near, FIRM_UNTIL] = np.maximum(self._rows[near, FIRM_UNTIL], self._rows[near, SEEN] + seconds)

    def move(self, frame: Pose) -> None:
        """Carry the points over into another frame, from which the present one is seen as `frame`."""
        for first, pose in ((X, frame), (SHIFT, Pose(yaw=frame.yaw)), (SWING, Pose(yaw=frame.yaw))):
            self._rows[:, first : first + 2] = pose.apply(self._rows[:, first : first + 2])
        self._body = frame.compose(self._body)
        self._keep(self._rows)

    def carry(self, body: Pose) -> None:
        """Note that odometry alone has brought the robot here from where it was last noted."""
        before, self._body = self._body, body
        _carry(self._rows, *map(float, (*before, *body)))

    def carried(self, view: View) -> np.ndarray:
        """For each point, how far off it is per unit of slip in travel and in turn, since it was seen.

        Zero for points hidden behind a return, or behind a point in the blind zone: wherever they really are, it is
        not on this side.
        """
        return _carried(self._rows, view)

    def _near(self, body: Pose, footprint: Footprint, gap: float) -> np.ndarray:
        return _near_body(self.points, float(body.x), float(body.y), float(body.yaw), *footprint, gap)

    def _keep(self, rows: np.ndarray) -> None:
        self._rows, self.points = rows, np.ascontiguousarray(rows[:, :2])


@kernel
def _near_body(
    points: np.ndarray, x: float, y: float, yaw: float, vertices: np.ndarray, radius: float, gap: float
) -> np.ndarray:
    cos, sin, box = math.cos(yaw), math.sin(yaw), np.abs(vertices).max() + radius + gap
    near = np.zeros(len(points), np.bool_)
    for i in range(len(points)):
        ahead, left = rotate(points[i, 0] - x, points[i, 1] - y, cos, -sin)
        near[i] = max(abs(ahead), abs(left)) <= box and body_distance(ahead, left, vertices, radius) <= gap
    return near


@kernel
def _carry(rows: np.ndarray, x0: float, y0: float, yaw0: float, x1: float, y1: float, yaw1: float) -> None:
    turn = wrap(yaw1 - yaw0)
    for row in rows:
        row[SHIFT] += x1 - x0
        row[SHIFT + 1] += y1 - y0
        row[SWING] += turn * (row[X] - (x0 + x1) / 2)
        row[SWING + 1] += turn * (row[Y] - (y0 + y1) / 2)


@kernel
def _carried(rows: np.ndarray, view: View) -> np.ndarray:
    sectors, distances, nearest = np.empty(len(rows), np.int64), np.empty(len(rows)), np.full(SECTORS, math.inf)
    carried = np.zeros(len(rows))
    for i, row in enumerate(rows):
        dx, dy = row[X] - view.x, row[Y] - view.y
        bearing, distances[i] = math.atan2(dy, dx), norm(dx, dy)
        sectors[i] = math.floor(bearing / math.tau * SECTORS) % SECTORS
        if distances[i] < view.blind + TOLERANCE:
            nearest[sectors[i]] = min(nearest[sectors[i]], distances[i])
        distance = norm(row[SHIFT], row[SHIFT + 1]) + norm(row[SWING], row[SWING + 1])
        if distance and not -math.inf < seen_along(view, bearing, distances[i]) < -TOLERANCE:
            carried[i] = distance
    return np.where(distances > nearest[sectors] + TOLERANCE, 0.0, carried)


@kernel
def _merge(
    old: np.ndarray, view: View, now: float, sight: float, radius: float, cell: float, erase: bool
) -> np.ndarray:
    """At the edge of the blind zone only ranges that noise has lengthened come back, so there old points come first."""
    size, edge = len(old) + len(view.points), view.blind + TOLERANCE
    rows, taken = np.zeros((size, COLUMNS)), (np.full(4 * size + 1, -1), cell)
    count = _take(rows, 0, taken, view, now, edge, sight, False)
    kept_within = KEPT_WITHIN if radius == math.inf else radius
    for i in range(len(old)):
        x, y = old[i, X], old[i, Y]
        distance = norm(x - view.x, y - view.y)
        expired = distance > radius or (distance > kept_within and now - old[i, SEEN] > LIFETIME)
        in_view = edge < distance < sight and _is_renewed(view, math.atan2(y - view.y, x - view.x), distance)
        is_firm = not erase or now < old[i, FIRM_UNTIL]
        if not expired and (is_firm or not in_view) and _claim(taken, x, y):
            for column in range(COLUMNS):
                rows[count, column] = old[i, column]
            count += 1
    return rows[: _take(rows, count, taken, view, now, -1.0, edge, True)]


@kernel
def _is_renewed(view: View, bearing: float, distance: float) -> bool:
    """Whether the scan shows a point gone, or has one of its own to take its place.

    Beside whatever hides a surface, the new point lies farther in, and so on at every scan: a slow turn would wipe a
    wall away.
    """
    beyond, aside = seen_along(view, bearing, distance), POINT_SPACING / distance
    if abs(beyond) >= TOLERANCE:
        return beyond > 0
    return min(seen_along(view, bearing - aside, distance), seen_along(view, bearing + aside, distance)) > -APART


@kernel
def _take(
    rows: np.ndarray, count: int, taken: Cells, view: View, now: float, near: float, far: float, gives_way: bool
) -> int:
    """Append the scan's points between two ranges to the first `count` rows. Returns the new count."""
    for i in range(len(view.points)):
        x, y = view.points[i, 0], view.points[i, 1]
        if near < norm(x - view.x, y - view.y) <= far and (_claim(taken, x, y) or not gives_way):
            rows[count, X], rows[count, Y], rows[count, SEEN] = x, y, now
            rows[count, FIRM_UNTIL] = now + LONE_FOR if _is_lone(view, x, y) else now
            count += 1
    return count


@kernel
def _is_lone(view: View, x: float, y: float) -> bool:
    """Whether the beams on both sides of a near return pass it by. So thin a thing may slip between the next scan's."""
    distance = norm(x - view.x, y - view.y)
    if distance > LONE_WITHIN:
        return False
    bearing = math.atan2(y - view.y, x - view.x)
    for side in (-1.5, 1.5):
        if -math.inf < seen_along(view, bearing + side * view.increment, distance) < APART:
            return False
    return True


@kernel
def _claim(taken: Cells, x: float, y: float) -> bool:
    """Enter the point's cell in the set. False if a newer point has it."""
    slots, side = taken
    cell = ((math.floor(x / side) & 0xFFFFF) << 20) | (math.floor(y / side) & 0xFFFFF)
    slot = (((cell * 2654435761 >> 16) & 0xFFFFFF) * len(slots)) >> 24
    while slots[slot] != -1 and slots[slot] != cell:
        slot = slot + 1 if slot + 1 < len(slots) else 0
    is_new = slots[slot] == -1
    slots[slot] = cell
    return is_new


@kernel
def within(points: np.ndarray, left: float, bottom: float, right: float, top: float) -> np.ndarray:
    """Those of (N, 2) `points` that lie in a box."""
    found, count = np.empty_like(points), 0
    for i in range(len(points)):
        found[count, 0], found[count, 1] = x, y = points[i, 0], points[i, 1]
        count += (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
    return found[:count]
