"""What the routines node tells the planner: the passages that it watches, and how long one would wait at each."""

from dataclasses import dataclass

import numpy as np

REFRESH = 5.0  # s between forecasts while nothing happens
ARRIVALS = np.arange(0.0, 121.0, 2.0)  # s after a forecast's stamp


@dataclass(frozen=True, eq=False)
class Passage:
    """A disc in the map frame that reaches from wall to wall."""

    x: float
    y: float
    radius: float
    occupied: bool | None  # None while it is out of sight
    waits: np.ndarray  # s to expect, for each of ARRIVALS; empty if too little is known
    is_routine: bool = True  # Otherwise the waits are a guess: good for choosing a route, but not for counting on.


@dataclass(frozen=True, eq=False)
class Forecasts:
    stamp: float
    passages: tuple[Passage, ...]
