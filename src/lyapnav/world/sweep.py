"""What a user, a battery and the sweeper tell one another."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np


class Order(IntEnum):
    START = 0  # a new job, in place of any other
    PAUSE = 1
    RESUME = 2
    STOP = 3


class Phase(IntEnum):
    IDLE = 0
    SWEEPING = 1
    PAUSED = 2
    RECHARGING = 3  # on the way to the charger or on it, with floor left to sweep
    RETURNING = 4
    DONE = 5
    STOPPED = 6
    FAILED = 7

    @property
    def is_under_way(self) -> bool:
        return self in (Phase.SWEEPING, Phase.RECHARGING, Phase.RETURNING)

    @property
    def is_over(self) -> bool:
        return self >= Phase.DONE

    @property
    def has_job(self) -> bool:
        return self != Phase.IDLE and not self.is_over


@dataclass(frozen=True, eq=False)
class Area:
    """The part of the map to sweep."""

    corners: np.ndarray  # (N, 2), in the map frame; none for the whole map


@dataclass(frozen=True)
class Battery:
    level: float  # 0 to 1; NaN if unknown
    is_docked: bool  # charging, or full and still on the charger


@dataclass(frozen=True)
class Missed:
    """One patch of floor that was not swept."""

    x: float
    y: float
    area: float  # m^2
    why: str


@dataclass(frozen=True)
class SweepReport:
    """By the robot's own pose and map."""

    phase: Phase
    text: str  # one plain sentence
    swept: float = 0.0  # m^2
    sweepable: float = 0.0  # m^2
    missed: tuple[Missed, ...] = ()  # once the job is over; largest first

    @property
    def share(self) -> float:
        return self.swept / self.sweepable if self.sweepable else 0.0

    def as_dict(self) -> dict[str, object]:
        missed = [vars(patch) for patch in self.missed]
        return {**vars(self), "phase": self.phase.name.lower(), "share": self.share, "missed": missed}
