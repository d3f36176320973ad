"""Held-out conformance on the Timed Up and Go log, beside ml4cps."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from lyapnav.routines.learner import learn
from lyapnav.routines.log import Layout, read_log
from lyapnav.routines.model import Event
from lyapnav.routines.monitor import replay

TRAINING_SUBJECTS = 16
Run = Sequence[Event]
Judge = Callable[[Run, int], bool]  # Whether it accepts the switch at this index of the run.


def measure(path: Path) -> dict[str, Any]:
    events = read_log(path, Layout("t_ms", run=["subject", "run"], time_unit="ms")).events
    runs = [list(run) for _, run in groupby(events, lambda event: event.run)]
    subjects = sorted({_subject(run) for run in runs})[:TRAINING_SUBJECTS]
    training, test = ([run for run in runs if (_subject(run) in subjects) == side] for side in (True, False))
    results: dict[str, Any] = {"lyapnav": _score(_ours(training), test)}
    try:
        results["ml4cps"] = _score(_ml4cps(training), test)
    except ModuleNotFoundError as error:
        results["ml4cps"] = f"not run: {error}"
    return results


def _subject(run: Run) -> str:
    return run[0].run.partition("/")[0]


def _score(accepts: Judge, runs: Sequence[Run]) -> dict[str, float]:
    """A run's first dwell is left out, as its start is unknown. A flag counts only at the slowed switch itself."""
    switches = [(run, index) for run in runs for index in range(2, len(run))]
    accepted = sum(accepts(run, index) for run, index in switches)
    flagged = sum(not accepts(_tripled(run, index), index) for run, index in switches)
    return {"switches": len(switches), "accepted": accepted, "flagged": flagged}


def _tripled(run: Run, index: int) -> Run:
    extra = 2 * (run[index].time - run[index - 1].time)
    return [*run[:index], *(event._replace(time=event.time + extra) for event in run[index:])]


def _ours(training: Sequence[Run]) -> Judge:
    model = learn([event for run in training for event in run])
    return lambda run, index: all(violation.row != run[index].row for violation in replay(model, run))


def _ml4cps(training: Sequence[Run]) -> Judge:
    """It records each edge's delays but has no timed monitor, so their least and greatest serve as the guard."""
    from ml4cps.automata.learn import simple_learn_from_event_logs
    from pandas import DataFrame

    frames = [DataFrame({"m": [event.motion for event in run]}, [event.time for event in run]) for run in training]
    with contextlib.redirect_stdout(io.StringIO()):
        automaton = simple_learn_from_event_logs(frames)
    delays = {(source, target): data["timing"] for source, target, *_, data in automaton.get_transitions()}

    def accepts(run: Run, index: int) -> bool:
        before, after = run[index - 1 : index + 1]
        seen = delays.get((f"m.{before.motion}", f"m.{after.motion}"))
        return seen is not None and min(seen) - 1e-9 <= after.time - before.time <= max(seen) + 1e-9

    return accepts
