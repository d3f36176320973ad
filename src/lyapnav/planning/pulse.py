"""Whether the rest of the stack lets a goal be driven. Time in which it does not is no fault of the route's."""

import math

from lyapnav.world.messages import Progress, Reason
from lyapnav.world.robot import Robot

SILENCE = 0.3  # s without a verdict after which the monitor is taken to be stopping the robot
RESEND = 1.0  # s without progress after which refinement is taken to have lost the route
SETTLE = 0.5  # s after a jump of the pose before it is used
DOUBT = 10.0  # s after a jump for which a failed search is blamed on the pose


class Pulse:
    def __init__(self, robot: Robot) -> None:
        self._scan_timeout = robot.scan_timeout
        self.reset()

    def reset(self) -> None:
        self.judged = -math.inf  # when the monitor last let a command through
        self.refined = -math.inf  # when refinement last reported on the route in force
        self._expected = -math.inf  # since when it could have
        self._resent = -math.inf
        self.jumped = -math.inf  # when the pose last jumped

    def is_stopped(self, now: float) -> bool:
        """By the monitor: a stale input, the emergency stop, teleoperation, or a silent controller."""
        return not 0 <= now - self.judged < SILENCE

    def is_held(self, now: float) -> bool:
        return self.is_stopped(now) or not 0 <= now - self.refined < self._scan_timeout

    def has_lost_route(self, is_searching: bool, now: float) -> bool:
        """True, once in a while, if refinement says nothing of a route that it should have."""
        if is_searching or self.is_stopped(now):
            self._expected = now
        if now - max(self.refined, self._expected, self._resent) < RESEND + self._scan_timeout:
            return False
        self._resent = now
        return True

    def is_settling(self, now: float) -> bool:
        return 0 <= now - self.jumped < SETTLE

    def doubts_pose(self, now: float) -> bool:
        return 0 <= now - self.jumped < DOUBT

    def reason(self, progress: Progress | None, now: float) -> Reason:
        """Why the controller has nowhere to go, if it has not."""
        if progress and progress.blocked and now - self.refined < self._scan_timeout:
            return Reason.BLOCKED
        return Reason.STALE_CHAIN if now - max(self.refined, self._expected) >= self._scan_timeout else Reason.PLANNING
