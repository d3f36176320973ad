"""Where the lidar cannot see: what probably lies there when the robot starts, and which sectors stay hidden."""

import math

import numpy as np

from lyapnav.world.footprint import Footprint, body_distance
from lyapnav.world.geometry import Pose, resample
from lyapnav.world.scan import POINT_SPACING, View, seen_beyond

STEP = POINT_SPACING / 2  # m between guessed points
TANGENT = 0.15  # m of a surface that give its direction
LOOKS = 6  # in a row that must show nothing in a sector before it is reported
LOOK_PERIOD = 0.5  # s


def bridges(view: View, ranges: np.ndarray, body: Pose, footprint: Footprint, near: float) -> np.ndarray:
    """(N, 2) points across each gap in the returns whose two ends are both `near` the lidar.

    A wall that runs into the blind ring, or out of the field of view, and comes out again, is there in between. If the
    robot itself is in between, they are two surfaces, and each is taken to run straight on.
    """

    def is_outside(points: np.ndarray) -> np.ndarray:
        return np.array([body_distance(x, y, *footprint) > 0 for x, y in body.inverse().apply(points).tolist()], bool)

    ends = view.points[np.hypot(*(view.points - (view.x, view.y)).T) < near]
    guesses = [np.empty((0, 2))]
    for i in range(len(ends)):
        chord = resample(np.array([ends[i - 1], ends[i]]), STEP)[1:-1]
        if is_outside(chord).all():
            guesses.append(chord)
        else:
            guesses += [_run_on(ends, ends[i - 1], near), _run_on(ends, ends[i], near)]
    points = np.vstack(guesses)
    # A return from farther off shows that nothing is on its beam, even in the blind ring. No return shows nothing.
    echoes = view._replace(blind=0.0, free=np.where(np.isfinite(ranges), view.free, 0.0))
    is_unseen = np.array([seen_beyond(echoes, x, y) == -math.inf for x, y in points.tolist()], bool)
    return points[is_unseen & is_outside(points)]


def _run_on(surfaces: np.ndarray, end: np.ndarray, length: float) -> np.ndarray:
    """(N, 2) points that continue whichever of the `surfaces` stops at `end`."""
    last = surfaces[np.hypot(*(surfaces - end).T) < TANGENT]
    ahead = end - last.mean(axis=0)
    if len(last) < 3:
        return np.empty((0, 2))
    along = np.linalg.svd(last - last.mean(axis=0))[2][0]
    return end + np.outer(np.arange(STEP, length, STEP), along * np.sign(along @ ahead))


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
