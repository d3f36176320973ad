"""Export of the composed model as Uppaal XML."""

from __future__ import annotations

import math
import re
import unicodedata
import xml.etree.ElementTree as ET
from collections import Counter
from collections.abc import Sequence

from lyapnav.routines.compose import TICK, Edge, compose
from lyapnav.routines.layout import beside, printable, ring
from lyapnav.routines.model import Interval, Model
from lyapnav.routines.queries import NO_DEADLOCK, Both, Clock, Deadlock, Formula, In, Not, Query, parse
from lyapnav.world.errors import InputError

LEVELS = 30  # The observed range of a state variable is rescaled to 0..LEVELS.
_PROLOGUE = (
    '<?xml version="1.0" encoding="utf-8"?>\n'
    "<!DOCTYPE nta PUBLIC '-//Uppaal Team//DTD Flat System 1.1//EN' "
    "'http://www.it.uu.se/research/group/darts/uppaal/flat-1_2.dtd'>\n"
)


def to_uppaal(model: Model, queries: Sequence[str] = (), tick: float = TICK, levels: int = LEVELS) -> str:
    if not 1 <= levels < 2**15:
        raise InputError(f"cannot rescale state to {levels} levels; give 1 to 32767")
    root = _Export(model, tick, levels).document(queries or [NO_DEADLOCK])
    ET.indent(root)
    return _PROLOGUE + ET.tostring(root, encoding="unicode") + "\n"


class _Names:
    """Identifiers for labels. The prefix keeps them clear of keywords, and a number clear of one another."""

    def __init__(self) -> None:
        self._given: dict[tuple[str, ...], str] = {}

    def __call__(self, prefix: str, *labels: str) -> str:
        if (prefix, *labels) not in self._given:
            plain = unicodedata.normalize("NFKD", "_".join(labels)).encode("ascii", "ignore").decode()
            name = stem = f"{prefix}_{re.sub(r'[^A-Za-z0-9]+', '_', plain)[:48]}"
            taken, number = set(self._given.values()), 1
            while name in taken:
                name = f"{stem}_{(number := number + 1)}"
            self._given[(prefix, *labels)] = name
        return self._given[(prefix, *labels)]


class _Export:
    def __init__(self, model: Model, tick: float, levels: int) -> None:
        self.model, self.levels, self.name = model, levels, _Names()
        self.network = compose(model, tick, with_state=True)
        self.numbers = {actor: {m: k for k, m in enumerate(each.edges)} for actor, each in model.actors.items()}

    def document(self, queries: Sequence[str]) -> ET.Element:
        root, actors = ET.Element("nta"), self.network.actors
        lines = [f"// Learned by lyapnav. One tick of a clock is {self.network.tick:g} s."]
        _add(root, "declaration", "\n".join([*lines, *(line for actor in actors for line in self._declare(actor))]))
        root.extend([self._template(actor) for actor in actors])
        processes = [f"{self.name('p', actor)} = {self.name('T', actor)}();" for actor in actors]
        _add(root, "system", "\n".join([*processes, f"system {', '.join(self.name('p', a) for a in actors)};"]))
        section = ET.SubElement(root, "queries")
        for text in queries:
            query = ET.SubElement(section, "query")
            _add(query, "formula", self._query(parse(text, self.network)))
            _add(query, "comment", printable(text))
        return root

    def _declare(self, actor: str) -> list[str]:
        automaton, numbers = self.model.actors[actor], self.numbers[actor]
        lines = [f"int[0,{len(numbers)}] {self.name('at', actor)} = {numbers[automaton.first[0]]};"]
        lines += [f"broadcast chan {self.name('to', actor, motion)}; // at: {k}" for motion, k in numbers.items()]
        for variable, (low, high) in automaton.ranges.items():
            lines.append(f"int[0,{self.levels}] {self.name('v', actor, variable)} = 0; // from {low:g} to {high:g}")
        return lines

    def _template(self, actor: str) -> ET.Element:
        template, locations = ET.Element("template"), self.network.actors[actor]
        _add(template, "name", self.name("T", actor), 0j)
        _add(template, "declaration", "clock cl;")
        firsts = [place for place, location in enumerate(locations) if location.first]
        points = ring(len(locations) + (len(firsts) > 1), 500)
        for place, location in enumerate(locations):
            element = _add(template, "location", None, points[place], id=self._id(actor, place))
            _add(element, "name", self.name("f" if location.first else "m", location.motion), points[place] - 20 - 35j)
            bound = f"cl <= {location.invariant}" if location.invariant < math.inf else ""
            _label(element, points[place] - 20 + 15j, invariant=bound, comments=printable(location.motion))
        if len(firsts) > 1:
            self._choice_of_start(template, actor, firsts, points)
        else:
            _add(template, "init", ref=self._id(actor, firsts[0]))
        for place, location in enumerate(locations):
            parallel = Counter[int]()
            for edge in location.edges:
                parallel[edge.target] += 1
                bend = beside(points[place], points[edge.target], 90 * parallel[edge.target] - 40)
                self._transition(template, actor, place, edge, bend)
        return template

    def _choice_of_start(self, template: ET.Element, actor: str, firsts: list[int], points: list[complex]) -> None:
        """A template has one initial location, so a committed one chooses among the first motions."""
        start = self._id(actor, len(points) - 1)
        element = _add(template, "location", None, points[-1], id=start)
        _add(element, "name", "l_start", points[-1] - 20 - 35j)
        _add(element, "committed")
        _add(template, "init", ref=start)
        for place in firsts:
            transition = _connect(template, start, self._id(actor, place))
            number = self.numbers[actor][self.network.actors[actor][place].motion]
            _label(transition, (points[-1] + points[place]) / 2, assignment=f"{self.name('at', actor)} = {number}")

    def _transition(self, template: ET.Element, actor: str, place: int, edge: Edge, bend: complex) -> None:
        motion, ranges = self.network.actors[actor][edge.target].motion, self.model.actors[actor].ranges
        boxes = {variable: self._rescaled(window, ranges[variable]) for variable, window in edge.state.items()}
        guard = [f"cl >= {edge.low}"] * (edge.low > 0) + [f"cl <= {edge.high}"] * (edge.high < math.inf)
        guard += [f"({' || '.join(self._at(other, m) for m in ready)})" for other, ready in edge.partners.items()]
        updates = [f"{self.name('v', actor, variable)} = {self.name('s', variable)}" for variable in boxes]
        transition = _connect(template, self._id(actor, place), self._id(actor, edge.target))
        _label(
            transition,
            bend,
            select=", ".join(f"{self.name('s', name)} : int[{low},{high}]" for name, (low, high) in boxes.items()),
            guard=" && ".join(guard),
            synchronisation=f"{self.name('to', actor, motion)}!",
            assignment=", ".join([*updates, f"{self.name('at', actor)} = {self.numbers[actor][motion]}", "cl = 0"]),
        )
        _add(transition, "nail", None, bend)

    def _rescaled(self, window: Interval, seen: Interval) -> tuple[int, int]:
        low, high = ((value - seen[0]) / (seen[1] - seen[0] or 1) * self.levels for value in window)
        return max(0, math.floor(low)), min(self.levels, math.ceil(high))

    def _id(self, actor: str, place: int) -> str:
        return f"id{list(self.numbers).index(actor)}_{place}"

    def _at(self, actor: str, motion: str) -> str:
        return f"{self.name('at', actor)} == {self.numbers[actor][motion]}"

    def _query(self, query: Query) -> str:
        return f"{'A[]' if query.always else 'E<>'} {self._formula(query.formula)}"

    def _formula(self, formula: Formula) -> str:
        if isinstance(formula, Deadlock):
            return "deadlock"
        if isinstance(formula, In):
            return f"({self._at(formula.actor, formula.motion)})"
        if isinstance(formula, Clock):
            clock = f"{self.name('p', formula.actor)}.cl"
            upper = f" and {clock} <= {formula.high:.0f}" if formula.high < math.inf else ""
            return f"({clock} >= {formula.low:.0f}{upper})"
        if isinstance(formula, Not):
            return f"not {self._formula(formula.term)}"
        return f"({(' and ' if isinstance(formula, Both) else ' or ').join(map(self._formula, formula.terms))})"


def _add(parent: ET.Element, tag: str, text: str | None = None, at: complex | None = None, **more: str) -> ET.Element:
    position = {} if at is None else {"x": str(round(at.real)), "y": str(round(at.imag))}
    element = ET.SubElement(parent, tag, {**more, **position})
    element.text = text
    return element


def _label(parent: ET.Element, at: complex, **texts: str) -> None:
    for line, kind in enumerate(kind for kind in texts if texts[kind]):
        _add(parent, "label", texts[kind], at + 18j * line, kind=kind)


def _connect(template: ET.Element, source: str, target: str) -> ET.Element:
    transition = _add(template, "transition")
    _add(transition, "source", ref=source)
    _add(transition, "target", ref=target)
    return transition
