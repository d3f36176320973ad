"""Moving obstacles, tracked from the lidar as discs with a velocity."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from lyapnav.world.geometry import norm, segment_distance
from lyapnav.world.jit import kernel
from lyapnav.world.scan import POINT_SPACING, View, seen_beyond

SIGHT = 8.0  # m
LARGEST = 0.45  # m, the radius of anything that walks
FASTEST = 2.5  # m/s
LOOK_BACK = 0.6  # s over which motion must show
SEEN_THROUGH = 0.06  # m by which a scan must reach past where a surface is, or was, in the other
COAST = 1.0  # s that a mover is followed while hidden
RESTING = 0.07  # m/s below which it is an ordinary obstacle
AGILITY = 0.6  # m^2/s^3, the strength of random acceleration in the filter's model
ERROR = 0.03  # m, of a measured centre


@dataclass
class Track:
    """A constant-velocity Kalman filter. Positions are x + iy, and both axes share one covariance."""

    position: complex
    radius: float
    seen: float
    velocity: complex = 0j
    covariance: tuple[float, float, float] = (ERROR**2, 0.0, 1.0)  # position, cross term, velocity
    evidence: int = 0  # scans that proved it to move
    moves: bool = False

    def predict(self, dt: float) -> None:
        pp, pv, vv = self.covariance
        self.position += self.velocity * dt
        noise = AGILITY * dt
        self.covariance = pp + 2 * pv * dt + vv * dt**2 + noise * dt**2 / 3, pv + vv * dt + noise * dt / 2, vv + noise

    def correct(self, position: complex, radius: float, now: float) -> None:
        pp, pv, vv = self.covariance
        # Half hidden or merged with another, it changes size and seems to leap. Such a measure counts for little.
        miss = position - self.position
        error = ERROR + 2 * abs(self.radius - radius) + 2 * max(abs(miss) - 0.04 - 2 * math.sqrt(pp), 0.0)
        spread = pp + error**2
        self.position += pp / spread * miss
        self.velocity += pv / spread * miss
        self.covariance = pp * (1 - pp / spread), pv * (1 - pp / spread), vv - pv * pv / spread
        self.radius, self.seen = self.radius + (0.3 if radius > self.radius else 0.05) * (radius - self.radius), now

    def weigh(self, has_moved: bool) -> None:
        """It stays a mover through a pause or a turn, until the evidence has run out."""
        self.evidence = min(self.evidence + 1, 10) if has_moved else self.evidence - 1
        self.moves = (self.moves or (self.evidence >= 2 and abs(self.velocity) > RESTING)) and abs(
            self.velocity
        ) < FASTEST


class Tracker:
    """Only what has entered space seen free, or left space seen taken, is tracked. Edges of shadows do neither."""

    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._past: deque[tuple[float, View, np.ndarray, float]] = deque()

    def update(self, view: View, now: float, smear: float = 0.0) -> np.ndarray:
        """The movers as rows of (x, y, vx, vy, radius). `smear` is the angle that the robot turned during the scan."""
        blobs = _blobs(view)
        dt = now - self._past[-1][0] if self._past else 0.0
        if not 0 <= dt < COAST:
            self._tracks.clear()
            self._past.clear()
        self._past.append((now, view, blobs, smear))
        while now - self._past[0][0] > LOOK_BACK + 1e-6:
            self._past.popleft()
        for track in self._tracks:
            track.predict(dt)
        _, old_view, old_blobs, old_smear = self._past[0]
        self._match(blobs, _have_moved(blobs, view, old_blobs, old_view, smear + old_smear), now)
        self._tracks = [track for track in self._tracks if self._lives(track, view, now)]
        movers = [track for track in self._tracks if track.moves]
        rows = [(t.position.real, t.position.imag, t.velocity.real, t.velocity.imag, t.radius) for t in movers]
        return np.array(rows).reshape(-1, 5)

    def _match(self, blobs: np.ndarray, moved: np.ndarray, now: float) -> None:
        """Pair tracks and blobs, nearest first. A blob that is left over and has moved starts a track."""
        if not self._tracks and not moved.any():
            return
        centres, free = blobs[:, 0] + 1j * blobs[:, 1], np.ones(len(blobs), bool)
        misses = np.abs(np.subtract.outer([track.position for track in self._tracks], centres))
        for t, b in sorted(np.argwhere(misses < 0.5).tolist(), key=lambda pair: misses[tuple(pair)]):
            track = self._tracks[t]
            if free[b] and track.seen != now and misses[t, b] < 0.15 + 3 * math.sqrt(track.covariance[0]):
                track.correct(complex(centres[b]), float(blobs[b, 2]), now)
                track.weigh(bool(moved[b]))
                free[b] = False
        self._tracks += [
            Track(complex(centres[b]), float(blobs[b, 2]), now, evidence=1) for b in np.flatnonzero(free & moved)
        ]

    def _lives(self, track: Track, view: View, now: float) -> bool:
        gone = track.seen != now and seen_beyond(view, track.position.real, track.position.imag) > track.radius
        return track.evidence > 0 and now - track.seen < (0.2 if gone or not track.moves else COAST)


@kernel
def _blobs(view: View) -> np.ndarray:
    """Small, separate things in a scan, as rows of (x, y, radius, and the first, middle and last point)."""
    points, count = view.points, len(view.points)
    starts = [i for i in range(count) if _is_break(view, i)]
    blobs, found = np.empty((len(starts), 9)), 0
    for k, first in enumerate(starts):
        size = (starts[(k + 1) % len(starts)] - first - 1) % count + 1
        left, middle, right = points[first], points[(first + size // 2) % count], points[(first + size - 1) % count]
        distance = norm(middle[0] - view.x, middle[1] - view.y)
        radius = (norm(left[0] - right[0], left[1] - right[1]) + distance * abs(view.increment)) / 2
        if size >= 2 and radius <= LARGEST and distance < SIGHT:
            # Seen from outside, a disc's points lie on average pi / 4 of its radius before its centre.
            x, y = -view.x, -view.y
            for i in range(first, first + size):
                x, y = x + points[i % count, 0] / size, y + points[i % count, 1] / size
            scale = 1 + math.pi / 4 * radius / norm(x, y)
            blobs[found, :3] = view.x + x * scale, view.y + y * scale, radius
            blobs[found, 3:5], blobs[found, 5:7], blobs[found, 7:] = left, middle, right
            found += 1
    return blobs[:found]


@kernel
def _is_break(view: View, i: int) -> bool:
    """Whether point i begins a new thing: after a gap, or in the notch between two that walk side by side."""
    points = view.points
    distance = norm(points[i, 0] - view.x, points[i, 1] - view.y)
    if norm(points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1]) > 0.1 + 2 * distance * abs(
        view.increment
    ):
        return True
    depth = _notch(view, i)
    return depth > 0.035 and _notch(view, i - 1) < depth >= _notch(view, (i + 1) % len(points))


@kernel
def _notch(view: View, i: int) -> float:
    """How far point i lies behind the chord between the points about 0.12 m to either side of it."""
    points = view.points
    spacing = max(POINT_SPACING, norm(points[i, 0] - view.x, points[i, 1] - view.y) * abs(view.increment))
    span = max(int(0.12 / spacing), 1)
    before, after = (i - span) % len(points), (i + span) % len(points)
    ax, ay, bx, by = points[before, 0], points[before, 1], points[after, 0], points[after, 1]
    chord = norm(bx - ax, by - ay)
    behind = (points[i, 0] - ax) * (by - ay) - (points[i, 1] - ay) * (bx - ax)
    return behind * np.sign(view.increment) / chord if 0 < chord < 0.5 else 0.0


@kernel
def _have_moved(blobs: np.ndarray, view: View, old_blobs: np.ndarray, old_view: View, smear: float) -> np.ndarray:
    moved = np.array([_is_seen_through(old_view, blob, smear) for blob in blobs])
    for old in old_blobs:  # What walks straight away from the lidar only ever enters its own shadow.
        if len(blobs) and _is_seen_through(view, old, smear):
            apart = np.hypot(blobs[:, 0] - old[0], blobs[:, 1] - old[1])
            if SEEN_THROUGH < apart.min() < FASTEST * LOOK_BACK:
                moved[apart.argmin()] |= abs(blobs[apart.argmin(), 2] - old[2]) < 0.05
    return moved


@kernel
def _is_seen_through(view: View, blob: np.ndarray, smear: float) -> bool:
    """Whether the scan shows free space all round one of the blob's points, by more than error or smear explain."""
    for x, y in ((blob[3], blob[4]), (blob[5], blob[6]), (blob[7], blob[8])):
        distance = norm(x - view.x, y - view.y)
        pad, least = (0.03 + 0.01 * distance) / distance + smear, math.inf
        for turn in (0.0, -pad, pad, -pad / 2, pad / 2):
            least = min(least, seen_beyond(view, x - turn * (y - view.y), y + turn * (x - view.x)))
        if least > SEEN_THROUGH:
            return True
    return False


@kernel
def apart_from(points: np.ndarray, movers: np.ndarray) -> np.ndarray:
    """Those of (N, 2) `points` that are on no mover, nor on the ground that one has just left."""
    keep = np.ones(len(points), np.bool_)
    for x, y, vx, vy, radius in movers:
        for i in range(len(points)):
            if abs(points[i, 0] - x) < 1.5 and abs(points[i, 1] - y) < 1.5:
                keep[i] &= segment_distance(points[i, 0], points[i, 1], x, y, x - vx / 3, y - vy / 3) > radius + 0.08
    return points[keep]
