"""Where the lidar cannot see: what probably lies there when the robot starts, and which sectors stay hidden."""

import math

import numpy as np

from lyapnav.world.footprint import Footprint, body_distance
from lyapnav.world.geometry import Pose, resample
from lyapnav.world.messages import Scan
from lyapnav.world.scan import POINT_SPACING, View, seen_beyond

STEP = POINT_SPACING / 2  # m between guessed points
BIASED = 0.03  # m beyond the blind ring within which a range may have come back only because noise lengthened it
GAP, GRAZING = 0.05, 0.15  # m, and m per metre of range, between two points at which a surface ends
DISPROVED = 0.05  # m by which a beam must pass a guess to end it
STRAIGHT = 0.02  # m by which a wall's points may miss its line
STRETCHES = (0.8, 0.4, 0.2, 0.1, 0.05)  # m of a surface that are tried for its direction
RUNS_ON = 3  # times as far as it is seen to be straight
LOOKS = 6  # in a row that must show nothing in a sector before it is reported
LOOK_PERIOD = 0.5  # s


def hidden_walls(view: View, scan: Scan, body: Pose, footprint: Footprint, near: float) -> np.ndarray:
    """(N, 2) points, `near` the lidar, where the surfaces in view probably go on unseen.

    A wall that runs into the blind ring, or out of the field of view, runs straight on. A gap whose two ends are both
    near is closed too, unless the robot itself is in between.
    """
    lidar, edge = np.array([view.x, view.y]), view.blind + BIASED
    # A return from farther off shows that nothing is on its beam, even in the blind ring. No return shows nothing.
    echoes = view._replace(
        blind=0.0, free=np.where((edge < scan.ranges) & (scan.ranges < scan.range_max), view.free, 0.0)
    )

    def is_outside(point: np.ndarray) -> bool:
        return body_distance(*body.inverse().compose(Pose(*point))[:2], *footprint) > 0

    walls = _surfaces(view.points - lidar, edge, near + 2 * STRETCHES[0])
    chords = [chord for chord in _chords(view.points - lidar, near) if all(map(is_outside, lidar + chord))]
    lines = [_run_on(wall[::way]) for wall in walls for way in (1, -1)] + chords + [chord[::-1] for chord in chords]
    guesses = []
    for line in lines:
        for point in lidar + line[np.hypot(*line.T) < near]:
            if (beyond := seen_beyond(echoes, *point)) > DISPROVED:
                break
            if beyond == -math.inf and is_outside(point):
                guesses.append(point)
    return np.reshape(guesses, (-1, 2))


def _chords(points: np.ndarray, near: float) -> list[np.ndarray]:
    """Lines across the gaps between a scan's near points, which are given from the lidar."""
    ends = points[np.hypot(*points.T) < near]
    return [
        resample(np.array(pair), STEP)[1:-1]
        for pair in zip(np.roll(ends, 1, axis=0), ends, strict=True)
        if math.dist(*pair) > 2 * STEP
    ]


def _surfaces(points: np.ndarray, nearest: float, farthest: float) -> list[np.ndarray]:
    """The unbroken runs among a scan's points, which are given from the lidar."""
    distances = np.hypot(*points.T)
    points = points[(nearest < distances) & (distances < farthest)]
    starts = np.flatnonzero(np.hypot(*(points - np.roll(points, 1, axis=0)).T) > GAP + GRAZING * np.hypot(*points.T))
    runs = np.split(np.roll(points, -starts[0], axis=0), starts[1:] - starts[0]) if len(starts) else []
    return [run for run in runs if len(run) > 2]


def _run_on(surface: np.ndarray) -> np.ndarray:
    """(N, 2) points that continue, past its first point, the straight stretch with which `surface` begins."""
    reached = np.maximum.accumulate(np.hypot(*(surface - surface[0]).T))
    for length in STRETCHES:
        stretch = surface[: max(np.count_nonzero(reached < length), 3)]
        middle = stretch.mean(axis=0)
        along, across = np.linalg.svd(stretch - middle, full_matrices=False)[2]
        if abs((stretch - middle) @ across).max() < STRAIGHT:
            half = (surface[0] - middle) @ along
            onwards = np.arange(abs(half), abs(half) * (1 + 2 * RUNS_ON), STEP)
            return np.asarray(middle + np.outer(onwards, along * np.sign(half)))
    return np.empty((0, 2))


class HiddenSectors:
    """The bearings within the field of view that keep giving no usable range, as behind the robot's own posts."""

    def __init__(self) -> None:
        self._misses = np.zeros(360, int)  # by degree, from -180
        self._looked = -math.inf
        self._said = ""

    def news(self, view: View, body: Pose, now: float) -> str | None:
        """One sentence, when the sectors have changed."""
        if abs(now - self._looked) < LOOK_PERIOD:
            return None
        self._looked = now
        if view.free.all() and not self._misses.any():
            return None
        bearings = np.degrees(view.first - body.yaw + view.increment * np.arange(len(view.free)))
        degrees = (np.rint(bearings).astype(int) + 180) % 360
        self._misses[degrees[view.free == 0]] += 1
        self._misses[degrees[view.free > 0]] = 0
        hidden = np.pad(self._misses >= LOOKS, 1)
        edges = np.flatnonzero(hidden[1:] != hidden[:-1]).reshape(-1, 2) - 180
        sectors = ", ".join(f"{first} to {last - 1}" for first, last in edges)
        if sectors == self._said:
            return None
        self._said = sectors
        if not sectors:
            return "No sector of the lidar is hidden."
        return f"The lidar sees nothing at bearings {sectors} degrees, so the floor there counts as unseen."
