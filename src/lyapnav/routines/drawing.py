"""An SVG picture of a model: a ring of motions for each actor, side by side."""

from __future__ import annotations

import cmath
import textwrap
import xml.etree.ElementTree as ET
from collections import defaultdict
from collections.abc import Mapping, Sequence

from lyapnav.routines.layout import beside, printable, ring
from lyapnav.routines.model import Model
from lyapnav.routines.summary import Switch, switches

RADIUS, SPACING, LINE, LETTER = 54, 340, 15, 7  # px
WRAP = 24  # letters in a caption's line
MARGIN = 130 + 90j
INK, FILL, EDGE = "#1b2733", "#e3eefa", "#6b7c8f"
Patch = tuple[complex, complex]  # A caption's centre and size.


def to_svg(model: Model) -> str:
    svg = ET.Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif", "font-size": "12"})
    _shape(svg, "rect", width="100%", height="100%", fill="white")
    width = height = 0.0
    for actor, automaton in model.actors.items():
        edges = switches(model, actor)
        points = ring(len(automaton.edges), SPACING * max(1, len(edges) / len(automaton.edges)) ** 0.25)
        corner = complex(min(p.real for p in points), min(p.imag for p in points)) - MARGIN - width - 20j
        centres = {motion: point - corner for motion, point in zip(automaton.edges, points, strict=True)}
        _text(svg, [actor], width + 20 + 28j, "start").attrib.update({"font-size": "18", "font-weight": "bold"})
        _automaton(svg, centres, edges, automaton.first)
        width = max(p.real for p in centres.values()) + MARGIN.real
        height = max(height, *(p.imag + MARGIN.imag for p in centres.values()))
    svg.attrib.update(width=f"{width:.0f}", height=f"{height:.0f}", viewBox=f"0 0 {width:.0f} {height:.0f}")
    return ET.tostring(svg, encoding="unicode") + "\n"


def _automaton(svg: ET.Element, centres: dict[str, complex], edges: Sequence[Switch], first: Sequence[str]) -> None:
    for switch in edges:
        _arrow(svg, centres[switch.source], centres[switch.target])
    for motion, centre in centres.items():
        for radius in (RADIUS, RADIUS - 4) if motion in first else (RADIUS,):
            _shape(svg, "circle", cx=f"{centre.real:.0f}", cy=f"{centre.imag:.0f}", r=radius, fill=FILL, stroke=INK)
        _text(svg, textwrap.wrap(printable(motion), 13, max_lines=4, placeholder="..."), centre, "middle")
    taken: dict[int, list[Patch]] = defaultdict(list)  # By column of the page.
    for switch in edges:
        patch = _caption(svg, switch, _curve(centres[switch.source], centres[switch.target]), taken)
        for side in (-1, 0, 1):
            taken[_column(patch[0]) + side].append(patch)


def _arrow(svg: ET.Element, source: complex, target: complex) -> None:
    start, bend, tip = _curve(source, target)
    _shape(svg, "path", d=f"M {_xy(start)} Q {_xy(bend)} {_xy(tip)}", fill="none", stroke=EDGE)
    barbs = [tip + cmath.rect(12, cmath.phase(bend - tip) + turn) for turn in (-0.35, 0.35)]
    _shape(svg, "polygon", points=" ".join(map(_xy, [tip, *barbs])), fill=EDGE)


def _caption(svg: ET.Element, switch: Switch, curve: Sequence[complex], taken: Mapping[int, list[Patch]]) -> Patch:
    """On the arrow itself, as near its middle as earlier captions leave room."""
    conditions = [f"{switch.conditions[0]} (n={switch.count})", *switch.conditions[1:]]
    lines = [line for condition in conditions for line in textwrap.wrap(condition, WRAP)]
    size = complex(LETTER * max(map(len, lines)), LINE * len(lines) + 4)
    start, bend, tip = curve
    spots = [(1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * tip for t in (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)]
    centre = min(spots, key=lambda spot: sum(_overlap((spot, size), patch) for patch in taken[_column(spot)]))
    corner = centre - size / 2
    _shape(svg, "rect", x=round(corner.real), y=round(corner.imag), width=size.real, height=size.imag, fill="white")
    _text(svg, lines, centre, "middle")
    return centre, size


def _column(centre: complex) -> int:
    """Captions can overlap only if they are in one column or in neighbouring ones."""
    return int(centre.real // (LETTER * WRAP))


def _overlap(one: Patch, other: Patch) -> bool:
    apart, room = one[0] - other[0], (one[1] + other[1]) / 2
    return abs(apart.real) < room.real and abs(apart.imag) < room.imag


def _curve(source: complex, target: complex) -> tuple[complex, complex, complex]:
    """The control points of an arrow from rim to rim."""
    bend = beside(source, target, 70)
    start, tip = (centre + cmath.rect(RADIUS, cmath.phase(bend - centre)) for centre in (source, target))
    return start, bend, tip


def _text(svg: ET.Element, lines: Sequence[str], centre: complex, anchor: str) -> ET.Element:
    group = ET.SubElement(svg, "g", {"text-anchor": anchor, "fill": INK})
    for number, line in enumerate(lines):
        y = centre.imag + LINE * (number - (len(lines) - 1) / 2) + 4
        _shape(group, "text", x=f"{centre.real:.0f}", y=f"{y:.0f}").text = printable(line)
    return group


def _shape(parent: ET.Element, tag: str, **attributes: object) -> ET.Element:
    return ET.SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def _xy(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"
