"""When a place will be clear, found by playing its recent dwells forward from the last switch seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

FUTURES, CYCLES = 256, 24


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


def play_forward(
    blocked: Sequence[float], free: Sequence[float], switch: Sighting, latest: Sighting, at: float, needed: float
) -> Forecast | None:
    """Draw futures that begin at `switch.start`, and keep those that agree with both sightings. None if few do."""
    rng = np.random.default_rng(0)  # The same question gets the same answer.
    pair = (blocked, free) if switch.occupied else (free, blocked)
    dwells = np.stack([_draw(each, rng) for each in pair], axis=2).reshape(FUTURES, -1)
    ends = switch.start + _skipped(pair, latest.start - switch.start, rng) + dwells.cumsum(axis=1)
    starts = ends - dwells
    clear = np.arange(2 * CYCLES) % 2 == switch.occupied
    agrees = ((starts <= latest.start + 1e-6) & (latest.end <= ends) & (clear != latest.occupied)).any(axis=1)
    agrees &= dwells[:, 0] >= switch.end - switch.start
    opens = np.maximum(starts, at)
    usable = clear & (ends - opens > needed)
    kept = np.flatnonzero(agrees & usable.any(axis=1))
    if len(kept) < FUTURES // 50:
        return None
    first = kept, usable[kept].argmax(axis=1)
    waits = opens[first] - at
    return Forecast(float(waits.mean()), float(np.quantile(waits, 0.9)), float((ends - opens)[first].mean()))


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
