"""Following the robot from scan to scan."""

import numpy as np

from lyapnav.mapping.outline import Outline
from lyapnav.mapping.search import search
from lyapnav.mapping.surface import SUBSTANTIAL, Match, Spread, Surface
from lyapnav.world.geometry import Pose

HITS = 240  # matched per scan
BASIN = Spread(0.08, 0.04)  # A guess worse than this may lead the matcher astray.
SLIP = Spread(0.6, 0.5)  # searched when the fit falls
SURPRISE = 0.015  # the fit that a pose forfeits at one standard deviation from its guess
FALL = 0.75  # of the usual fit
CONVINCING, BETTER = 0.5, 0.15  # the fit, and the gain in fit, that justify a pose which odometry calls unlikely


def spread_after(move: Pose) -> Spread:
    """How wrong odometry may be about `move`."""
    distance, turn = move.distance(Pose()), abs(move.yaw)
    return Spread(0.003 + 0.15 * distance + 0.03 * turn, 0.003 + 0.1 * distance + 0.15 * turn)


def recover(surface: Surface, hits: np.ndarray, match: Match, window: Spread) -> Match:
    """A pose near that of `match` that fits far better, if there is one."""
    if len(hits) * CONVINCING < SUBSTANTIAL:
        return match
    found = search(surface, hits, match.pose, window)[0]
    return found if found.fit > max(CONVINCING, match.fit + BETTER) else match


def _likeliest(surface: Surface, hits: np.ndarray, match: Match, guess: Pose, spread: Spread) -> Match:
    """Weigh fit against distance from the guess: along a corridor, the pose one door back may fit as well."""

    def merit(other: Match) -> float:
        off = guess.inverse().compose(other.pose)
        return other.fit - SURPRISE * ((off.distance(Pose()) / spread.position) ** 2 + (off.yaw / spread.yaw) ** 2)

    return max(match, *search(surface, hits, guess, Spread(3 * spread.position, 3 * spread.yaw)), key=merit)


class Tracker:
    """A searched pose must gain `margin` in fit over the guess. A saved map needs one, since it may be outdated."""

    def __init__(self, margin: float) -> None:
        self._margin = margin
        self._usual_fit = 0.0

    def track(self, surface: Surface, outline: Outline, guess: Pose, spread: Spread) -> Match:
        """Refine the guess, and search around it if it was vague or the scan suddenly fits worse."""
        hits = outline.hits(HITS)
        match = surface.refine(hits, guess, spread)
        if spread.position > BASIN.position or spread.yaw > BASIN.yaw:
            found = _likeliest(surface, hits, match, guess, spread)
            match = found if not self._margin or found.fit > match.fit + self._margin else match
        if match.fit < FALL * self._usual_fit:
            match = recover(surface, hits, match, SLIP)
        self._usual_fit += 0.2 * (match.fit - self._usual_fit)
        return match
