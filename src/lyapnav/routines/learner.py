"""Incremental learning of timed automata, after J. Vain's Algorithm 1 (Tallinn University of Technology, 2010)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from lyapnav.routines.model import Automaton, Box, Event, Model, Settings, Stay, cut_off_stays, dwell_between, hull
from lyapnav.world.errors import InputError

OPEN_RUNS = 256  # A later log can continue this many of the latest runs; the bound keeps model files small.


def learn(events: Sequence[Event], model: Model | None = None) -> Model:
    """Add a trace to `model`, in place, or to a new one. A run goes on where it stopped, unless time starts again."""
    model = Model() if model is None else model
    if model.runs:
        _end_restarted_runs(model, events)
    for event in events:
        observe(model, event)
    for run in list(model.runs)[:-OPEN_RUNS]:
        end_run(model, run)
    return model


def observe(model: Model, event: Event) -> None:
    """Learn from one event."""
    run = model.runs.setdefault(event.run, {})
    stay = run.get(event.actor)
    if stay is None:
        run[event.actor] = _begin(model, event)
        return
    require_order(event, stay.seen)
    stay.seen = event.time
    if event.motion != stay.motion:
        _switch(model, run, stay, event)
        stay.motion, stay.since, stay.first = event.motion, event.time, False


def end_run(model: Model, run: str) -> None:
    """Stop watching a run. Its last stays teach no dwell, only that they can last that long."""
    stays = model.runs.pop(run, {})
    for actor, lasted in cut_off_stays(stays).items():
        lingered, motion = model.actors[actor].lingered, stays[actor].motion
        lingered[motion] = max(lingered.get(motion, 0.0), lasted)


def require_order(event: Event, latest: float) -> None:
    if not latest <= event.time < math.inf:
        raise InputError(f"{event.actor!r} has time {event.time} after {latest}; sort the events or start a new run")


def _end_restarted_runs(model: Model, events: Sequence[Event]) -> None:
    starts: dict[tuple[str, str], float] = {}
    for event in events:
        starts.setdefault((event.run, event.actor), event.time)
    for (run, actor), time in starts.items():
        stay = model.runs.get(run, {}).get(actor)
        if stay and (time < stay.seen or time == stay.began):
            end_run(model, run)


def _begin(model: Model, event: Event) -> Stay:
    automaton = model.actors.setdefault(event.actor, Automaton())
    automaton.edges.setdefault(event.motion, {})
    if event.motion not in automaton.first:
        automaton.first.append(event.motion)
    return Stay(event.motion, event.time, event.time, event.time)


def _switch(model: Model, run: Mapping[str, Stay], stay: Stay, event: Event) -> None:
    automaton, waiting = model.actors[event.actor], stay.motion in model.settings.waits
    dwell = None if stay.first or waiting else dwell_between(stay.since, event.time)
    automaton.edges.setdefault(event.motion, {})
    boxes = automaton.edges[stay.motion].setdefault(event.motion, [])
    others = {actor: other.motion for actor, other in run.items() if other is not stay} if waiting else {}
    box = _containing(_knowing(others, boxes) if others else boxes, dwell, event.state)
    box = box or _extended(boxes, dwell, event.state, automaton, model.settings)
    box.count += 1
    for actor, motion in others.items():
        if motion not in box.partners.setdefault(actor, []):
            box.partners[actor].append(motion)


def _knowing(others: Mapping[str, str], boxes: list[Box]) -> list[Box]:
    return [box for box in boxes if all(motion in box.partners.get(actor, ()) for actor, motion in others.items())]


def _containing(boxes: list[Box], dwell: float | None, state: Mapping[str, float]) -> Box | None:
    """The first box that holds the switch. Nearly every event ends here, hence the plain loops."""
    values = state.items()
    for box in boxes:
        span = box.dwell
        if span is None if dwell is None else span is not None and span[0] <= dwell <= span[1]:
            for name, value in values:
                span = box.state.get(name)
                if span is None or not span[0] <= value <= span[1]:
                    break
            else:
                return box
    return None


def _extended(
    boxes: list[Box], dwell: float | None, state: Mapping[str, float], automaton: Automaton, settings: Settings
) -> Box:
    """Grow the box that needs it least and stays within the granularity; failing that, add a box."""
    for name, value in state.items():
        automaton.ranges[name] = hull(automaton.ranges.get(name), value)
    widths = {name: settings.state_width(name, automaton.ranges[name]) for name in state}
    growths = [_growth(box, dwell, state, widths, settings) for box in boxes]
    least = min(growths, default=math.inf)
    if least == math.inf:
        boxes.append(Box(None))
    box = boxes[growths.index(least) if least < math.inf else -1]
    box.dwell = None if dwell is None else hull(box.dwell, dwell)
    box.state.update({name: hull(box.state.get(name), value) for name, value in state.items()})
    return box


def _growth(
    box: Box, dwell: float | None, state: Mapping[str, float], widths: Mapping[str, float], settings: Settings
) -> float:
    """How much the box must grow, in granularities summed over its axes; infinite if it would get too wide."""
    if (dwell is None) != (box.dwell is None):
        return math.inf
    axes = [(box.state[name], value, widths[name]) for name, value in state.items() if name in box.state]
    if dwell is not None and box.dwell is not None:
        axes.append((box.dwell, dwell, settings.dwell_width(min(box.dwell[0], dwell))))
    total = 0.0
    for (low, high), value, width in axes:
        beyond = max(low - value, value - high)
        if beyond > 0:
            if high - low + beyond > width:
                return math.inf
            total += beyond / width
    return total
