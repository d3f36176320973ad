"""Where the robot was when a scan was taken, and where it will be when a command takes hold."""

import math
from collections import deque

from lyapnav.world.drive import CommandLog, Drive, State, follow
from lyapnav.world.geometry import Pose, wrap
from lyapnav.world.messages import Odometry

TIMEOUT = 0.3  # s after which odometry is stale
CLOCK_SLACK = 0.15  # s by which a sensor's clock may differ from ours


class OdometryTrail:
    """The latest odometry, without what no robot could have done."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._trail: deque[Odometry] = deque(maxlen=128)

    @property
    def latest(self) -> Odometry | None:
        return self._trail[-1] if self._trail else None

    @property
    def is_at_rest(self) -> bool:
        return bool(self._trail) and abs(self._trail[-1].v) < 0.02 and abs(self._trail[-1].w) < 0.1

    def add(self, odometry: Odometry) -> bool:
        """Returns whether the odom frame jumped, which voids everything remembered in it."""
        if not math.isfinite(sum(odometry.pose) + odometry.v + odometry.w + odometry.stamp):
            return False
        jumped = bool(self._trail) and not self._could_follow(self._trail[-1], odometry)
        if jumped:
            self._trail.clear()
        self._trail.append(odometry)
        return jumped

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
        if nearest is None or abs(dt := stamp - nearest.stamp) > TIMEOUT:
            return None
        step, turn = nearest.v * dt, nearest.w * dt
        return nearest.pose.compose(Pose(step * math.cos(turn / 2), step * math.sin(turn / 2), turn))

    def predict(self, now: float, commands: CommandLog) -> State:
        """The state at which a command sent `now` reaches the wheels."""
        latest = self._trail[-1]
        since = min(max(latest.stamp, now - TIMEOUT), now)
        state = (*latest.pose, latest.v, latest.w)
        return follow(state, since, now + self._drive.delay, commands.rows, self._drive)
