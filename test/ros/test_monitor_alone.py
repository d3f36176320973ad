"""`lyapnav monitor` and `lyapnav doctor`, for two robots in their namespaces on one graph."""

import dataclasses
import math
import subprocess
import sys
from contextlib import ExitStack

import pytest
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from rclpy.node import Node
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from lyapnav.ros import convert, qos
from lyapnav.ros.doctor import examine
from lyapnav.ros.doctor.survey import Survey
from lyapnav.ros.isolation import isolated
from lyapnav.ros.rig import own_node
from lyapnav.sim.scenario import load_scenario
from lyapnav.world.geometry import Pose

AHEAD = Twist(linear=Vector3(x=5.0))


@pytest.fixture(scope="module")
def site(room, faulty_plant, site_type):
    """The site is robot r1's, whose emergency stop was latched before its monitor started. r2 keeps no clock."""

    class Pair(faulty_plant):
        def step(self):
            self.other.simulator.step()
            self.other._publish(self.other.simulator.sense())
            return super().step()

    scenario = dataclasses.replace(load_scenario(room), start=Pose(1.0, 1.0, math.pi))
    with ExitStack() as cleanup:
        cleanup.enter_context(isolated())
        node = cleanup.enter_context(own_node("base", "r1"))
        other = Node("base", namespace="r2", context=node.context)
        node.executor.add_node(other)
        plant = Pair(node, scenario, 0)
        plant.other = faulty_plant(other, scenario, 1)
        plant.estop = node.create_publisher(Bool, "emergency_stop", qos.latched())
        plant.estop.publish(Bool(data=True))
        for namespace in ("r2", "r1"):
            command = ["monitor", "--robot", "sweeper", "--input", "cmd_vel_nav", "--namespace", namespace]
            up = cleanup.enter_context(subprocess.Popen([sys.executable, "-m", "lyapnav", *command, "--use-sim-time"]))
            cleanup.callback(up.terminate)
        site = site_type(node, plant, up)
        site.hears("monitor", "emergency stop", within=300)
        site.until(lambda: node.count_publishers("cmd_vel") == other.count_publishers("cmd_vel") == 2, within=300)
        plant.estop.publish(Bool(data=False))
        yield site


def test_a_source_is_stopped_short_of_the_wall_and_moves_no_other_robot(site):
    source = site.publisher(Twist, "cmd_vel_nav")
    site.until(lambda: source.publish(AHEAD) or (site.pose.x < 0.4 and site.speed < 0.005))
    site.hears("monitor", "guard")
    source.publish(Twist(linear=Vector3(x=math.nan)))
    site.hears("monitor", "Waiting")
    site.node.destroy_publisher(source)
    assert 0.4 < max(v for v, _ in site.plant.commands) <= 0.46
    assert all(math.isfinite(v + w) for v, w in site.plant.commands)
    assert not site.plant.other.commands


def test_a_stamped_source_drives_its_own_robot_and_stops_when_it_ends(site):
    source, other = site.publisher(TwistStamped, "/r2/cmd_vel_nav"), site.plant.other
    site.until(lambda: source.publish(TwistStamped(twist=AHEAD)) or other.simulator.state[3] > 0.2)
    assert site.speed == 0
    site.until(lambda: other.last == (0, 0), within=2)


def test_scans_without_a_transform_move_nothing(site):
    lidar, publish = site.plant._scan, site.plant._scan.publish
    source = site.publisher(Twist, "cmd_vel_nav")
    lidar.publish = lambda scan: setattr(scan.header, "frame_id", "laser") or publish(scan)
    site.hears("monitor/scan", "no transform joins the frames 'base_link' and 'laser'")
    before = len(site.plant.commands)
    turn = Twist(angular=Vector3(z=1.0))
    end = site.truth.time + 0.4
    site.until(lambda: source.publish(turn) or site.truth.time > end)
    assert set(site.plant.commands[before:]) <= {(0, 0)}
    mount = TFMessage(transforms=[convert.to_transform(Pose(), 0.0, "base_link", "laser")])
    site.node.create_publisher(TFMessage, "tf_static", qos.latched()).publish(mount)
    site.until(lambda: source.publish(turn) or site.plant.last[1] > 0)
    site.hears("monitor", "Waiting")


def test_the_doctor_passes_a_sound_robot_and_never_moves_it(site):
    before = len(site.plant.commands)
    status, report = site.lyapnav("doctor", "--robot", "sweeper", "--namespace", "r1", "--use-sim-time")
    text = " ".join(finding["text"] for finding in report["findings"])
    assert (status, report["errors"]) == (0, 0), text
    assert "/r1/scan comes at 10.0 Hz, best-effort" in text
    assert "base takes Twist on /r1/cmd_vel" in text
    assert "certificate" in text or "proved" in text
    assert len(site.plant.commands) == before


def test_the_doctor_names_each_fault_and_its_cure(site, monkeypatch):
    site.node.create_publisher(Twist, "cmd_vel", 1)
    with own_node("doctor", "r1", ["-r", "scan:=laser"]) as node:

        def listen(*_):
            """Until the graph is known, however busy the machine."""
            site.until(lambda: node.executor.spin_once(0) or node.count_publishers("cmd_vel") == 3)
            end = site.truth.time + 1.0
            site.until(lambda: [node.executor.spin_once(0) for _ in range(6)] and site.truth.time > end)

        monkeypatch.setattr("lyapnav.ros.doctor.survey.spin_until", listen)
        findings = {(each.level, each.subject): each for each in examine(Survey(node, 0), None)}
    assert "-r scan:=/r1/scan" in findings["error", "scan"].cure
    assert "--use-sim-time" in findings["error", "clock"].cure
    assert "base can also drive" in findings["warning", "cmd_vel"].text
