"""Criteria in a subset of Uppaal's query language: `A[] p` (always) and `E<> p` (reachable)."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from lyapnav.routines.compose import Network, in_ticks
from lyapnav.routines.table import fold
from lyapnav.world.errors import InputError

NO_DEADLOCK = "A[] not deadlock"
_TOKEN = re.compile(r"""A\s*\[\s*\]|E\s*<\s*>|"[^"]*"|'[^']*'|(?<=[<>=])\s*\d*\.?\d+|\w+|<=|>=|==|&&|\|\||\S""")
_SYNONYMS = {"&&": "and", "||": "or", "!": "not"}
_COMPARISONS = ("<", "<=", "==", ">=", ">")


@dataclass(frozen=True)
class Deadlock:
    pass


@dataclass(frozen=True)
class In:
    actor: str
    motion: str


@dataclass(frozen=True)
class Clock:
    actor: str
    low: float  # ticks
    high: float


@dataclass(frozen=True)
class Not:
    term: Formula


@dataclass(frozen=True)
class Either:
    terms: tuple[Formula, ...]


@dataclass(frozen=True)
class Both:
    terms: tuple[Formula, ...]


Formula = Deadlock | In | Clock | Not | Either | Both


@dataclass(frozen=True)
class Query:
    text: str
    always: bool
    formula: Formula


def parse(text: str, network: Network) -> Query:
    return _Parser(text, network).query()


def atoms(formula: Formula) -> Iterator[Deadlock | In | Clock]:
    if isinstance(formula, Not):
        yield from atoms(formula.term)
    elif isinstance(formula, Either | Both):
        for term in formula.terms:
            yield from atoms(term)
    else:
        yield formula


class _Parser:
    """Recursive descent; from loosest to tightest: imply, or, and, not."""

    def __init__(self, text: str, network: Network) -> None:
        self._text, self._network = text, network
        self._tokens = [_SYNONYMS.get(token, token.strip()) for token in reversed(_TOKEN.findall(text))]

    def query(self) -> Query:
        quantifier = "".join(self._next("A[] or E<>").split())
        if quantifier not in ("A[]", "E<>"):
            raise self._error("begin with A[] (always) or E<> (reachable)")
        formula = self._implication()
        if self._tokens:
            raise self._error(f"did not expect {self._tokens[-1]!r}; put names with spaces or signs in quotes")
        return Query(self._text, quantifier == "A[]", formula)

    def _implication(self) -> Formula:
        premise = self._disjunction()
        return Either((Not(premise), self._implication())) if self._take("imply") else premise

    def _disjunction(self) -> Formula:
        term = self._conjunction()
        return Either((term, self._disjunction())) if self._take("or") else term

    def _conjunction(self) -> Formula:
        term = self._term()
        return Both((term, self._conjunction())) if self._take("and") else term

    def _term(self) -> Formula:
        if self._take("not"):
            return Not(self._term())
        if self._take("deadlock"):
            return Deadlock()
        if self._take("("):
            formula = self._implication()
            self._require(")")
            return formula
        actor = self._name("actor", list(self._network.actors))
        self._require(".")
        if len(self._tokens) > 1 and self._tokens[-2] in _COMPARISONS:
            return self._clock(actor)
        return In(actor, self._name("motion", [location.motion for location in self._network.actors[actor]]))

    def _clock(self, actor: str) -> Clock:
        self._require("clock")
        comparison, number = self._next("a comparison"), self._next("seconds")
        if not re.fullmatch(r"\d*\.?\d+", number):
            raise self._error(f"compare the clock with a number of seconds, not {number!r}")
        ticks = in_ticks(float(number), self._network.tick)
        if ticks % 1:
            raise self._error(f"{number} s is no multiple of the tick, {self._network.tick:g} s; pass a finer --tick")
        low = {">": ticks + 1, ">=": ticks, "==": ticks}.get(comparison, 0)
        return Clock(actor, low, {"<": ticks - 1, "<=": ticks, "==": ticks}.get(comparison, math.inf))

    def _name(self, what: str, known: list[str]) -> str:
        token = self._next(f"the {what}")
        name = token[1:-1] if len(token) > 1 and token[0] in "\"'" else token
        matches = [name] if name in known else [each for each in known if fold(each) == fold(name)]
        if not matches:
            raise self._error(f"unknown {what} {name!r}; choose from {sorted(set(known))}, in quotes if need be")
        return matches[0]

    def _next(self, wanted: str) -> str:
        if not self._tokens:
            raise self._error(f"it ends where {wanted} should follow")
        return self._tokens.pop()

    def _take(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def _require(self, token: str) -> None:
        if (found := self._next(repr(token))) != token:
            raise self._error(f"expected {token!r}, not {found!r}")

    def _error(self, problem: str) -> InputError:
        return InputError(f"query {self._text!r}: {problem}")
