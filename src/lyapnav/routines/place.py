"""The routine of a place, such as a passage that cats parade through, learned while the robot runs."""

from __future__ import annotations

import math
import statistics
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lyapnav.routines.debounce import Debouncer
from lyapnav.routines.forecast import Forecast, Futures, Sighting, play_forward
from lyapnav.routines.loop import Review, Supervisor
from lyapnav.routines.model import Event, Model, Settings
from lyapnav.routines.monitor import Violation

OCCUPIED, CLEAR = "occupied", "clear"


@dataclass(frozen=True)
class PlaceSettings:
    clear_hold: float = 1.5  # s; a shorter gap, as between two cats, does not clear the place.
    occupied_hold: float = 0.3  # s; anything briefer is noise.
    blind: float = 2.0  # s without an observation, after which a switch may have been missed.
    support: int = 3  # Whole dwells of each kind before a schedule is believed; at least 2.
    memory: int = 8  # Dwells of each kind that a forecast uses.
    spread: float = 0.25  # Largest standard deviation of the occupied dwells, as a share of their mean.
    shortest: float = 0.0  # s; if it is occupied for less on average, its routine is not worth trusting.
    tolerance: float = 0.25  # Wider than for logs, as a place is judged on few dwells.


class _Dwell(NamedTuple):
    occupied: bool
    seconds: float
    conforms: bool


class PlaceRoutine:
    """Feed it what is seen of one place; ask it when that place will be clear. Time is always an argument."""

    def __init__(
        self, name: str = "place", criteria: Sequence[str] = (), settings: PlaceSettings | None = None
    ) -> None:
        self.name, self.settings = name, settings or PlaceSettings()
        self.doubt: str | None = "no routine has been learned yet"  # Why there is no forecast, or None.
        tolerance = self.settings.tolerance
        model = Model(Settings(granularity=0.25, early=tolerance, late=tolerance, slack=self.settings.occupied_hold))
        self._supervisor = Supervisor(model, criteria)
        self._debouncer, self._now = Debouncer(), -math.inf
        self._stays = 0  # Since the place came into sight. The start of the first was not seen.
        self._switch: Sighting | None = None  # The latest stay whose start was seen.
        self._latest: Sighting | None = None  # The latest stay.
        self._dwells = {state: deque[float](maxlen=self.settings.memory) for state in (False, True)}
        self._blockages = deque[float](maxlen=4 * self.settings.memory)  # Whether or not they kept to a routine.
        self._unreviewed: list[_Dwell] = []  # From a violation on.

    @property
    def model(self) -> Model:
        """The adopted automaton, for `store.save`, `to_uppaal` or `to_svg`."""
        return self._supervisor.model

    @property
    def summary(self) -> str:
        """A trusted routine in words."""
        blocked, free = (statistics.mean(self._dwells[state]) for state in (True, False))
        return f"occupied for about {blocked:.0f} s, then clear for about {free:.0f} s"

    def occupied(self, now: float) -> bool | None:
        """What the place is seen to be; None while it is out of sight."""
        label = self._debouncer.label
        return label == OCCUPIED if label and 0 <= now - self._now <= self.settings.blind else None

    def observe(self, time: float, occupied: bool) -> list[Violation | Review]:
        """Take one look at the place, and return the news. Do not call it while the place is out of sight."""
        if not 0 <= time - self._now <= self.settings.blind:
            self._lose_sight(time)
        self._now = time
        hold = self.settings.occupied_hold if occupied else self.settings.clear_hold
        onset = self._debouncer.update(time, OCCUPIED if occupied else CLEAR, hold)
        news = [] if onset is None else self._switched(onset, occupied)
        if self._latest and self._debouncer.label and self._debouncer.challenger is None:
            self._latest = replace(self._latest, end=time)
            self._switch = self._latest if self._stays > 1 else self._switch
            for overdue in self._supervisor.tick(time):
                self.doubt = overdue.message
                news.append(overdue)
        return news

    def forecast(self, at: float, needed: float = 0.0) -> Forecast | None:
        """The wait, from time `at`, for a clear spell of `needed` seconds. None means: do not count on a routine."""
        futures = self._futures()
        return futures.forecast(at, needed) if futures else None

    def waits(self, times: np.ndarray, needed: float = 0.0) -> np.ndarray:
        """The forecast's mean wait from each of `times`; empty if there is no routine to count on."""
        futures = self._futures()
        return futures.waits(times, needed) if futures else np.empty(0)

    def guesses(self, times: np.ndarray) -> np.ndarray:
        """Like `waits`, for a place without a routine: the blockage last seen may end at any moment, as others have."""
        latest = self._latest
        if not latest or len(self._blockages) < 2 or statistics.fmean(self._blockages) < self.settings.shortest:
            return np.empty(0)
        usual = max(statistics.fmean(self._blockages), latest.end - latest.start)
        return latest.occupied * usual * np.exp(-np.maximum(times - latest.end, 0) / usual)

    def _futures(self) -> Futures | None:
        if self.doubt or not self._switch or not self._latest:
            return None
        return play_forward(list(self._dwells[True]), list(self._dwells[False]), self._switch, self._latest)

    def _lose_sight(self, time: float) -> None:
        self._supervisor.end_run()
        self._debouncer, self._stays = Debouncer(), 0
        if time < self._now:  # The clock was set back, so the phase is lost too.
            self._switch = self._latest = None

    def _switched(self, onset: float, occupied: bool) -> list[Violation | Review]:
        violation = self._supervisor.observe(Event(onset, OCCUPIED if occupied else CLEAR, self.name))
        if self._switch and self._stays > 1:
            self._record(not occupied, onset - self._switch.start, conforms=violation is None)
        self._latest, self._stays = Sighting(occupied, onset, onset), self._stays + 1
        self._switch = self._latest if self._stays > 1 else self._switch
        # Until a model has been adopted everything is new, which is not news.
        news: list[Violation | Review] = [violation] if violation and self.model.actors else []
        if self._unreviewed and (outcome := self._review()):
            return [*news, outcome]
        return news

    def _record(self, occupied: bool, dwell: float, conforms: bool) -> None:
        if occupied:
            self._blockages.append(dwell)
        if conforms and not self._unreviewed:
            self._dwells[occupied].append(dwell)
            self.doubt = self._irregularity()
        else:
            self._unreviewed.append(_Dwell(occupied, dwell, conforms))
            self.doubt = "the schedule has changed and is being learned" if self.model.actors else self.doubt

    def _review(self) -> Review | None:
        """Review once the old schedule has resumed for a cycle, or a new one has enough support."""
        had_routine = self._irregularity() is None
        # The dwell that broke a routine may belong to neither the old schedule nor a new one.
        fresh = self._unreviewed[1:] if had_routine else self._unreviewed
        resumed = [dwell.conforms for dwell in fresh[-2:]] == [True, True]
        support = min(sum(dwell.occupied == state for dwell in fresh) for state in self._dwells)
        outcome = self._supervisor.review() if resumed or support >= self.settings.support else None
        if outcome is None:
            return None
        for state, dwells in self._dwells.items():
            if had_routine and not resumed:
                dwells.clear()
            dwells.extend(
                d.seconds for d in fresh if d.occupied == state and (outcome.adopted or (resumed and d.conforms))
            )
        self._unreviewed = []
        self.doubt = self._irregularity() if outcome.adopted or resumed else outcome.reason
        return outcome

    def _irregularity(self) -> str | None:
        blocked = self._dwells[True]
        if min(map(len, self._dwells.values())) < self.settings.support:
            return "no routine has been learned yet"
        if statistics.stdev(blocked) > self.settings.spread * statistics.mean(blocked):
            return f"it stays occupied for anything from {min(blocked):.0f} to {max(blocked):.0f} s"
        if statistics.mean(blocked) < self.settings.shortest:
            return "it is never occupied for long"
        return None
