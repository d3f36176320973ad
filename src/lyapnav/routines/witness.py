"""Concrete times for a path that the checker found through zones."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from lyapnav.routines.compose import Edge, Location
from lyapnav.routines.zones import Bound


def switch_times(
    stops: Sequence[Mapping[str, Location]], moves: Sequence[tuple[int, Edge]], final: Sequence[Bound]
) -> list[float]:
    """The earliest tick of each move, and then of the moment at which the `final` bounds hold."""
    spans: list[tuple[int, int, float, float]] = []  # From one moment to a later one, at least and at most.
    entered = [0] * len(stops[0])
    for moment, stop in enumerate(stops, 1):
        spans.append((moment - 1, moment, 0, math.inf))
        spans += [(since, moment, 0, at.invariant) for since, at in zip(entered, stop.values(), strict=True)]
        if moment <= len(moves):
            index, edge = moves[moment - 1]
            spans.append((entered[index], moment, edge.low, edge.high))
            entered[index] = moment
    spans += [(entered[clock - 1], len(stops), low, high) for clock, low, high in final]
    times = [0.0] * (len(stops) + 1)
    for _ in times:  # Bellman-Ford.
        for start, end, low, high in spans:
            times[end] = max(times[end], times[start] + low)
            times[start] = max(times[start], times[end] - high)
    return times[1:]
