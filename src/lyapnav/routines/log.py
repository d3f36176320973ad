"""Event logs: a row per switch, or per sample, with a time and a motion."""

from __future__ import annotations

import csv
import io
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import isnan
from pathlib import Path
from typing import overload

from lyapnav.routines.cells import decimal_mark, is_numeric, numbers, seconds
from lyapnav.routines.model import DEFAULT_ACTOR, Event, Model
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
class Events(Sequence[Event]):
    """A log's columns, from which each event is made when it is read: a list of them takes several times the memory."""

    order: Sequence[int]  # Indices into the columns.
    times: Sequence[float]
    motions: Sequence[str]
    actors: Sequence[str]
    runs: Sequence[str]
    states: Mapping[str, Sequence[float]]  # NaN where a cell has no value.

    def __len__(self) -> int:
        return len(self.order)

    def __iter__(self) -> Iterator[Event]:
        return map(self._event, self.order)

    @overload
    def __getitem__(self, index: int) -> Event: ...
    @overload
    def __getitem__(self, index: slice) -> Events: ...
    def __getitem__(self, index: int | slice) -> Event | Events:
        return replace(self, order=self.order[index]) if isinstance(index, slice) else self._event(self.order[index])

    def _event(self, row: int) -> Event:
        state = {}
        for name, values in self.states.items():
            if not isnan(value := values[row]):
                state[name] = value
        return Event(self.times[row], self.motions[row], self.actors[row], self.runs[row], state, row + 1)


@dataclass(frozen=True)
class Log:
    events: Events  # Run by run, each in order of time.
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
    times = seconds(table, layout.time, mark, layout.time_unit, layout.time_format)
    spellings = [motion for automaton in known.values() for motion in automaton.edges]
    motions = _labels(table, layout.motion, spellings, notes) if layout.motion else [""] * len(times)
    sole_actor = next(iter(known)) if len(known) == 1 else DEFAULT_ACTOR
    actors = _labels(table, actor, known, notes) if actor else [sole_actor] * len(times)
    runs = _runs(table, run, notes) if run else [""] * len(times)
    states = {name: numbers(table, name, mark) for name in state}
    return Log(Events(_order(table, times, actors, runs), times, motions, actors, runs, states), notes)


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


def _runs(table: Table, names: Sequence[str], notes: list[str]) -> list[str]:
    parts = zip(*(_labels(table, name, (), notes) for name in names), strict=True)
    return [sys.intern("/".join(each)) for each in parts]


def _labels(table: Table, name: str, known: Iterable[str], notes: list[str]) -> list[str]:
    cells = table.column(name)
    if "" in cells:
        raise table.error(cells.index(""), f"{name!r} is empty; fill it in or delete the row")
    spellings = {fold(label): label for label in known}
    labels = {cell: spellings.setdefault(fold(cell), cell) for cell in dict.fromkeys(cells)}
    notes += [f"{cell!r} is read as {label!r}" for cell, label in labels.items() if cell != label]
    return [labels[cell] for cell in cells]


def _order(table: Table, times: Sequence[float], actors: Sequence[str], runs: Sequence[str]) -> Sequence[int]:
    """Actors may be listed one after the other, but each one's own time must not go back within a run."""
    rows: dict[str, array[int]] = defaultdict(lambda: array("q"))
    latest: dict[tuple[str, str], float] = {}
    for row, (time, actor, run) in enumerate(zip(times, actors, runs, strict=True)):
        if time < latest.get((run, actor), time):
            back = f"time goes back by {latest[run, actor] - time:g} s"
            raise table.error(row, f"{back}; sort the rows by time, or name the columns that tell runs apart in --run")
        latest[run, actor] = time
        rows[run].append(row)
    return array("q", chain.from_iterable(sorted(each, key=times.__getitem__) for each in rows.values()))
