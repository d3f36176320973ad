"""Sets of clock values as difference-bound matrices, with closed bounds in whole ticks."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

Zone = np.ndarray  # zone[i, j] bounds clock i - clock j from above, as tightly as can be. Clock 0 is always zero.
Bound = tuple[int, float, float]  # A clock, counted from 1, with its least and greatest value.


def origin(clocks: int) -> Zone:
    return np.zeros((clocks + 1, clocks + 1))


def within(zone: Zone, bounds: Sequence[Bound]) -> Zone | None:
    """The part of the zone inside the bounds, or None if there is none."""
    for clock, low, high in bounds:
        if low > min(high, zone[clock, 0]) or high < -zone[0, clock]:
            return None
        for i, j, limit in ((clock, 0, high), (0, clock, -low)):
            if limit < zone[i, j]:
                zone = np.minimum(zone, zone[:, i, None] + limit + zone[j])
    return zone


def reset(zone: Zone, clock: int) -> Zone:
    zone = zone.copy()
    zone[clock] = zone[0]
    zone[:, clock] = zone[:, 0]
    return zone


def delayed(zone: Zone, invariants: Sequence[float]) -> Zone:
    """Everything that waiting reaches from a zone which meets the invariants."""
    zone = zone.copy()
    zone[1:, 0] = (zone[1:, 1:] + invariants).min(axis=1)
    return zone


def blurred(zone: Zone, ceilings: np.ndarray) -> Zone:
    """Forget how far a clock is past its ceiling, the largest number it is compared with. This ends the search."""
    zone = np.maximum(np.where(zone > ceilings[:, None], math.inf, zone), -ceilings - 1)
    for via in range(len(zone)):
        zone = np.minimum(zone, zone[:, via, None] + zone[via])
    return zone
