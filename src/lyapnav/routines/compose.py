"""The learned automata as a network on integer ticks: what the checker explores and the export writes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from lyapnav.routines.guards import Exit, exits, merged
from lyapnav.routines.model import Interval, Model
from lyapnav.world.errors import InputError

TICK = 0.1  # s
MOST_TICKS = 2**29  # Uppaal's clock bounds must stay well inside 32 bits.


@dataclass(frozen=True)
class Edge:
    target: int
    low: int
    high: float  # Whole ticks, or infinite.
    state: Mapping[str, Interval]
    partners: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Location:
    motion: str
    first: bool  # The stay in which watching began: it may end at once.
    edges: tuple[Edge, ...]

    @property
    def invariant(self) -> float:
        return max((edge.high for edge in self.edges), default=math.inf)


@dataclass(frozen=True)
class Network:
    """One clock per actor, reset by each of its switches. Only waits look at other actors, and they have no deadline.

    So time can never stop, and whether a state is a deadlock depends on its locations alone.
    """

    actors: Mapping[str, tuple[Location, ...]]
    tick: float

    def locations(self, places: Sequence[int]) -> dict[str, Location]:
        return {actor: each[place] for (actor, each), place in zip(self.actors.items(), places, strict=True)}

    def moves(self, places: Sequence[int]) -> list[tuple[int, Edge]]:
        """The edges that partners allow, each with its actor's index."""
        here = self.locations(places)
        return [
            (index, edge)
            for index, location in enumerate(here.values())
            for edge in location.edges
            if all(here[actor].motion in ready for actor, ready in edge.partners.items())
        ]

    def around(self, actors: Iterable[str]) -> Network:
        """These actors and all that they wait for. The others cannot change what these can do."""
        kept, pending = set(), list(actors)
        while pending:
            kept.add(actor := pending.pop())
            pending += {p for location in self.actors[actor] for edge in location.edges for p in edge.partners} - kept
        return Network({actor: each for actor, each in self.actors.items() if actor in kept}, self.tick)


def compose(model: Model, tick: float = TICK, with_state: bool = False) -> Network:
    """State guards never block, as actors move as they please; leaving them out lets many edges merge."""
    if not 0 < tick < math.inf:
        raise InputError(f"the tick is {tick} s; give a positive number")
    return Network({actor: _locations(model, actor, tick, with_state) for actor in model.actors}, tick)


def in_ticks(seconds: float, tick: float) -> float:
    """Without the last digits' noise, which would turn 0.3 / 0.1 into 2 when rounded down."""
    if seconds / tick > MOST_TICKS:
        raise InputError(f"{seconds:g} s is too many ticks of {tick:g} s for a 32-bit clock; pass a larger --tick")
    return round(seconds / tick, 6)


def _locations(model: Model, actor: str, tick: float, with_state: bool) -> tuple[Location, ...]:
    automaton = model.actors[actor]
    index = {motion: place for place, motion in enumerate(automaton.edges)}
    locations = []
    for motion, first in [(m, False) for m in automaton.edges] + [(m, True) for m in automaton.first]:
        ways = _cut_short(model, actor, motion) if first else exits(model, actor, motion)
        ways = ways if with_state else [replace(way, state={}) for way in ways]
        locations.append(Location(motion, first, _edges(ways, index, tick)))
    return tuple(locations)


def _cut_short(model: Model, actor: str, motion: str) -> list[Exit]:
    """The exits from what is left of an ordinary stay when watching begins."""
    longest = max((way.dwell[1] for way in exits(model, actor, motion)), default=math.inf)
    return [replace(way, dwell=(0.0, longest)) for way in exits(model, actor, motion, first=True)]


def _edges(ways: Sequence[Exit], index: Mapping[str, int], tick: float) -> tuple[Edge, ...]:
    """Exits that differ only in overlapping dwells become one edge. Bounds are rounded outward."""
    alike: dict[str, list[Exit]] = {}
    for way in ways:
        alike.setdefault(repr((way.target, way.state, way.partners)), []).append(way)
    return tuple(
        Edge(index[group[0].target], int(low), high, group[0].state, group[0].partners)
        for group in alike.values()
        for low, high in merged(_outward(way.dwell, tick) for way in group)
    )


def _outward(dwell: Interval, tick: float) -> Interval:
    low, high = dwell
    return math.floor(in_ticks(low, tick)), high if high == math.inf else math.ceil(in_ticks(high, tick))
