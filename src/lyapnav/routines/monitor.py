"""Online conformance (rtioco): every switch, and every delay, must be one that the model allows."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from lyapnav.routines.guards import Exit, deadlines, describe_dwells, dwells_by_target, exits
from lyapnav.routines.learner import require_order
from lyapnav.routines.model import Event, Model, dwell_between

Kind = Literal["wrong", "early", "late", "missing"]
HISTORY = 8  # Switches kept for a counterexample.


@dataclass(frozen=True)
class Violation:
    kind: Kind
    time: float
    row: int | None  # Of the event that showed it.
    trace: tuple[Event, ...]  # The actor's latest switches, ending with the offending one unless that is missing.
    expected: tuple[Exit, ...]
    message: str

    def to_json(self) -> dict[str, Any]:
        last = self.trace[-1]
        return {
            "row": self.row,
            "kind": self.kind,
            "time": self.time,
            "actor": last.actor,
            "run": last.run,
            "motion": last.motion,
            "expected": [_exit_to_json(way) for way in self.expected],
            "message": self.message,
            "counterexample": [{"row": e.row, "time": e.time, "motion": e.motion, **_state(e)} for e in self.trace],
        }


@dataclass
class _Track:
    switches: deque[Event]
    seen: float
    overdue: bool = False


class Monitor:
    """Follows actors through their automata. After a violation it carries on from the motion that was observed."""

    def __init__(self, model: Model) -> None:
        self._runs: dict[str, dict[str, _Track]] = {}
        self.use(model)

    def use(self, model: Model) -> None:
        """Judge by another model from now on, without losing track of anyone."""
        self._deadlines = deadlines(model)
        self._exits = {(*key, first): exits(model, *key, first) for key in self._deadlines for first in (False, True)}

    def observe(self, event: Event) -> Violation | None:
        """Judge one event. Call `tick` too: a switch that never comes raises no event."""
        run = self._runs.setdefault(event.run, {})
        track = run.get(event.actor)
        if track is None:
            run[event.actor] = _Track(deque([event], HISTORY), event.time)
            return self._judge_start(event)
        require_order(event, track.seen)
        track.seen = event.time
        if event.motion == track.switches[-1].motion:
            return None
        violation = self._judge(track, event, {actor: other.switches[-1].motion for actor, other in run.items()})
        track.switches.append(event)
        track.overdue = False
        return violation

    def tick(self, now: float, run: str = "", row: int | None = None) -> list[Violation]:
        """Switches that have become overdue by `now`, each reported once."""
        found = []
        for track in self._runs.get(run, {}).values():
            last = track.switches[-1]
            dwell, deadline = dwell_between(last.time, now), self._deadlines.get((last.actor, last.motion), math.inf)
            if len(track.switches) > 1 and dwell > deadline and not track.overdue:
                track.overdue = True
                ways = self._ways(track)
                message = f"{last.actor!r} is still in {last.motion!r} after {dwell:g} s; expected {_describe(ways)}"
                found.append(Violation("missing", now, row, tuple(track.switches), tuple(ways), message))
        return found

    def end_run(self, run: str = "") -> None:
        self._runs.pop(run, None)

    def _ways(self, track: _Track) -> list[Exit]:
        last = track.switches[-1]
        return self._exits.get((last.actor, last.motion, len(track.switches) == 1), [])

    def _judge_start(self, event: Event) -> Violation | None:
        if (event.actor, event.motion) in self._deadlines:
            return None
        known = [Exit(motion, (0.0, math.inf), {}, {}, 0) for actor, motion in self._deadlines if actor == event.actor]
        message = f"{event.actor!r} has never been seen" + (f" in {event.motion!r}" if known else "")
        return Violation("wrong", event.time, event.row, (event,), tuple(known), message)

    def _judge(self, track: _Track, event: Event, others: Mapping[str, str]) -> Violation | None:
        last, ways = track.switches[-1], self._ways(track)
        if (last.actor, last.motion) not in self._deadlines:  # Reported when it began; only a known motion ends that.
            return self._judge_start(event)
        dwell = dwell_between(last.time, event.time)
        for way in ways:  # Nearly every switch ends here, so the cheapest tests come first.
            if way.target == event.motion and way.dwell[0] <= dwell <= way.dwell[1] and way.fits(event.state, others):
                return None
        to_target = [way for way in ways if way.target == event.motion]
        windows = [way.dwell for way in to_target if way.fits(event.state, others)]
        kind = _mistimed(dwell, windows) if windows else "wrong"
        message = f"{event.actor!r} went from {last.motion!r} to {event.motion!r} after {dwell:g} s"
        if to_target and not windows:
            situation = {**event.state, **{actor: others.get(actor) for actor in to_target[0].partners}}
            message += f" with {situation}, which no guard of that switch allows"
        else:
            message += f"; expected {_describe(ways)}"
        return Violation(kind, event.time, event.row, (*track.switches, event), tuple(ways), message)


def replay(model: Model, events: Iterable[Event], until: float | None = None) -> list[Violation]:
    """All violations in a log, one per fault: a switch that is overdue and then comes is not also missing."""
    monitor, found = Monitor(model), []
    missing: dict[tuple[str, str], Violation] = {}
    event = None
    for event in events:
        if violation := monitor.observe(event):
            found.append(violation)
            if len(violation.trace) > 1:
                missing.pop((event.run, event.actor), None)
        for violation in monitor.tick(event.time, event.run, event.row):
            missing[event.run, violation.trace[-1].actor] = violation
    overdue = monitor.tick(until, event.run, event.row) if event and until is not None else []
    return sorted([*found, *missing.values(), *overdue], key=lambda violation: violation.row or 0)


def _mistimed(dwell: float, windows: Sequence[tuple[float, float]]) -> Kind:
    """Between two windows, a switch is named after the nearer."""
    low, _ = min(windows, key=lambda window: max(window[0] - dwell, dwell - window[1]))
    return "early" if dwell < low else "late"


def _describe(ways: Sequence[Exit]) -> str:
    options = [f"{target!r} after {describe_dwells(dwells)}" for target, dwells in dwells_by_target(ways).items()]
    return ", or ".join(options) or "no further switch"


def _exit_to_json(way: Exit) -> dict[str, Any]:
    earliest, latest = way.dwell
    times = {"earliest": round(earliest, 6), "latest": round(latest, 6) if latest < math.inf else None}
    return {"motion": way.target, **times, "state": dict(way.state), "partners": dict(way.partners)}


def _state(event: Event) -> dict[str, Any]:
    return {"state": dict(event.state)} if event.state else {}
