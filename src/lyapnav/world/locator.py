"""Where the robot is in the map."""

import math

from lyapnav.world.geometry import Pose, wrap
from lyapnav.world.messages import Correction, Odometry
from lyapnav.world.odometry import OdometryTrail

# A correction that moves the robot more than this voids what was placed with the last one.
JUMP_DISTANCE, JUMP_ANGLE = 0.2, 0.15  # m, rad


class Locator(OdometryTrail):
    """Odometry, and the latest map -> odom."""

    correction: Pose | None = None

    @property
    def pose(self) -> Pose | None:
        return self.correction.compose(self.latest.pose) if self.correction and self.latest else None

    def add(self, odometry: Odometry) -> bool:
        """When odometry jumps, the robot stays where it is in the map until localisation says otherwise."""
        jumped = super().add(odometry)
        if jumped and self.correction:
            self.correction = self.correction.compose(self.jump.inverse())
        return jumped

    def correct(self, correction: Correction) -> bool:
        """Returns whether the robot's pose in the map jumped."""
        if not math.isfinite(sum(correction.pose)):
            return False
        before, self.correction = self.pose, correction.pose
        after = self.pose
        return bool(
            before
            and after
            and (before.distance(after) > JUMP_DISTANCE or abs(wrap(after.yaw - before.yaw)) > JUMP_ANGLE)
        )
