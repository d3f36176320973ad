"""Whether the robot's pose in the map may be driven by."""

import math

from lyapnav.planning.audit import Audit
from lyapnav.world.drive import PERIOD
from lyapnav.world.grid import Grid
from lyapnav.world.locator import Locator
from lyapnav.world.messages import Scan
from lyapnav.world.robot import Robot

OUTSIDE_TIMEOUT = 2.0  # s without map -> odom; other localisers keep no fixed rate, and odometry bridges this much
NO_POSE = "The robot is not localised; give it an initial pose, and check odom and the map -> odom transform."
MISMATCH = "The robot is not localised, since its scans do not match the map; give it an initial pose."
SILENT = "The robot is not localised, since map -> odom has stopped; check the node that localises."


class Bearings:
    """The built-in SLAM answers each scan with whether it is localised. Any other we audit ourselves."""

    def __init__(self, robot: Robot) -> None:
        self._timeout = robot.scan_timeout - PERIOD  # The stop takes one more period to reach the base.
        self._answered: float | None = None  # by the built-in SLAM, while it is the one in charge
        self._matches = True
        self._audit = Audit(robot)
        self._scanned = self._corrected = -math.inf

    @property
    def is_sure(self) -> bool:
        """Whether the latest look agreed with the map, as it must for the robot to say that it has arrived."""
        return self._answered is not None or not self._audit.failures

    def note_scan(self, scan: Scan, locator: Locator, saved_map: Grid | None, now: float) -> None:
        self._scanned = now
        if self._answered is None and saved_map and locator.correction and self._audit.is_due(now):
            if then := locator.pose_at(min(scan.stamp, now)):
                self._audit.check(scan, locator.correction.compose(then), saved_map, now)
            self._matches = not self._audit.is_lost

    def note_answer(self, matches: bool, now: float) -> None:
        self._answered, self._matches = now, matches

    def note_correction(self, now: float) -> None:
        self._corrected = now
        if self._is_unanswered(now):  # so it has stood down for another
            self._answered, self._matches = None, True

    def doubt(self, has_pose: bool, now: float) -> str | None:
        """Why the pose cannot be used. Without scans a localiser's silence is no news, and the monitor holds on."""
        if not has_pose:
            return NO_POSE
        if not self._matches:
            return MISMATCH
        is_silent = self._is_unanswered(now) or abs(now - self._corrected) > OUTSIDE_TIMEOUT
        return SILENT if is_silent and abs(now - self._scanned) < 0.75 * self._timeout else None

    def _is_unanswered(self, now: float) -> bool:
        return self._answered is not None and abs(now - self._answered) > self._timeout - 1e-6
