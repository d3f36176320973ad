"""The monitor's own picture of the robot's surroundings, in odom, and whether it can be trusted."""

import math

import numpy as np

from lyapnav.control.seen import SeenFloor
from lyapnav.world import odometry
from lyapnav.world.drive import stopping_distance
from lyapnav.world.memory import ObstacleMemory
from lyapnav.world.messages import Odometry, Reason, Scan
from lyapnav.world.robot import Robot
from lyapnav.world.scan import ScanFilter

Fault = tuple[Reason, str]


class Watchdog:
    """Whether one input is fresh."""

    def __init__(self, topic: str, reason: Reason, timeout: float) -> None:
        self._topic, self._reason, self._timeout = topic, reason, timeout
        self.reset()

    def reset(self) -> None:
        self._fed = self._stamp = -math.inf
        self._complaint = ""

    def accepts(self, stamp: float, now: float) -> bool:
        if not -odometry.CLOCK_SLACK <= now - stamp <= self._timeout:
            cure = "synchronise the clocks and check use_sim_time"
            return self.refuse(f"its stamps are {stamp - now:+.2f} s from this computer's clock; {cure}")
        return stamp != self._stamp or self.refuse("it repeats an old stamp; restart its driver")

    def refuse(self, complaint: str) -> bool:
        self._complaint = complaint
        return False

    def feed(self, stamp: float, now: float) -> None:
        self._fed, self._stamp, self._complaint = now, stamp, ""

    def fault(self, now: float) -> Fault | None:
        if 0 <= now - self._fed < self._timeout:
            return None
        cause = self._complaint or "nothing arrives on it; check its driver"
        return self._reason, f"Standing still because `{self._topic}` is stale: {cause}."


class Senses:
    def __init__(self, robot: Robot) -> None:
        drive = robot.drive
        reach = robot.footprint.turning_radius + stopping_distance(drive) + drive.max_speed * robot.scan_timeout + 0.1
        self.odometry = odometry.OdometryTrail(drive)
        self.memory = ObstacleMemory(reach + 0.2, reach + 0.5)
        self.unseen = np.empty((0, 2))
        self._floor = SeenFloor(robot.footprint, reach)
        self._footprint = robot.footprint
        self._filter = ScanFilter(robot)
        self._odom_dog = Watchdog("odom", Reason.STALE_ODOMETRY, odometry.TIMEOUT)
        self._scan_dog = Watchdog("scan", Reason.STALE_SCAN, robot.scan_timeout)

    def add_odometry(self, message: Odometry, now: float) -> None:
        if not self._odom_dog.accepts(message.stamp, now):
            return
        if self.odometry.add(message):
            self.memory.clear()
            self._floor.clear()
            self._scan_dog.reset()
            self._scan_dog.refuse("odometry jumped, so a new scan is needed")
        if self.odometry.latest is message:
            self._odom_dog.feed(message.stamp, now)
        else:
            self._odom_dog.refuse("it holds values that are not numbers; restart the base")

    def add_scan(self, scan: Scan, now: float) -> None:
        if not self._scan_dog.accepts(scan.stamp, now) or (pose := self.odometry.pose_at(scan.stamp)) is None:
            return
        view = self._filter.view(scan, pose)
        if not view.free.any():
            self._scan_dog.refuse("its ranges are all invalid; check the lidar")
            return
        self.memory.drop_under(pose, self._footprint)
        self.memory.update(view, now)
        self.unseen = self._floor.update(view, pose)
        self._scan_dog.feed(scan.stamp, now)

    def fault(self, now: float) -> Fault | None:
        return self._odom_dog.fault(now) or self._scan_dog.fault(now)
