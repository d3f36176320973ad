"""The `slam` component: it maps if there is no saved map, and localises if there is."""

import math
from concurrent.futures import Executor

import numpy as np

from lyapnav.mapping.canvas import Canvas
from lyapnav.mapping.localiser import CLICK, Localiser
from lyapnav.mapping.mapper import Mapper
from lyapnav.mapping.outline import outline_of
from lyapnav.mapping.search import search
from lyapnav.mapping.surface import Spread, Surface
from lyapnav.mapping.tracker import BASIN, spread_after
from lyapnav.world.geometry import Pose, wrap
from lyapnav.world.messages import Correction, Odometry, Outbox, Reason, Scan, Status
from lyapnav.world.odometry import OdometryTrail
from lyapnav.world.robot import Robot
from lyapnav.world.scan import ScanFilter
from lyapnav.world.settings import Settings

NO_POSE = Status("slam", Reason.NOT_LOCALISED, "The robot does not know where it is on the map; give an initial pose.")
MISMATCH = Status("slam", Reason.NOT_LOCALISED, "The scans do not match the map; give an initial pose or map again.")
LOCALISED = Status("slam", Reason.IDLE, "The robot is localised.")
STATUS_PERIOD = 1.0  # s between repeats of a complaint
AFTER_JUMP = Spread(2 * BASIN.position, 2 * BASIN.yaw)  # The motion during a jump of odometry was not measured.
LONGEST_MOVE = Spread(1.0, 0.4)  # bounds the search after a long gap between scans


class Slam:
    def __init__(self, settings: Settings, executor: Executor) -> None:
        _compile(settings.robot)
        self.estimator = Mapper(executor) if settings.map is None else Localiser(settings.map)
        self._scans = ScanFilter(settings.robot)
        self._trail = OdometryTrail(settings.robot.drive)
        self._pose = settings.start or (Pose() if settings.map is None else None)  # in the map, at `_odometry`
        self._odometry: Pose | None = None
        self._doubt: Spread | None = CLICK  # about `_pose`, beyond odometry's
        self._status, self._status_at = LOCALISED, -math.inf

    def on_odom(self, odometry: Odometry, now: float) -> Outbox | None:
        before, jumped = self._trail.latest, self._trail.add(odometry)
        if self._odometry is None and self._trail.latest:  # A base may undock before its lidar starts.
            self._odometry = self._trail.latest.pose
            return None
        if not jumped or before is None or self._pose is None or self._odometry is None:
            return None
        self._pose = self._pose.compose(self._odometry.inverse()).compose(before.pose)
        self._odometry, self._doubt = odometry.pose, self._doubt or AFTER_JUMP
        return {"correction": Correction(odometry.stamp, self._pose.compose(odometry.pose.inverse()))}

    def on_initialpose(self, pose: Pose, now: float) -> None:
        """While mapping, the map's frame is ours to define, and a click says nothing new."""
        if isinstance(self.estimator, Localiser) and math.isfinite(sum(pose)):
            self._pose, self._odometry, self._doubt = pose, None, CLICK

    def on_scan(self, scan: Scan, now: float) -> Outbox:
        return {**(self._locate(scan, now) or {}), "localised": self._status is LOCALISED}

    def _locate(self, scan: Scan, now: float) -> Outbox | None:
        if self._pose is None:
            return self._report(NO_POSE, now)
        odometry = self._trail.pose_at(min(scan.stamp, now))
        sane = scan.angle_increment and math.isfinite(scan.stamp + scan.angle_min + scan.angle_increment)
        if odometry is None or not sane:
            return None
        move = (self._odometry or odometry).inverse().compose(odometry)
        spread = self._doubt or Spread(*map(min, spread_after(move), LONGEST_MOVE))
        pose = self.estimator.locate(outline_of(scan, self._scans), self._pose.compose(move), spread, now)
        self._pose, self._odometry, self._doubt = pose, odometry, None
        return {"correction": Correction(scan.stamp, pose.compose(odometry.inverse())), **self._news(now)}

    def _news(self, now: float) -> Outbox:
        if isinstance(self.estimator, Localiser):
            return self._report(MISMATCH if self.estimator.lost else LOCALISED, now)
        grid = self.estimator.painter.news(now)
        return {} if grid is None else {"map": grid}

    def _report(self, status: Status, now: float) -> Outbox:
        if status is self._status and (status is LOCALISED or abs(now - self._status_at) < STATUS_PERIOD):
            return {}
        self._status, self._status_at = status, now
        return {"status": status}


def _compile(robot: Robot) -> None:
    """Run each kernel once, so that no scan has to wait for the compiler."""
    outline = outline_of(
        Scan(0.0, np.full(8, 0.5 + robot.footprint.turning_radius), 0.0, 0.1, 0.0, 9.0, Pose()), ScanFilter(robot)
    )
    wrap(0.0)
    outline.forget_what_left(outline, Pose())
    search(Surface.merged([(outline.hits(), Pose())]), outline.hits(), Pose(), BASIN)
    canvas = Canvas()
    canvas.draw(outline, Pose())
    canvas.grid().values_at(np.zeros((1, 2)))
