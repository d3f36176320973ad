"""Event logs: a row per switch, or per sample, with a time and a motion."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, repeat
from operator import attrgetter
from pathlib import Path

from lyapnav.routines.cells import decimal_mark, is_numeric, numbers, seconds
from lyapnav.routines.model import DEFAULT_ACTOR, NO_STATE, Event, Model
from lyapnav.routines.store import write
from lyapnav.routines.table import Table, fold, read_table


@dataclass(frozen=True)
class Layout:
    """Which columns hold what. Left at None, `actor` and `run` are used if present, and all other numbers are state."""

    time: str = "time"
    motion: str | None = "motion"  # None for tracks that have no labels yet.
    actor: str | None = None
    run: Sequence[str] | None = None  # Several columns can name a run together.
    state: Sequence[str] | None = None
    time_unit: str = "s"
    time_format: str | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Log:
    events: list[Event]  # Run by run, each in order of time.
    notes: list[str]  # What the reader decided by itself.


def read_log(path: Path, layout: Layout | None = None, model: Model | None = None) -> Log:
    """Read a log. Labels that differ only in letter case or spacing are one label, spelt as in `model`."""
    layout, known, notes = layout or Layout(), model.actors if model else {}, list[str]()
    named = [name for name in (layout.time, layout.motion, layout.actor, *(layout.run or ())) if name]
    table = read_table(path, [*named, *(layout.state or ())])
    taken = {fold(name) for name in named}
    actor = layout.actor or ("actor" if "actor" in set(table.names) - taken else None)
    run = layout.run if layout.run is not None else sorted({"run"} & set(table.names) - taken)
    state = _state_names(table, layout, taken | {fold(name) for name in (actor or "", *run)}, notes)
    mark = layout.decimal or decimal_mark(table, [layout.time, *state])
    motions = [motion for automaton in known.values() for motion in automaton.edges]
    rows = zip(
        seconds(table, layout.time, mark, layout.time_unit, layout.time_format),
        _labels(table, layout.motion, motions, notes) if layout.motion else repeat(""),
        _labels(table, actor, known, notes)
        if actor
        else repeat(next(iter(known)) if len(known) == 1 else DEFAULT_ACTOR),
        map("/".join, zip(*(_labels(table, name, (), notes) for name in run), strict=True)) if run else repeat(""),
        _states(table, state, mark),
        count(1),
        strict=False,
    )
    return Log(_in_order(table, map(Event._make, rows)), notes)


def write_log(path: Path, events: Sequence[Event]) -> None:
    names = list(dict.fromkeys(name for event in events for name in event.state))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["run", "time", "actor", "motion", *names])
    for event in events:
        state = [event.state.get(name, "") for name in names]
        writer.writerow([event.run or "1", round(event.time, 6), event.actor, event.motion, *state])
    write(path, text.getvalue().encode())


def _state_names(table: Table, layout: Layout, taken: set[str], notes: list[str]) -> list[str]:
    if layout.state is not None:
        return [fold(name) for name in layout.state]
    spare = [name for name in dict.fromkeys(table.names) if name and name not in taken]
    state = sorted(name for name in spare if is_numeric(table.column(name)))
    if state:
        notes.append(f"columns {state} are state; --state chooses others")
    if ignored := [name for name in spare if name not in state]:
        notes.append(f"columns {ignored} hold no numbers and are ignored")
    return state


def _states(table: Table, names: Sequence[str], mark: str) -> Iterable[Mapping[str, float]]:
    if not names:
        return repeat(NO_STATE)
    states: list[dict[str, float]] = [{} for _ in table.lines]
    for name in names:
        for state, value in zip(states, numbers(table, name, mark), strict=True):
            if value is not None:
                state[name] = value
    return states


def _labels(table: Table, name: str, known: Iterable[str], notes: list[str]) -> list[str]:
    cells = table.column(name)
    if "" in cells:
        raise table.error(cells.index(""), f"{name!r} is empty; fill it in or delete the row")
    spellings = {fold(label): label for label in known}
    labels = {cell: spellings.setdefault(fold(cell), cell) for cell in dict.fromkeys(cells)}
    notes += [f"{cell!r} is read as {label!r}" for cell, label in labels.items() if cell != label]
    return [labels[cell] for cell in cells]


def _in_order(table: Table, events: Iterable[Event]) -> list[Event]:
    """Actors may be listed one after the other, but each one's own time must not go back within a run."""
    runs: dict[str, list[Event]] = {}
    latest: dict[tuple[str, str], float] = {}
    for index, event in enumerate(events):
        key = event.run, event.actor
        if event.time < latest.get(key, event.time):
            back = f"time goes back by {latest[key] - event.time:g} s"
            raise table.error(
                index, f"{back}; sort the rows by time, or name the columns that tell runs apart in --run"
            )
        latest[key] = event.time
        runs.setdefault(event.run, []).append(event)
    return [event for run in runs.values() for event in sorted(run, key=attrgetter("time"))]
