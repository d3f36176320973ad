"""No orphan motion: a node works on a goal only while the planner keeps asking for it."""

import math

from lyapnav.world.messages import NO_GOAL, Lease

TIMEOUT = 0.3  # s


class LeaseHolder:
    def __init__(self) -> None:
        self._lease = Lease(-math.inf, NO_GOAL)

    def renew(self, lease: Lease) -> None:
        self._lease = lease

    def goal_id(self, now: float) -> int:
        """The goal that may be worked on, or NO_GOAL."""
        return self._lease.goal_id if abs(now - self._lease.stamp) < TIMEOUT else NO_GOAL

    def has_expired(self, now: float) -> bool:
        """Whether the planner fell silent in the middle of a goal."""
        return self._lease.goal_id != self.goal_id(now)
