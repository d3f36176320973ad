"""Where the robot was when a scan was taken, and where it will be when a command takes hold."""

import math
from collections import deque

from lyapnav.world.drive import CommandLog, Drive, State, follow
from lyapnav.world.geometry import Pose, clamp, wrap
from lyapnav.world.messages import Odometry

TIMEOUT = 0.3  # s after which odometry is stale
CLOCK_SLACK = 0.15  # s by which a sensor's clock may differ from ours
FARTHEST = 1e10  # m; beyond it a float cannot hold a position finely enough


class OdometryTrail:
    """The latest odometry, without what no robot could have done."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self.jump = Pose()  # the odom frame before its latest jump, as seen from the one after
        self._trail: deque[Odometry] = deque(maxlen=128)

    @property
    def latest(self) -> Odometry | None:
        return self._trail[-1] if self._trail else None

    @property
    def is_at_rest(self) -> bool:
        return bool(self._trail) and abs(self._trail[-1].v) < 0.02 and abs(self._trail[-1].w) < 0.1

    def add(self, odometry: Odometry) -> bool:
        """Returns whether the odom frame jumped, which voids everything remembered in it."""
        if not self._is_possible(odometry):
            return False
        jumped = bool(self._trail) and not self._could_follow(self._trail[-1], odometry)
        if jumped:
            before = self._trail[-1]
            expected = _coast(before, clamp(odometry.stamp - before.stamp, 0.0, TIMEOUT))
            self.jump = odometry.pose.compose(expected.inverse())
            self._trail.clear()
        self._trail.append(odometry)
        return jumped

    def _is_possible(self, odometry: Odometry) -> bool:
        return (
            sum(map(abs, odometry.pose)) < FARTHEST
            and math.isfinite(odometry.stamp)
            and abs(odometry.v) < 2 * self._drive.max_speed + 0.5
            and abs(odometry.w) < 2 * self._drive.max_turn_rate + 2.0
        )

    def _could_follow(self, before: Odometry, after: Odometry) -> bool:
        dt = after.stamp - before.stamp
        slack = 2 * dt + 0.1  # Stamps jitter, and wheels overshoot.
        return (
            dt > -CLOCK_SLACK
            and before.pose.distance(after.pose) <= self._drive.max_speed * abs(slack) + 0.02
            and abs(wrap(after.pose.yaw - before.pose.yaw)) <= self._drive.max_turn_rate * abs(slack) + 0.05
        )

    def pose_at(self, stamp: float) -> Pose | None:
        """The pose at `stamp`, or None if no odometry is near it in time."""
        nearest = None
        for odometry in reversed(self._trail):
            if nearest is not None and abs(odometry.stamp - stamp) > abs(nearest.stamp - stamp):
                break
            nearest = odometry
        if nearest is None or not abs(stamp - nearest.stamp) <= TIMEOUT:
            return None
        return _coast(nearest, stamp - nearest.stamp)

    def measured(self, now: float) -> tuple[State, float]:
        """The latest state, and when the robot was in it."""
        latest = self._trail[-1]
        x, y, yaw = latest.pose
        state = float(x), float(y), float(yaw), float(latest.v), float(latest.w)
        return state, float(min(max(latest.stamp, now - 2 * TIMEOUT), now))

    def predict(self, now: float, commands: CommandLog) -> State:
        """The state at which a command sent `now` reaches the wheels."""
        return follow(*self.measured(now), now + self._drive.delay, commands.rows, self._drive)


def _coast(odometry: Odometry, dt: float) -> Pose:
    step, turn = odometry.v * dt, odometry.w * dt
    return odometry.pose.compose(Pose(step * math.cos(turn / 2), step * math.sin(turn / 2), turn))
