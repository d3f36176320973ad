"""Localisation in a saved map."""

import numpy as np

from lyapnav.mapping.borders import surface_of
from lyapnav.mapping.outline import Outline
from lyapnav.mapping.search import search
from lyapnav.mapping.surface import Match, Spread, placed
from lyapnav.mapping.tracker import BASIN, BETTER, CONVINCING, HITS, Tracker, recover
from lyapnav.world.agreement import Checks, agrees
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid

CLICK = Spread(0.35, 0.25)  # of an initial pose
RECOVERY = Spread(1.5, 0.8)  # searched while the scan does not agree with the map
DRIFT = Spread(0.05, 0.02)  # of odometry, at worst, per metre
DOUBTFUL = 0.6  # a fit below which the scan is checked against the map


class Localiser:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._surface = surface_of(grid)
        self._tracker = Tracker(margin=BETTER)
        self._checks = Checks()
        self._adrift = 0.0  # m driven since a scan last fixed the position
        self._last = Pose()

    @property
    def lost(self) -> bool:
        return self._checks.is_lost

    def locate(self, outline: Outline, guess: Pose, spread: Spread, now: float) -> Pose:
        if spread == CLICK:
            self._last, self._adrift, self._checks.failures = guess, 0.0, 0
        match = self._tracker.track(self._surface, outline, guess, spread)
        if self._checks.is_due(now):
            match = self._check(outline, self._undo_drift(outline, match), now)
        self._adrift = 0.0 if match.firm and match.fit >= CONVINCING else self._adrift + self._last.distance(guess)
        self._last = match.pose
        return match.pose

    def _undo_drift(self, outline: Outline, match: Match) -> Match:
        """After a bare corridor or an open hall, the next landmark may be out of the matcher's reach."""
        window = Spread(*np.minimum(np.multiply(DRIFT, self._adrift), RECOVERY).tolist())
        if window.position < BASIN.position or not len(hits := outline.hits(HITS)):
            return match
        found = search(self._surface, hits, match.pose, window)[0]
        near = found.pose.distance(match.pose) < window.position + BASIN.position
        return found if near and found.firm and found.fit > max(CONVINCING, match.fit + 0.04) else match

    def _check(self, outline: Outline, match: Match, now: float) -> Match:
        self._checks.note(match.fit >= DOUBTFUL or self._agrees(outline, match), now)
        if not self._checks.failures:
            return match
        found = recover(self._surface, outline.hits(HITS), match, RECOVERY)
        return found if self._agrees(outline, found) else match

    def _agrees(self, outline: Outline, match: Match) -> bool:
        lidar, ends = np.array(outline.lidar(match.pose)), placed(outline.hits(60), match.pose)[:, :2]
        return agrees(self._grid, lidar, ends, match.fit)
