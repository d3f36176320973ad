"""When a place will be clear, found by playing its recent dwells forward from the last switch seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

FUTURES, CYCLES = 256, 24
FEWEST = FUTURES // 50  # futures on which a forecast may rest


@dataclass(frozen=True)
class Forecast:
    """Seconds from the time asked about until the place is clear for long enough."""

    wait: float  # The mean.
    longest_wait: float  # Nine futures in ten are no worse.
    clear_for: float  # How long it then stays clear, on average.


@dataclass(frozen=True)
class Sighting:
    """The place was in one state throughout this time."""

    occupied: bool
    start: float
    end: float


@dataclass(frozen=True)
class Futures:
    """Clear spells, with a row for each way in which things may go on."""

    starts: np.ndarray
    ends: np.ndarray

    def forecast(self, at: float, needed: float) -> Forecast | None:
        waits, lengths = (each[0] for each in self._first_spells(np.array([at]), needed))
        if (found := np.isfinite(waits)).sum() < FEWEST:
            return None
        waits, lengths = waits[found], lengths[found]
        return Forecast(float(waits.mean()), float(np.quantile(waits, 0.9)), float(lengths.mean()))

    def waits(self, times: np.ndarray, needed: float) -> np.ndarray:
        """The mean wait from each of `times`; empty if that cannot be told for all of them."""
        waits = self._first_spells(times, needed)[0]
        found = np.isfinite(waits)
        return waits.mean(axis=1, where=found) if found.sum(axis=1).min() >= FEWEST else np.empty(0)

    def _first_spells(self, times: np.ndarray, needed: float) -> tuple[np.ndarray, np.ndarray]:
        """By time and future, the wait for a spell that is long enough (infinite if there is none), and its length."""
        waits, lengths = np.full((2, len(times), len(self.starts)), np.inf)
        for start, end in zip(self.starts.T, self.ends.T, strict=True):
            if end.max(initial=-np.inf) > times.min():
                opens = np.maximum(start, times[:, None])
                first = (end - opens > needed) & np.isinf(waits)
                waits, lengths = np.where(first, opens - times[:, None], waits), np.where(first, end - opens, lengths)
                if np.isfinite(waits).all():
                    break
        return waits, lengths


def play_forward(blocked: Sequence[float], free: Sequence[float], switch: Sighting, latest: Sighting) -> Futures:
    """Draw futures that begin at `switch.start`, and keep those that agree with both sightings."""
    rng = np.random.default_rng(0)  # The same question gets the same answer.
    pair = (blocked, free) if switch.occupied else (free, blocked)
    dwells = np.stack([_draw(each, rng) for each in pair], axis=2).reshape(FUTURES, -1)
    ends = switch.start + _skipped(pair, latest.start - switch.start, rng) + dwells.cumsum(axis=1)
    starts = ends - dwells
    clear = np.arange(2 * CYCLES) % 2 == switch.occupied
    agrees = ((starts <= latest.start + 1e-6) & (latest.end <= ends) & (clear != latest.occupied)).any(axis=1)
    agrees &= dwells[:, 0] >= switch.end - switch.start
    return Futures(starts[agrees][:, clear], ends[agrees][:, clear])


def _draw(dwells: Sequence[float], rng: np.random.Generator) -> np.ndarray:
    """Log-normal dwells, widened as the mean of so few is itself uncertain."""
    logs = np.log(dwells)
    spread = max(float(logs.std(ddof=1)), 0.02)
    mean = rng.normal(logs.mean(), spread / np.sqrt(len(logs)), (FUTURES, 1))
    return np.exp(rng.normal(mean, spread, (FUTURES, CYCLES)))


def _skipped(pair: Sequence[Sequence[float]], unseen: float, rng: np.random.Generator) -> np.ndarray | float:
    """The time taken by whole cycles that passed unseen, so that a long absence costs no more than a short one."""
    period, variance = sum(np.mean(each) for each in pair), sum(np.var(each, ddof=1) for each in pair)
    cycles = int(unseen / period) - CYCLES // 3
    if cycles <= 0:
        return 0.0
    drift = rng.normal(0, np.sqrt(variance * (cycles + cycles**2 / len(pair[0]))), (FUTURES, 1))
    return cycles * period + drift % period
