"""Where locations and edges go on a page, and labels that any XML file can hold."""

from __future__ import annotations

import math
import re

_NOT_XML = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def ring(count: int, spacing: float) -> list[complex]:
    """Points around the origin, clockwise on a page from the left, with neighbours `spacing` apart."""
    radius = spacing / (2 * math.sin(math.pi / count)) if count > 1 else 0.0
    return [-radius * complex(math.cos(turn), math.sin(turn)) for turn in (math.tau * k / count for k in range(count))]


def beside(start: complex, end: complex, offset: float) -> complex:
    """A point to the left of the way's middle, so that the way back bends to the other side."""
    return (start + end) / 2 - 1j * offset * (end - start) / abs(end - start)


def printable(label: str) -> str:
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], label)
