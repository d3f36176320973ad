"""No orphan motion: a node works on a goal only while the planner keeps asking for it."""

import math

from lyapnav.world.messages import NO_GOAL, Lease, Reason
from lyapnav.world.odometry import CLOCK_SLACK

TIMEOUT = 0.3  # s


class LeaseHolder:
    def __init__(self) -> None:
        self._lease = Lease(-math.inf, NO_GOAL)

    def renew(self, lease: Lease) -> None:
        """One that was overtaken on its way must not revive a goal that has ended."""
        if not 0 < self._lease.stamp - lease.stamp < TIMEOUT:
            self._lease = lease

    def goal_id(self, now: float) -> int:
        """The goal that may be worked on, or NO_GOAL."""
        return self._lease.goal_id if self._is_fresh(now) else NO_GOAL

    def reason(self, now: float) -> Reason:
        """The planner's account of why the robot stands, if it does."""
        if self._is_fresh(now) and self._lease.reason != Reason.IDLE:
            return self._lease.reason
        return Reason.IDLE if self._lease.goal_id == NO_GOAL else Reason.PLANNING

    def has_expired(self, now: float) -> bool:
        """Whether the planner fell silent in the middle of a goal."""
        return self._lease.goal_id != self.goal_id(now)

    def _is_fresh(self, now: float) -> bool:
        return -CLOCK_SLACK < now - self._lease.stamp < TIMEOUT
