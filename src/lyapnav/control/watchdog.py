"""Whether inputs are fresh, and how late they run."""

import math

from lyapnav.world.messages import Reason
from lyapnav.world.odometry import CLOCK_SLACK

Fault = tuple[Reason, str]

RECOVERY = 2.0  # s in which a lag that is not repeated falls to about a third


class Watchdog:
    """Whether one input is fresh."""

    def __init__(self, topic: str, reason: Reason, timeout: float) -> None:
        self._topic, self._reason, self._timeout = topic, reason, timeout
        self._fed = self._stamp = -math.inf
        self._complaint = ""

    def accepts(self, stamp: float, now: float) -> bool:
        if not -CLOCK_SLACK <= now - stamp <= self._timeout:
            cure = "synchronise the clocks and check use_sim_time"
            return self.refuse(f"its stamps are {stamp - now:+.2f} s from this computer's clock; {cure}")
        return stamp > self._stamp or self.refuse("it repeats an old stamp; restart its driver")

    def refuse(self, complaint: str) -> bool:
        self._complaint = complaint
        return False

    def starve(self, complaint: str) -> None:
        """Stale at once, until the next good message."""
        self._fed, self._complaint = -math.inf, complaint

    def feed(self, stamp: float, now: float) -> None:
        self._fed, self._stamp, self._complaint = now, stamp, ""

    def fault(self, now: float) -> Fault | None:
        if 0 <= now - self._fed < self._timeout:
            return None
        cause = self._complaint or "nothing arrives on it; check its driver"
        return self._reason, f"Standing still because `{self._topic}` is stale: {cause}."


class Lag:
    """The worst lateness of the last few seconds."""

    def __init__(self) -> None:
        self._worst, self._when = 0.0, -math.inf

    def note(self, lateness: float, now: float) -> None:
        if lateness > self.at(now):
            self._worst, self._when = lateness, now

    def at(self, now: float) -> float:
        return self._worst * math.exp(-abs(now - self._when) / RECOVERY)
