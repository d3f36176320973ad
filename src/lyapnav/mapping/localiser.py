"""Localisation in a saved map."""

import numpy as np

from lyapnav.mapping.borders import surface_of
from lyapnav.mapping.outline import Outline
from lyapnav.mapping.search import search
from lyapnav.mapping.surface import Match, Spread, placed
from lyapnav.mapping.tracker import BASIN, BETTER, CONVINCING, HITS, Tracker, recover
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import SOLID_FROM, Grid

CLICK = Spread(0.35, 0.25)  # of an initial pose
RECOVERY = Spread(1.5, 0.8)  # searched while the scan does not agree with the map
DRIFT = Spread(0.05, 0.02)  # of odometry, at worst, per metre
DOUBTFUL = 0.6  # a fit below which the scan is checked against the map
CHECK_PERIOD = 0.5  # s
LASTING = 4  # failed checks in a row
THROUGH = 0.4  # m that a beam goes on past a wall of the map before it counts against the pose


class Localiser:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._surface = surface_of(grid)
        self._tracker = Tracker(margin=BETTER)
        self._checked = -np.inf
        self._failures = 0
        self._adrift = 0.0  # m driven since a scan last fixed the position
        self._last = Pose()

    @property
    def lost(self) -> bool:
        return self._failures >= LASTING

    def locate(self, outline: Outline, guess: Pose, spread: Spread, now: float) -> Pose:
        if spread == CLICK:
            self._last, self._adrift, self._failures = guess, 0.0, 0
        match = self._tracker.track(self._surface, outline, guess, spread)
        if abs(now - self._checked) >= CHECK_PERIOD:
            self._checked = now
            match = self._check(outline, self._undo_drift(outline, match))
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

    def _check(self, outline: Outline, match: Match) -> Match:
        if match.fit >= DOUBTFUL or self._agrees(outline, match):
            self._failures = 0
            return match
        self._failures += 1
        found = recover(self._surface, outline.hits(HITS), match, RECOVERY)
        return found if self._agrees(outline, found) else match

    def _agrees(self, outline: Outline, match: Match) -> bool:
        """Furniture and people stop beams short, which is no fault of the pose. Beams that pass through walls are."""
        ends = placed(outline.hits(60), match.pose)[:, :2]
        if not len(ends):
            return True
        lidar = np.array(outline.lidar(match.pose))
        lengths = np.hypot(*(ends - lidar).T)
        along = np.arange(0.0, min(lengths.max(), 8.0), self._grid.resolution)
        beams = (ends - lidar) / lengths[:, None]
        samples = lidar + along[:, None, None] * beams
        walls = (self._grid.values_at(samples.reshape(-1, 2)) >= SOLID_FROM).reshape(len(along), -1)
        through = (walls & (along[:, None] < lengths - THROUGH)).any(axis=0)
        # A beam that ends in something solid may only show that it is smaller than it was drawn.
        shrunk = self._grid.values_at(ends + self._grid.resolution * beams) >= SOLID_FROM
        against = np.mean(through * np.where(shrunk, 1 / 3, 1.0))
        on_floor = 0 <= self._grid.values_at(lidar[None])[0] < SOLID_FROM
        return bool(against <= 0.3 * match.fit + 0.05 and (on_floor or match.fit > 0.2))
