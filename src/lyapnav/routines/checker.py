"""Reachability, safety and deadlock of the composed model, by breadth-first search over clock zones."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from lyapnav.routines import zones
from lyapnav.routines.compose import TICK, Edge, Network, compose
from lyapnav.routines.model import Event, Model
from lyapnav.routines.queries import NO_DEADLOCK, Both, Clock, Deadlock, Formula, In, Not, Query, atoms, parse
from lyapnav.routines.witness import switch_times

MOST_STATES = 50_000
Places = tuple[int, ...]  # A location for each actor.


@dataclass(frozen=True)
class Verdict:
    query: str
    holds: bool | None  # None if the search reached its limit first.
    reason: str
    trace: tuple[Event, ...] = ()  # First motions, then switches: to the failure, or to what is reachable.


class _Node(NamedTuple):
    places: Places
    zone: zones.Zone
    parent: _Node | None = None
    move: tuple[int, Edge] | None = None


def check(model: Model, queries: Sequence[str] = (), tick: float = TICK, limit: int = MOST_STATES) -> list[Verdict]:
    """Decide each query; with none, that there is no deadlock."""
    network = compose(model, tick)
    parsed = [parse(text, network) for text in queries or [NO_DEADLOCK]]
    return [decide(network, query, limit) for query in parsed]


def decide(network: Network, query: Query, limit: int = MOST_STATES) -> Verdict:
    target = Not(query.formula) if query.always else query.formula
    named = [atom for atom in atoms(target) if not isinstance(atom, Deadlock)]
    if Deadlock() not in atoms(target):
        network = network.around(atom.actor for atom in named)
    elif target in (Deadlock(), Not(Not(Deadlock()))) and any(_never_stuck(network, a) for a in network.actors):
        return Verdict(query.text, query.always, "some actor can always go on")
    count = 0
    for count, node in enumerate(_explore(network, _ceilings(network, named)), 1):
        for bounds in _cases(target, network, node.places):
            if zones.within(node.zone, bounds) is not None:
                return Verdict(query.text, not query.always, *_witness(network, node, bounds))
        if count >= limit:
            return Verdict(query.text, None, f"undecided after {limit} states; raise --limit or coarsen --tick")
    return Verdict(query.text, query.always, f"no {'counterexample' if query.always else 'match'} in {count} states")


def _never_stuck(network: Network, actor: str) -> bool:
    """One such actor rules out a deadlock, without a look at all the actors' combinations."""
    return all(any(not edge.partners for edge in location.edges) for location in network.actors[actor])


def _explore(network: Network, ceilings: np.ndarray) -> Iterator[_Node]:
    """Every reachable state, in zones that no earlier one covers."""
    firsts = [[place for place, location in enumerate(each) if location.first] for each in network.actors.values()]
    start = zones.origin(len(firsts))
    pending: deque[Iterator[_Node]] = deque([(_Node(places, start) for places in product(*firsts))])
    passed: dict[Places, np.ndarray] = {}
    while pending:
        for node in pending.popleft():
            invariants = [location.invariant for location in network.locations(node.places).values()]
            zone = zones.blurred(zones.delayed(node.zone, invariants), ceilings)
            known = passed.get(node.places, np.empty((0, *zone.shape)))
            if not (zone <= known).all(axis=(1, 2)).any():
                passed[node.places] = np.concatenate([known[~(known <= zone).all(axis=(1, 2))], zone[None]])
                yield (node := node._replace(zone=zone))
                pending.append(_successors(network, node))


def _successors(network: Network, node: _Node) -> Iterator[_Node]:
    for index, edge in network.moves(node.places):
        zone = zones.within(node.zone, [(index + 1, edge.low, edge.high)])
        if zone is not None:
            places = (*node.places[:index], edge.target, *node.places[index + 1 :])
            yield _Node(places, zones.reset(zone, index + 1), node, (index, edge))


def _ceilings(network: Network, named: Sequence[In | Clock]) -> np.ndarray:
    ceilings = [0.0]
    for actor, locations in network.actors.items():
        compared: list[Edge | Clock] = [atom for atom in named if isinstance(atom, Clock) and atom.actor == actor]
        compared += [edge for location in locations for edge in location.edges]
        ceilings.append(max([0, *(n for each in compared for n in (each.low, each.high) if n < math.inf)]))
    return np.array(ceilings)


def _cases(formula: Formula, network: Network, places: Places, truth: bool = True) -> list[list[zones.Bound]]:
    """The alternative sets of clock bounds under which the formula has that truth value in these locations."""
    if isinstance(formula, Not):
        return _cases(formula.term, network, places, not truth)
    if isinstance(formula, Deadlock):
        return [[]] if truth != bool(network.moves(places)) else []
    if isinstance(formula, In):
        return [[]] if truth == (network.locations(places)[formula.actor].motion == formula.motion) else []
    if isinstance(formula, Clock):
        clock, low, high = list(network.actors).index(formula.actor) + 1, formula.low, formula.high
        spans = [(low, high)] if truth else [(0, low - 1), (high + 1, math.inf)]
        return [[(clock, *span)] for span in spans if span[0] < math.inf]
    parts = [_cases(term, network, places, truth) for term in formula.terms]
    if isinstance(formula, Both) == truth:
        return [[bound for case in choice for bound in case] for choice in product(*parts)]
    return [case for part in parts for case in part]


def _witness(network: Network, node: _Node, bounds: Sequence[zones.Bound]) -> tuple[str, tuple[Event, ...]]:
    path = [node]
    while path[-1].parent:
        path.append(path[-1].parent)
    path.reverse()
    stops = [network.locations(step.places) for step in path]
    moves = [step.move for step in path if step.move]
    *times, end = (round(ticks * network.tick, 9) for ticks in switch_times(stops, moves, bounds))
    trace = [Event(0.0, location.motion, actor) for actor, location in stops[0].items()]
    for time, stop, (index, _) in zip(times, stops[1:], moves, strict=True):
        actor = list(stop)[index]
        trace.append(Event(time, stop[actor].motion, actor))
    where = " and ".join(f"{actor!r} is in {location.motion!r}" for actor, location in stops[-1].items())
    return f"at {end:g} s {where}", tuple(trace)
