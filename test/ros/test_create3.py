"""A base with a dock and a bumper, whose lidar is off while it is docked; and masks, as files and as topics."""

import dataclasses
import math
import time
from contextlib import ExitStack

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Point32, Polygon, PolygonStamped
from irobot_create_msgs.action import Dock, Undock
from irobot_create_msgs.msg import DockStatus, HazardDetection, HazardDetectionVector
from nav2_msgs.action import ComputePathToPose, NavigateToPose
from nav2_msgs.msg import CostmapFilterInfo
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from std_msgs.msg import Bool, Header
from std_srvs.srv import Trigger

from lyapnav.ros import convert, qos
from lyapnav.ros.rig import spin_until
from lyapnav.sim.scenario import load_scenario
from lyapnav.world.geometry import Pose, wrap
from lyapnav.world.grid import Grid
from lyapnav.world.mapfile import save_map
from lyapnav.world.messages import Velocity, positions

DOCK = Pose(0.32, 1.0, math.pi)  # where the robot stands when docked, facing the wall
SUCCEEDED = GoalStatus.STATUS_SUCCEEDED


@pytest.fixture(scope="module")
def create3(faulty_plant):
    class Create3(faulty_plant):
        """It ignores cmd_vel during its own actions, and finds its dock only from near by and facing it."""

        def __init__(self, node, scenario, seed):
            super().__init__(node, scenario, seed)
            self.is_docked, self.moves, self.overridden = True, None, 0
            self._lidar_on_at = math.inf
            self.filters["scan"] = lambda scan: scan if scan.stamp >= self._lidar_on_at else None
            self._status = node.create_publisher(DockStatus, "dock_status", qos.sensor(5))
            self.servers = [
                ActionServer(node, kind, name, execute, cancel_callback=lambda _: CancelResponse.ACCEPT)
                for kind, name, execute in ((Dock, "dock", self._dock), (Undock, "undock", self._undock))
            ]

        def step(self):
            if self.moves:
                moves, handle, done = self.moves
                velocity = None if handle.is_cancel_requested else next(moves, None)
                self.simulator.command(velocity or Velocity(0.0, 0.0))
                if velocity is None:
                    self.moves = None
                    done.set_result(None)
            self._status.publish(DockStatus(is_docked=self.is_docked))
            return super().step()

        def _on_cmd_vel(self, twist):
            if self.moves or self.is_docked:
                self.overridden += bool(twist.linear.x or twist.angular.z)
            else:
                super()._on_cmd_vel(twist)

        async def _dock(self, handle):
            return await self._act(handle, self._approach(), Dock, True)

        async def _undock(self, handle):
            return await self._act(handle, self._back_out(), Undock, False)

        async def _act(self, handle, moves, kind, docked):
            self.moves = moves, handle, (done := Future())
            await done
            if handle.is_cancel_requested:
                handle.canceled()
            else:
                handle.succeed() if self.is_docked == docked else handle.abort()
            return kind.Result(is_docked=self.is_docked)

        def _back_out(self):
            self.is_docked, self._lidar_on_at = False, self.simulator.time + 3.5
            yield from [Velocity(-0.3, 0.0)] * 20 + [Velocity(0.0, 1.9)] * 33 + [Velocity(0.0, 0.0)] * 6

        def _approach(self):
            while 0.08 < (ahead := self.simulator.pose.inverse().compose(DOCK)).x < 0.8 and abs(ahead.y) < 0.2:
                yield Velocity(0.25, 2 * wrap(math.atan2(ahead.y, ahead.x)))
            yield from [Velocity(0.0, 0.0)] * 8
            if self.simulator.pose.distance(DOCK) < 0.1:
                self.is_docked, self._lidar_on_at = True, math.inf

    return Create3


@pytest.fixture(scope="module")
def site(site_of, room, create3, tmp_path_factory):
    rug = tmp_path_factory.mktemp("masks") / "rug.yaml"
    save_map(Grid(np.full((5, 5), 100, np.int8), 0.1, Pose(3.0, 0.75)), rug)
    scenario = dataclasses.replace(load_scenario(room), localisation="slam", start=DOCK)
    arguments = "--map", room.with_name("map.yaml"), "--start", *DOCK, "--keepout", rug, "--charger", 0.8, 1, math.pi
    with pytest.MonkeyPatch.context() as patch, ExitStack() as cleanup:
        patch.setenv("XDG_DATA_HOME", str(rug.parent))  # for the sweep's progress
        site = cleanup.enter_context(site_of(*arguments, plant=create3, scenario=scenario))
        yield site
        for server in site.plant.servers:
            server.destroy()


@pytest.fixture
def afloat(site):
    if site.plant.is_docked or site.plant.simulator.time < site.plant._lidar_on_at:
        assert site.outcome(site.go(site.at(1.15, 1.0))).status == SUCCEEDED
    return site


def test_a_goal_undocks_first_and_a_trip_to_the_charger_ends_docked(afloat):
    site = afloat
    assert site.pose.distance(Pose(1.15, 1.0)) < 0.1
    assert site.outcome(site.go(site.at(DOCK.x, DOCK.y))).status == SUCCEEDED
    assert site.plant.is_docked
    assert site.outcome(site.go(site.at(DOCK.x, DOCK.y)), within=1).status == SUCCEEDED
    assert site.plant.is_docked
    assert not site.plant.overridden


def test_the_emergency_stop_ends_the_bases_own_move(site):
    switch = site.publisher(Bool, "emergency_stop")
    site.until(lambda: switch.get_subscription_count() == 2)
    goal = NavigateToPose.Goal(pose=site.at(1.5, 1.0) if site.plant.is_docked else site.at(DOCK.x, DOCK.y))
    answer = site.client(NavigateToPose, "navigate_to_pose").send_goal_async(goal)
    site.until(lambda: site.plant.moves and site.speed > 0.2)
    switch.publish(Bool(data=True))
    spin_until(site.node, time.monotonic() + 20, lambda: site.plant.moves[1].is_cancel_requested)  # The world waits.
    switch.publish(Bool(data=False))
    site.step()
    assert site.plant.moves is None
    assert "emergency stop" in site.outcome(site.result_of(answer)).result.error_msg
    site.until(lambda: site.plant.simulator.time > site.plant._lidar_on_at + 0.3)


def test_a_keepout_file_bends_the_route(site):
    ends = {"start": site.at(2.0, 1.0), "goal": site.at(4.4, 1.0), "use_start": True}
    path = site.outcome(site.send(ComputePathToPose, "compute_path_to_pose", **ends)).result.path
    places = np.array([(pose.pose.position.x, pose.pose.position.y) for pose in path.poses])
    assert np.hypot(*np.maximum(abs(places - [3.25, 1.0]) - 0.25, 0).T).min() > 0.17


def test_a_speed_mask_is_read_as_its_filter_info_says(afloat):
    site, header = afloat, Header(frame_id="map")
    info = CostmapFilterInfo(type=2, filter_mask_topic="/slow_zones", base=0.05, multiplier=0.005)
    site.node.create_publisher(CostmapFilterInfo, "costmap_filter_info", qos.latched()).publish(info)
    mask = convert.to_grid(Grid(np.full((3, 5), 30, np.int8), 1.0, Pose()), header)
    site.publisher(OccupancyGrid, "slow_zones", qos.latched()).publish(mask)
    site.run_for(0.3)
    before = len(site.plant.commands)
    assert site.outcome(site.go(site.at(max(site.pose.x + 0.6, 1.15), 1.0))).status == SUCCEEDED
    assert 0.15 < max(v for v, _ in site.plant.commands[before:]) < 0.201


def test_a_sweep_ends_docked(site):
    corners = [Point32(x=x, y=y) for x, y in ((0.8, 0.8), (1.3, 0.8), (1.3, 1.2), (0.8, 1.2))]
    area = PolygonStamped(header=Header(frame_id="map"), polygon=Polygon(points=corners))
    site.publisher(PolygonStamped, "sweep/area", qos.latched()).publish(area)
    site.run_for(0.2)
    assert site.call(Trigger, "sweep/start").success
    site.until(lambda: not site.plant.is_docked)
    site.hears("dock", "on its dock", within=60)
    assert site.plant.is_docked


def test_a_bump_is_remembered_once_and_on_its_side(site):
    felt = []
    if site.plant._lidar_on_at == math.inf and "dock" not in site.said:
        site.outcome(site.go(site.at(1.15, 1.0)))  # It has no pose until its lidar has run once.
    site.bus.listen(site.node, "felt", felt.append)
    hazards = site.publisher(HazardDetectionVector, "hazard_detection", qos.sensor(5))
    sensors = {"bump_left": 1, "base_link": 0}  # a bump, and the limit on reversing
    detections = [HazardDetection(header=Header(frame_id=name), type=kind) for name, kind in sensors.items()]
    site.until(lambda: hazards.publish(HazardDetectionVector(detections=detections)) or felt)
    hazards.publish(HazardDetectionVector(detections=detections))
    site.run_for(0.3)
    assert len(felt) == 1
    assert site.pose.inverse().apply(positions(felt[0].sightings))[:, 1].min() > 0.05
