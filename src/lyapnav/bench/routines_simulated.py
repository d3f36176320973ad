"""The routines benchmarks that make their own data."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from lyapnav.bench.routines_cats import MOTIONS, lidar_track, passage
from lyapnav.routines import store
from lyapnav.routines.learner import learn
from lyapnav.routines.log import read_log
from lyapnav.routines.place import PlaceRoutine
from lyapnav.routines.recogniser import FLOOR, steadied

TRACKS = 60  # For training, and as many again for the test.
HOUR = 3600.0  # s
Draw = Callable[[np.random.Generator, float], float]  # A dwell that begins at this time.
SCHEDULES: dict[str, tuple[Draw, Draw]] = {  # Blocked, then free.
    "jittered": (lambda rng, _: rng.uniform(27, 33), lambda rng, _: rng.uniform(18, 22)),
    "changed": (
        lambda rng, t: rng.uniform(0.9, 1.1) * (30 if t < HOUR / 2 else 55),
        lambda rng, _: rng.uniform(18, 22),
    ),
    "uniform": (lambda rng, _: rng.uniform(5, 55), lambda rng, _: rng.uniform(5, 35)),
    "exponential": (lambda rng, _: 2 + rng.exponential(28), lambda rng, _: 2 + rng.exponential(18)),
}


def recognition(seed: int) -> dict[str, Any]:
    """The share of held-out samples labelled correctly: by each detector, raw and steadied, and by all together."""
    from lyapnav.learning.motions import train_recogniser

    tracks = [lidar_track(2 * TRACKS * seed + number) for number in range(2 * TRACKS)]
    recogniser, test = train_recogniser(tracks[:TRACKS], seed), tracks[TRACKS:]
    names, guesses = np.array(recogniser.motions), dict[str, list[str]]()
    for track in test:
        for name, odds in recogniser.detect(track).items():
            guesses.setdefault(name, []).extend(names[odds.argmax(axis=1)])
            guesses.setdefault(f"{name}, steadied", []).extend(names[steadied(np.log(odds + FLOOR), track.times)])
        guesses.setdefault("combined", []).extend(recogniser.label(track))
    truth = np.concatenate([track.motions for track in test])
    shares = {name: round(float(np.mean(np.array(each) == truth)), 4) for name, each in guesses.items()}
    true = sum(before != after for track in test for before, after in pairwise(track.motions))
    found = sum(len(recogniser.switches(track)) - 1 for track in test)
    return {"samples": len(truth), **shares, "switches": {"true": true, "found": found}}


def forecasts(seeds: int) -> dict[str, Any]:
    """Watching a passage for an hour, asking every 5 s while it is blocked: how often it answers, and how well."""
    results = {}
    for name, (blocked, free) in SCHEDULES.items():
        errors = np.concatenate([_forecast_errors(blocked, free, np.random.default_rng(s)) for s in range(seeds)])
        answered = np.abs(errors[~np.isnan(errors)])
        error = round(float(answered.mean()), 2) if len(answered) else None
        results[name] = {"answered": round(len(answered) / len(errors), 3), "mean_error": error}
    return results


def speed(events: int) -> dict[str, Any]:
    """Processor seconds to read a log of three actors, learn it and save the model."""
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for state in (False, True):
            for count in (events // 4, events // 2, events):
                log = _write_log(Path(folder) / "log.csv", count, state)
                start = time.process_time()
                store.save(learn(read_log(log).events), Path(folder) / "model.json")
                results[f"{count} events{' with x and y' * state}"] = round(time.process_time() - start, 2)
    return results


def _forecast_errors(blocked: Draw, free: Draw, rng: np.random.Generator) -> list[float]:
    place, errors = PlaceRoutine(), []
    looks = passage(lambda now: blocked(rng, now), lambda now: free(rng, now))
    for step, (now, remaining) in enumerate(takewhile(lambda look: look[0] < HOUR, looks)):
        place.observe(now, remaining > 0)
        if remaining and step % 50 == 0:
            forecast = place.forecast(now)
            errors.append(forecast.wait - remaining if forecast else np.nan)
    return errors


def _write_log(path: Path, count: int, state: bool) -> Path:
    rng, names = np.random.default_rng(0), list(MOTIONS)
    times = rng.uniform(0.5, 5, count).cumsum()
    motions = rng.integers(1, len(names), (count // 3 + 1, 3)).cumsum(axis=0).ravel() % len(names)
    ends = [f",{x:.2f},{y:.2f}" for x, y in rng.uniform(0, 7, (count, 2)).tolist()] if state else [""] * count
    rows = (f"{now:.3f},cat{k % 3},{names[motions[k]]}{ends[k]}\n" for k, now in enumerate(times.tolist()))
    path.write_text(f"time,actor,motion{',x,y' * state}\n" + "".join(rows))
    return path
