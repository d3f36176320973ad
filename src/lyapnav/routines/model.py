"""What has been observed: per actor, boxes of dwell and state with counts. Guards are derived from these."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple

from lyapnav.world.errors import InputError

Interval = tuple[float, float]  # Closed at both ends.
DEFAULT_ACTOR = "actor"
NO_STATE: Mapping[str, float] = MappingProxyType({})


class Event(NamedTuple):
    """From `time` (seconds) on, `actor` does `motion`. Repeating the current motion only says that it goes on."""

    time: float
    motion: str
    actor: str = DEFAULT_ACTOR
    run: str = ""
    state: Mapping[str, float] = NO_STATE
    row: int | None = None


@dataclass(frozen=True)
class Settings:
    """How coarsely switches are grouped, and how far outside a group one still conforms."""

    granularity: float = 2.0  # A box of dwells is at most this many times its shortest dwell wide.
    early: float = 0.2  # Tolerance: a guard opens at the shortest dwell seen, over 1 + early,
    late: float = 0.05  # and closes at the longest, times 1 + late.
    slack: float = 0.0  # s, added to the tolerance: the uncertainty of the time stamps.
    widths: Mapping[str, float] = field(default_factory=dict)  # Absolute granularity of "time" or a state variable.
    waits: tuple[str, ...] = ()  # Motions that end when the other actors are ready, however long that takes.

    def __post_init__(self) -> None:
        numbers = {"granularity": self.granularity, "early": self.early, "late": self.late, "slack": self.slack}
        for name, value in {**numbers, **{f"the width of {k!r}": v for k, v in self.widths.items()}}.items():
            if not 0 <= value < math.inf:
                raise InputError(f"{name} is {value}; give a finite number, zero or more")

    def dwell_width(self, shortest: float) -> float:
        return self.widths.get("time", self.granularity * shortest)

    def state_width(self, name: str, seen: Interval) -> float:
        """Half the range seen so far unless set, so that the variable's unit does not matter."""
        return self.widths.get(name, (seen[1] - seen[0]) / 2)


@dataclass(slots=True)
class Box:
    """The hull of switches between two motions that count as the same switch."""

    dwell: Interval | None  # None out of a wait, or out of a run's first motion, whose start is unknown.
    state: dict[str, Interval] = field(default_factory=dict)
    partners: dict[str, list[str]] = field(default_factory=dict)  # What the others were doing when a wait ended.
    count: int = 0


@dataclass
class Automaton:
    """One actor's routine: a location per motion and an edge per box."""

    edges: dict[str, dict[str, list[Box]]] = field(default_factory=dict)  # By source, then target; has every motion.
    first: list[str] = field(default_factory=list)  # Motions in which a run began.
    ranges: dict[str, Interval] = field(default_factory=dict)  # Of each state variable, over all switches.
    lingered: dict[str, float] = field(default_factory=dict)  # s, the longest stay that the end of a run cut off.


@dataclass(slots=True)
class Stay:
    """Where an actor is in a run that may go on."""

    motion: str
    since: float
    seen: float  # Time of the actor's latest event.
    began: float  # Time of its first event in this run.
    first: bool = True


@dataclass
class Model:
    """Automata that run in parallel, and the open runs that a later log may continue."""

    settings: Settings = field(default_factory=Settings)
    actors: dict[str, Automaton] = field(default_factory=dict)
    runs: dict[str, dict[str, Stay]] = field(default_factory=dict)  # By run, then actor.


def hull(interval: Interval | None, value: float) -> Interval:
    return (value, value) if interval is None else (min(interval[0], value), max(interval[1], value))


def dwell_between(since: float, now: float) -> float:
    """Whole microseconds, so that a dwell does not depend on the clock's origin through rounding."""
    return round((now - since) * 1e6) / 1e6


def cut_off_stays(run: Mapping[str, Stay]) -> dict[str, float]:
    """For each actor, how long its last motion had lasted when the run's last event happened."""
    end = max((stay.seen for stay in run.values()), default=0.0)
    return {actor: dwell_between(stay.since, end) for actor, stay in run.items() if not stay.first}
