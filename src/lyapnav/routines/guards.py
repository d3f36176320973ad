"""Guards: the observed boxes widened by the tolerance. Monitor, checker, export and drawing all use these."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from lyapnav.routines.model import Automaton, Box, Interval, Model, Settings, cut_off_stays

ANY_TIME: Interval = (0.0, math.inf)
STATE_TOLERANCE = 0.5  # State guards reach this share of the granularity beyond the values seen.


@dataclass(frozen=True)
class Exit:
    """A way out of a motion, and when it is open."""

    target: str
    dwell: Interval  # s
    state: Mapping[str, Interval]
    partners: Mapping[str, Sequence[str]]
    count: int

    def fits(self, state: Mapping[str, float], others: Mapping[str, str]) -> bool:
        """Whether all but the clock allows this exit. What is not observed cannot object."""
        for name, (low, high) in self.state.items():
            if not low <= state.get(name, low) <= high:
                return False
        return all(others[actor] in ready for actor, ready in self.partners.items() if actor in others)


def exits(model: Model, actor: str, motion: str, first: bool = False) -> list[Exit]:
    """The ways out of `motion`. A run's `first` motion began at an unknown time, so it may end at any."""
    automaton, settings = model.actors[actor], model.settings
    targets = automaton.edges.get(motion, {})
    timed = [_window(box.dwell, settings) for boxes in targets.values() for box in boxes if box.dwell]
    # A switch seen only out of a first motion has no dwell of its own, and borrows that of its siblings.
    borrowed = (min(low for low, _ in timed), max(high for _, high in timed)) if timed and not first else ANY_TIME
    found = []
    for target, boxes in targets.items():
        for box in boxes if first else [box for box in boxes if box.dwell] or boxes:
            dwell = _window(box.dwell, settings) if box.dwell and not first else borrowed
            found.append(Exit(target, dwell, _state_windows(box, automaton, settings), box.partners, box.count))
    return found


def deadlines(model: Model) -> dict[tuple[str, str], float]:
    """By actor and motion, the dwell after which a switch is missing: past every exit, and every stay ever seen."""
    longest = {(actor, motion): s for actor, each in model.actors.items() for motion, s in each.lingered.items()}
    for run in model.runs.values():
        for actor, lasted in cut_off_stays(run).items():
            key = actor, run[actor].motion
            longest[key] = max(longest.get(key, 0.0), lasted)
    found = {}
    for actor, automaton in model.actors.items():
        for motion in automaton.edges:
            last_exit = max((way.dwell[1] for way in exits(model, actor, motion)), default=math.inf)
            found[actor, motion] = max(last_exit, longest.get((actor, motion), 0.0))
    return found


def merged(intervals: Iterable[Interval]) -> list[Interval]:
    """The same union, as sorted intervals that do not touch."""
    union: list[Interval] = []
    for low, high in sorted(intervals):
        if union and low <= union[-1][1]:
            union[-1] = (union[-1][0], max(high, union[-1][1]))
        else:
            union.append((low, high))
    return union


def dwells_by_target(ways: Sequence[Exit]) -> dict[str, list[Interval]]:
    targets = dict.fromkeys(way.target for way in ways)
    return {target: merged(way.dwell for way in ways if way.target == target) for target in targets}


def describe_dwells(dwells: Sequence[Interval]) -> str:
    spans = ["any time" if high == math.inf else f"{_brief(low)} to {_brief(high)} s" for low, high in dwells]
    return " or ".join(spans if len(spans) <= 3 else [spans[0], "...", spans[-1]])


def _brief(seconds: float) -> str:
    return f"{seconds:.3g}" if seconds < 100 else f"{seconds:.0f}"


def _window(dwell: Interval, settings: Settings) -> Interval:
    low, high = dwell[0] / (1 + settings.early), dwell[1] * (1 + settings.late)
    return max(0.0, low - settings.slack), high + settings.slack


def _state_windows(box: Box, automaton: Automaton, settings: Settings) -> dict[str, Interval]:
    margins = {name: STATE_TOLERANCE * settings.state_width(name, automaton.ranges[name]) for name in box.state}
    return {name: (low - margins[name], high + margins[name]) for name, (low, high) in box.state.items()}
