"""`lyapnav replay`, on bags of a simulated robot that is driven straight at a wall."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from lyapnav.cli.main import main
from lyapnav.sim.scenario import Scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import FREE, OCCUPIED, Grid
from lyapnav.world.messages import Velocity

STORE = get_typestore(Stores.ROS2_JAZZY)
EPOCH = 1.8e9  # s on the recorder's clock, when the robot's reads 0
WALL = 2.9  # m ahead of the start


def make(name, *fields):
    package, _, kind = name.partition("/")
    return STORE.types[f"{package}/msg/{kind}"](*fields)


def header(time, frame):
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(round(time * 1e9), 10**9)), frame)


def vector(x=0.0, y=0.0, z=0.0, kind="Vector3"):
    return make(f"geometry_msgs/{kind}", x, y, z)


def turn(yaw):
    return make("geometry_msgs/Quaternion", 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))


def twist(v, w=0.0):
    return make("geometry_msgs/Twist", vector(v), vector(z=w))


def odometry(odom):
    pose = make("geometry_msgs/Pose", vector(*odom.pose[:2], kind="Point"), turn(odom.pose.yaw))
    placed = make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
    moving = make("geometry_msgs/TwistWithCovariance", twist(odom.v, odom.w), np.zeros(36))
    return make("nav_msgs/Odometry", header(odom.stamp, "odom"), "base_link", placed, moving)


def backwards(scan):
    """As a lidar that faces the rear gives it."""
    angles = scan.angle_min - math.pi, 0.0, scan.angle_increment
    ranges = scan.range_min, scan.range_max, scan.ranges.astype(np.float32), np.empty(0, np.float32)
    return make("sensor_msgs/LaserScan", header(scan.stamp, "laser"), *angles, 0.0, 0.1, *ranges)


@pytest.fixture(scope="module")
def drive(sweeper):
    """(time, topic, message): 0.4 m/s until 3 cm from the wall, with no scans from 2 s to 3 s."""
    cells = np.full((60, 80), OCCUPIED, np.int8)
    cells[2:-2, 2:-2], cells[45:, 30:40] = FREE, OCCUPIED
    simulator = Simulator(Scenario(sweeper, None, Grid(cells, 0.05, Pose()), Pose(1.0, 1.5, 0.0), Pose()))
    mount = make("geometry_msgs/Transform", vector(), turn(math.pi))
    edge = make("geometry_msgs/TransformStamped", header(0, "base_link"), "laser", mount)
    rows = [(0.5, "/r1/tf_static", make("tf2_msgs/TFMessage", [edge]))]
    while simulator.gap(0.1) > 0.03:
        now, sensed = simulator.time, simulator.sense()
        rows += [(now, "/r1/odom", odometry(sensed["odom"])), (now + 0.002, "/r1/cmd_vel", twist(0.4))]
        if "scan" in sensed and not 2 < now < 3:
            rows.append((now + 0.001, "/r1/scan", backwards(sensed["scan"])))
        simulator.command(Velocity(0.4, 0.0))
        simulator.step()
    return sorted(rows, key=lambda row: row[0])


def record(path, rows, storage=StoragePlugin.MCAP):
    with Writer(path, version=8, storage_plugin=storage) as writer:
        kinds = {topic: message.__msgtype__ for _, topic, message in rows}
        connections = {topic: writer.add_connection(topic, kind, typestore=STORE) for topic, kind in kinds.items()}
        for time, topic, message in rows:
            writer.write(connections[topic], round((EPOCH + time) * 1e9), STORE.serialize_cdr(message, kinds[topic]))
    return path


def replay(capsys, bag, *arguments):
    status = main(["replay", str(bag), "--report", str(bag.with_name("report.html")), "--json", *arguments])
    return status, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("storage", StoragePlugin)
def test_it_shows_the_wall_and_the_dead_lidar(drive, tmp_path, capsys, storage):
    status, summary = replay(capsys, record(tmp_path / "première sortie", drive, storage))
    assert status == 0
    (guarded,), (stale,) = summary["interventions"], summary["stale"]
    assert 0.1 < WALL - 0.17 - guarded["x"] < 0.35
    assert (stale["from"], stale["to"]) == pytest.approx((2.3, 3.0), abs=0.11)
    assert "stepped in once" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_bare_file_without_commands_is_judged_by_its_odometry(drive, tmp_path, capsys):
    bag = record(tmp_path / "bag", [row for row in drive if "cmd_vel" not in row[1]])
    (bag / "metadata.yaml").unlink()
    status, summary = replay(capsys, next(bag.glob("*.mcap")))
    assert (status, len(summary["interventions"])) == (0, 1)
    assert "no commands" in summary["reason"]


def test_unusable_bags_are_named(drive, tmp_path, capsys):
    twice = [*drive, *[(9.0, "/r2/scan", message) for _, topic, message in drive[:3] if "scan" in topic]]
    (tmp_path / "text.mcap").write_text("not a bag")
    (tmp_path / "text.db3").write_text("not a bag")
    for bag, cause in {
        record(tmp_path / "twice", twice): "--scan",
        record(tmp_path / "blind", [row for row in drive if "scan" not in row[1]]): "LaserScan",
        tmp_path / "text.mcap": "cannot be read",
        tmp_path / "text.db3": "cannot be read",
        tmp_path: "cannot be read",
        tmp_path / "absent": "does not exist",
    }.items():
        status, summary = replay(capsys, bag)
        assert (status, cause in summary["error"]) == (2, True), summary
    assert replay(capsys, tmp_path / "twice", "--scan", "r1/scan")[0] == 0


def test_it_needs_no_ros():
    absent = "sys.modules.update(dict.fromkeys(['rclpy', 'geometry_msgs', 'builtin_interfaces']))"
    assert subprocess.run([sys.executable, "-c", f"import sys; {absent}; import lyapnav.ros.bag"]).returncode == 0
