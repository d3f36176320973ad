"""`lyapnav up` fits the robot that it finds, and stops it whatever happens to its processes."""

import dataclasses
import math
import os
import signal

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseWithCovarianceStamped, Quaternion, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from lyapnav.ros import convert, decode, qos
from lyapnav.ros.flatland import FlatPlant
from lyapnav.sim.scenario import load_scenario
from lyapnav.world.geometry import Pose
from lyapnav.world.mapfile import load_map


class OddPlant(FlatPlant):
    """Stamped commands, best-effort odometry, reliable scans from a lidar that is upside down, and prefixed frames."""

    def _connect(self, node):
        self.commands = []
        self._odom = node.create_publisher(Odometry, "odom", qos.sensor(5))
        self._scan = node.create_publisher(LaserScan, "scan", qos.RELIABLE)
        self._tf = node.create_publisher(TFMessage, "/tf", qos.RELIABLE)
        mast = convert.to_transform(Pose(yaw=math.pi / 2), 0.0, "r1/base_footprint", "r1/mast")
        lidar = convert.to_transform(Pose(), 0.0, "r1/mast", "r1/laser")
        lidar.transform.rotation = Quaternion(x=1.0, w=0.0)
        node.create_publisher(TFMessage, "/tf_static", qos.latched()).publish(TFMessage(transforms=[mast, lidar]))
        node.create_subscription(TwistStamped, "cmd_vel", self._on_stamped, qos.sensor(5))

    def _on_stamped(self, message):
        self.commands.append((self.simulator.time, message))
        self._on_cmd_vel(message.twist)

    def _publish(self, sensed):
        odometry = sensed["odom"]
        self._odom.publish(convert.to_odometry(odometry, "r1/odom", "r1/base_footprint"))
        ours = convert.to_transform(odometry.pose, odometry.stamp, "r1/odom", "r1/base_footprint")
        neighbours = convert.to_transform(Pose(9.0, 9.0, 1.0), odometry.stamp, "map", "odom")
        self._tf.publish(TFMessage(transforms=[ours, neighbours]))
        if scan := sensed.get("scan"):
            angles = {"angle_min": math.pi / 2 - scan.angle_min, "angle_increment": -scan.angle_increment}
            self._scan.publish(convert.to_scan(dataclasses.replace(scan, **angles), "r1/laser"))


@pytest.fixture
def driving(site_of, faulty_plant):
    class Served(faulty_plant):
        """Another node latched the map before the stack was up."""

        def _connect(self, node):
            super()._connect(node)
            grid = convert.to_grid(self.simulator.scenario.map, convert.to_header(0.0, "map"))
            node.create_publisher(OccupancyGrid, "map", qos.latched()).publish(grid)

    with site_of("--no-slam", plant=Served) as site:
        site.cruise()
        yield site


def test_an_odd_robot_maps_saves_restarts_localises_and_drives(site_of, room, tmp_path):
    scenario = dataclasses.replace(load_scenario(room), localisation="slam")
    odd = {"plant": OddPlant, "scenario": scenario, "namespace": "r1"}
    with site_of("--start", 1, 1, 0, "--max-speed", 0.3, **odd) as site:
        assert site.outcome(site.go(site.at(2.2, 1.2))).status == GoalStatus.STATUS_SUCCEEDED
        assert site.pose.distance(Pose(2.2, 1.2)) < 0.1
        assert 0.2 < max(message.twist.linear.x for _, message in site.plant.commands) <= 0.3
        assert np.median([now - decode.seconds(message.header.stamp) for now, message in site.plant.commands]) < 0.2
        save = ("map", "save", tmp_path / "room", "--namespace", "r1", "--timeout", 100)
        assert site.lyapnav(*save)[0] == 0
        assert site.lyapnav(*save)[0] == 2
    assert load_map(tmp_path / "room.yaml").values_at(np.array([[2.5, 1.5], [2.5, 2.5]])).tolist() == [0, -1]

    with site_of("--map", tmp_path / "room.yaml", **odd) as site:
        refusal = site.outcome(site.go(site.at(1.8, 1.0))).result
        assert (refusal.error_code, site.plant.commands) == (202, [])
        assert "initial pose" in refusal.error_msg
        clicks = site.node.create_publisher(PoseWithCovarianceStamped, "initialpose", 1)
        site.until(clicks.get_subscription_count)
        click = PoseWithCovarianceStamped(header=convert.to_header(0.0, "map"))
        click.pose.pose = convert.to_pose(Pose(1.1, 0.9, 0.1))
        clicks.publish(click)
        assert site.outcome(site.go(site.at(1.8, 1.0))).status == GoalStatus.STATUS_SUCCEEDED
        assert site.pose.distance(Pose(1.8, 1.0)) < 0.1


def test_the_built_in_slam_yields_to_another_localiser(site_of, room):
    with site_of("--map", room.with_name("map.yaml"), "--start", 3, 1, 2) as site:
        assert site.outcome(site.go(site.at(1.6, 1.0))).status == GoalStatus.STATUS_SUCCEEDED
        assert site.pose.distance(Pose(1.6, 1.0)) < 0.1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_ending_up_sends_a_last_zero_and_leaves_no_process(driving, all_end, number):
    children = driving.children().values()
    driving.up.send_signal(number)
    assert all_end(children)  # The world stands still meanwhile, so no watchdog can have sent the zero.
    driving.run_for(1.5)
    assert driving.plant.last == (0, 0)
    assert driving.up.wait() == (-number if number == signal.SIGKILL else 0)


@pytest.mark.parametrize("process", ["navigation", "monitor", "supervisor"])
def test_a_crash_stops_the_robot_and_the_rest_of_the_stack(driving, all_end, process):
    children = driving.children()
    os.kill(children[process], signal.SIGKILL)
    assert driving.stops_by(driving.truth.time + 0.35)
    assert all_end(children.values())
    assert driving.up.wait() == 1
