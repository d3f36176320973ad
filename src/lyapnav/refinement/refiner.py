"""Refinement: bends the route around what the lidar sees, and gives each subgoal the largest ROA that fits."""

import math

import numpy as np

from lyapnav.refinement import band as elastic
from lyapnav.refinement import fitting
from lyapnav.refinement.bending import Bender
from lyapnav.refinement.courtesy import Courtesy
from lyapnav.refinement.stretch import Stretch
from lyapnav.refinement.surroundings import Surroundings
from lyapnav.roa.region import Hull, comfortable_margin, max_level, span
from lyapnav.world import messages, rehearsal
from lyapnav.world.drive import State
from lyapnav.world.geometry import Pose, arc_lengths
from lyapnav.world.grid import Grid
from lyapnav.world.lease import LeaseHolder
from lyapnav.world.locator import Locator
from lyapnav.world.messages import Chain, Outbox, Progress, positions
from lyapnav.world.scan import ScanFilter
from lyapnav.world.settings import Settings
from lyapnav.world.zones import KeepOut, SpeedMask

STANDOFF = 0.2  # m before a blockage at which the chain ends
REPORT_PERIOD = 1.0  # s between telling the planner about obstacles, unless the route is blocked


class Refiner:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        robot = settings.robot
        self._hull = Hull.around(robot.footprint)
        self._half_width, self._max_level = robot.footprint.half_width, max_level(robot.drive)
        self._comfort = comfortable_margin(robot.drive, self._hull)
        self._horizon = 2.0 + 1.5 * span(self._max_level)
        self._reach = robot.footprint.turning_radius + span(self._max_level)
        self._courtesy = Courtesy(settings)
        self._reset()
        rehearsal.rehearse(self, robot)
        self._reset()

    def _reset(self) -> None:
        self._locator = Locator(self._settings.robot.drive)
        self._filter = ScanFilter(self._settings.robot)
        self._surroundings = Surroundings(self._settings.robot.footprint, self._settings.explores)
        self._bender = Bender(self._settings.refinement, self._half_width, self._comfort)
        self._lease = LeaseHolder()
        self._stretch: Stretch | None = None
        self._speed_mask: SpeedMask | None = None
        self._reported = -math.inf
        if self._settings.map:
            self._surroundings.set_map(self._settings.map)

    def on_map(self, grid: Grid, now: float) -> None:
        if grid is not self._settings.map:
            self._surroundings.set_map(grid)

    def on_odom(self, odometry: messages.Odometry, now: float) -> None:
        if self._locator.add(odometry):
            self._lose_place()

    def on_correction(self, correction: messages.Correction, now: float) -> None:
        if self._locator.correct(correction):
            self._lose_place()

    def on_forget(self, _: bool, now: float) -> None:
        self._surroundings.forget()

    def on_keepout(self, mask: Grid, now: float) -> None:
        self._surroundings.keep_out = KeepOut(mask)

    def on_speed_mask(self, mask: SpeedMask, now: float) -> None:
        self._speed_mask = mask

    def on_felt(self, felt: messages.Obstacles, now: float) -> None:
        self._surroundings.felt = positions(felt.sightings)

    def on_lease(self, lease: messages.Lease, now: float) -> None:
        self._lease.renew(lease)

    def on_route(self, route: messages.Route, now: float) -> None:
        self._stretch = Stretch(route, self._horizon)

    def on_scan(self, scan: messages.Scan, now: float) -> Outbox | None:
        correction, pose, then = (
            self._locator.correction,
            self._locator.pose,
            self._locator.pose_at(min(scan.stamp, now)),
        )
        if correction is None or pose is None or then is None:
            return None
        body = correction.compose(then)
        view = self._filter.view(scan, body)
        state = (*pose, *self._locator.measured(now)[0][3:])
        self._surroundings.observe(view, body, now, abs(state[4]) * scan.sweep_time(self._settings.robot.lidar.rate))
        self._bender.observe(view, correction, scan.stamp)
        outbox: Outbox = {}
        if self._stretch and self._stretch.route.goal_id == self._lease.goal_id(now):
            outbox = self._refine(self._stretch, state, correction.inverse(), now)
        if abs(now - self._reported) >= REPORT_PERIOD or (outbox and outbox["progress"].blocked):
            self._reported = now
            return {"obstacles": messages.Obstacles(self._surroundings.sightings()), **outbox}
        return outbox

    def _lose_place(self) -> None:
        self._surroundings.forget()
        self._stretch = None

    def _refine(self, stretch: Stretch, state: State, to_odom: Pose, now: float) -> Outbox:
        pose = Pose(*state[:3])
        stretch.follow(pose)
        band, route = stretch.band, stretch.route
        points = self._surroundings.near(positions(band), self._reach)
        if not self._surroundings.keep_out.traps(pose.x, pose.y):
            self._bender.bend(band, points, self._surroundings.movers)
        room = self._margins(band, points)
        # With no tension to straighten it, a band that the robot dragged along would curl up.
        stretch.loosen(room if self._bender.is_elastic else room + math.inf, self._max_level)
        count = fitting.clear_count(room)
        # A goal against a wall may be a little nearer to it than the map said.
        arrives = stretch.is_last and (len(band) - count) * elastic.SPACING < messages.GOAL_TOLERANCE / 2
        blocked = count < len(band) and not arrives
        chain = band[: max(count - int(STANDOFF / elastic.SPACING), 1) if blocked else count].copy()
        chain["x"][0], chain["y"][0] = pose.x, pose.y
        clear = float(arc_lengths(positions(chain))[-1])
        if (giving_way := self._courtesy.give_way(chain, state, self._surroundings.movers, points)) is not None:
            chain, room, arrives = giving_way, self._margins(giving_way, points), False
        fitting.fit_regions(chain, room, points, self._hull, self._max_level)
        if self._speed_mask:
            limits = self._speed_mask.limits(positions(chain), self._settings.robot.drive.max_speed)
            chain["speed"] = np.minimum(chain["speed"], np.minimum.accumulate(limits))
        chain["x"], chain["y"] = to_odom.apply(positions(chain)).T
        chain["direction"] += to_odom.yaw
        return {
            "chain": Chain(now, route.goal_id, chain, arrives, route.final_yaw + to_odom.yaw),
            "progress": Progress(
                route.goal_id,
                route.revision,
                stretch.remaining,
                stretch.pins_ahead,
                clear,
                blocked,
                giving_way is not None,
            ),
        }

    def _margins(self, band: np.ndarray, points: np.ndarray) -> np.ndarray:
        return fitting.margins(band, points, *self._settings.robot.footprint, self._max_level)
