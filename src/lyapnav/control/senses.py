"""The monitor's own picture of the robot's surroundings, in odom, and whether it can be trusted."""

import math

import numpy as np

from lyapnav.control import blind, guard
from lyapnav.control.seen import SeenFloor
from lyapnav.control.watchdog import Fault, Lag, Watchdog
from lyapnav.world import odometry
from lyapnav.world.drive import PERIOD, stopping_distance
from lyapnav.world.geometry import Pose, wrap
from lyapnav.world.memory import ObstacleMemory
from lyapnav.world.messages import Odometry, Reason, Scan
from lyapnav.world.robot import Robot
from lyapnav.world.scan import ScanFilter, View

SPACING = guard.MARGIN / 2  # m between points: no corner, the robot's or an obstacle's, may fit between two
SMEAR = 0.05  # rad of turn during one sweep of the lidar beyond which its scan erases nothing
STILL = 0.03  # m, or rad, of motion that must change a live lidar's ranges
CLOSE_FOR = 0.8  # s for which a point at the margin counts, or the robot would creep in whenever noise hid it
ABSORBED = 0.005  # m of slip, in a point that is out of view, that the margin itself covers
CROWD = 30  # obstacle points that cannot all vanish from one scan to the next


class Senses:
    def __init__(self, robot: Robot) -> None:
        drive, self._robot = robot.drive, robot
        reach = robot.footprint.turning_radius + stopping_distance(drive) + drive.max_speed * robot.scan_timeout + 0.1
        self.odometry = odometry.OdometryTrail(drive)
        self.obstacles = np.empty((0, 3))  # x, y, and the metres by which slip may have misplaced it
        self.unseen = np.empty((0, 2))
        self.lag = Lag()  # of either input, beyond what is normal for it
        self.sweep_time = 0.0  # s by which a range may be older than its scan's stamp
        self._floor = SeenFloor(robot.footprint, reach)
        # Floor is forgotten before the obstacles on it, so that none is forgotten on floor that counts as free.
        self._memory = ObstacleMemory(self._floor.radius + 0.3, self._floor.radius + 0.3, SPACING)
        self._filter = ScanFilter(robot, SPACING)
        self._hidden = blind.HiddenSectors()
        self._odom_dog = Watchdog("odom", Reason.STALE_ODOMETRY, odometry.TIMEOUT)
        self._scan_dog = Watchdog("scan", Reason.STALE_SCAN, robot.scan_timeout)
        self._last: tuple[Scan, View] | None = None

    def add_odometry(self, message: Odometry, now: float) -> None:
        if not self._odom_dog.accepts(message.stamp, now):
            return
        if self.odometry.add(message):
            # What lies in the blind zone could never be seen again, so it moves to the new frame.
            self._memory.move(self.odometry.jump)
            self._floor.clear()
            if self._last:
                scan, view = self._last
                x, y, first = self.odometry.jump.compose(Pose(view.x, view.y, view.first))
                self._last = scan, view._replace(x=x, y=y, first=first, points=self.odometry.jump.apply(view.points))
            self._scan_dog.starve("odometry jumped, so a new scan is needed")
        if self.odometry.latest is message:
            self._odom_dog.feed(message.stamp, now)
            self.lag.note(now - message.stamp - PERIOD, now)
        else:
            self._odom_dog.refuse("it holds values that no robot could have; restart the base")

    def add_scan(self, scan: Scan, now: float) -> str | None:
        """Returns any news of hidden sectors."""
        if not self._scan_dog.accepts(scan.stamp, now):
            return None
        if (pose := self.odometry.pose_at(min(scan.stamp, now))) is None:
            self._scan_dog.refuse("no odometry has a stamp near its own; synchronise the clocks")
            return None
        view = self._filter.view(scan, pose)
        if complaint := self._complaint(scan, view):
            self._scan_dog.refuse(complaint)
            return None
        if self._last and _is_repeat(scan, self._last[0]):
            view = self._last[1]  # The same ranges can only show the same places.
        self._take_in(scan, view, pose, now)
        self._last = scan, view
        self._scan_dog.feed(scan.stamp, now)
        self.lag.note(now - scan.stamp - 1 / self._robot.lidar.rate - PERIOD, now)
        return self._hidden.news(view, pose, now)

    def fault(self, now: float) -> Fault | None:
        return self._odom_dog.fault(now) or self._scan_dog.fault(now)

    def _complaint(self, scan: Scan, view: View) -> str | None:
        """The ways in which a dead lidar's driver keeps publishing."""
        if not view.free.any():
            return "its ranges or angles are all invalid; check the lidar"
        if self._last is None:
            return None
        before, seen = self._last
        if not len(view.points):
            return "all its returns vanished at once; check the lidar" if len(seen.points) > CROWD else None
        moved = math.hypot(view.x - seen.x, view.y - seen.y, wrap(view.first - seen.first))
        if moved > STILL and _is_repeat(scan, before):
            return "its ranges have frozen; restart its driver"
        return None

    def _take_in(self, scan: Scan, view: View, pose: Pose, now: float) -> None:
        latest = self.odometry.latest
        assert latest is not None
        self.sweep_time = scan.sweep_time(self._robot.lidar.rate)
        memory, footprint = self._memory, self._robot.footprint
        memory.carry(pose)
        if self._floor.is_new_at(pose):
            guesses = blind.hidden_walls(view, scan, pose, footprint, 1.3 * self._floor.first_circle(view, pose))
            memory.update(view._replace(points=guesses), now, erase=False)
        memory.drop_under(pose, footprint)
        # Drivers disagree on the order of their beams and on which one the stamp is for, so skew cannot be undone.
        memory.update(view, now, erase=abs(latest.w) * self.sweep_time < SMEAR)
        memory.hold_near(pose, footprint, guard.MARGIN + 0.003, CLOSE_FOR)
        self.obstacles = np.column_stack([memory.points, np.maximum(guard.SLIP * memory.carried(view) - ABSORBED, 0)])
        is_peering = abs(latest.v) < 0.05 and abs(latest.w) > 0.1 and not view.free.all()
        self.unseen = self._floor.update(view, pose, far=is_peering)


def _is_repeat(scan: Scan, before: Scan) -> bool:
    return scan.ranges.tobytes() == before.ranges.tobytes() and bool(np.isfinite(scan.ranges).any())
