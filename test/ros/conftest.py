"""A small room, and the real stack in it: its own processes, real DDS, an isolated domain."""

import dataclasses
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient

from lyapnav.ros import convert
from lyapnav.ros.bringup import processes_of
from lyapnav.ros.flatland import FlatPlant
from lyapnav.ros.isolation import isolated
from lyapnav.ros.rig import Rig, own_node, spin_until
from lyapnav.sim.scenario import load_scenario
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import FREE, OCCUPIED, Grid
from lyapnav.world.mapfile import save_map

PATIENCE = 300  # s for a process to start, which may mean compiling


@pytest.fixture(scope="session")
def room(tmp_path_factory):
    """A scenario's path: 5 x 3 m, with a solid block around (2.5, 2.5) and a sealed closet around (4.5, 2.5)."""
    folder = tmp_path_factory.mktemp("room")
    cells = np.full((60, 100), OCCUPIED, np.int8)
    cells[2:-2, 2:-2] = FREE
    cells[42:, 40:60] = cells[40:, 80:] = OCCUPIED
    cells[43:-2, 83:-2] = FREE
    save_map(Grid(cells, 0.05, Pose()), folder / "map.yaml")
    (folder / "room.yaml").write_text("{map: map.yaml, start: [1, 1, 0], goal: [2.5, 1.2], localisation: simulated}")
    return folder / "room.yaml"


class FaultyPlant(FlatPlant):
    """Like any FlatPlant, it holds its last command for ever. A filter may change a topic's messages, or drop them."""

    def __init__(self, node, scenario, seed):
        self.filters, self.sent, self.commands = {}, {}, []
        super().__init__(node, scenario, seed)

    @property
    def last(self):
        return self.commands[-1] if self.commands else None

    def _on_cmd_vel(self, twist):
        self.commands.append((twist.linear.x, twist.angular.z))
        super()._on_cmd_vel(twist)

    def _publish(self, sensed):
        passed = {topic: self.filters.get(topic, lambda same: same)(message) for topic, message in sensed.items()}
        self.sent.update({topic: self.simulator.time for topic in sensed if passed[topic] is sensed[topic]})
        super()._publish({topic: message for topic, message in passed.items() if message is not None})

    def skew(self, topic, offset):
        self.filters[topic] = lambda message: dataclasses.replace(message, stamp=message.stamp + offset)


@pytest.fixture(scope="session")
def faulty_plant():
    return FaultyPlant


class Site(Rig):
    """The test's side of the graph. Its deadlines are in simulated time."""

    def __init__(self, node, plant, up):
        super().__init__(node, plant)
        self.up = up
        self._clients = {}
        self.said = {}  # the latest diagnostic of each node
        node.create_subscription(DiagnosticArray, "diagnostics", self._on_diagnostics, 50)

    def _on_diagnostics(self, array):
        self.said.update({entry.name.removeprefix("lyapnav: "): entry for entry in array.status})

    def step(self):
        for _ in range(6):  # On a busy machine, the time between steps would not serve this node's own callbacks.
            self.node.executor.spin_once(0)
        return super().step()

    def hears(self, node, words, within=30.0):
        """Waits until the node's latest sentence has these words."""
        return self.until(lambda: node in self.said and words in self.said[node].message, within)

    @property
    def pose(self):
        return Pose(*self.truth.state[:3])

    @property
    def speed(self):
        return abs(self.truth.state[3])

    def until(self, condition, within=30.0):
        deadline = self.truth.time + within
        while not (value := condition()):
            assert self.truth.time < deadline, f"not within {within} s"
            assert not self.step().contact
        return value

    def run_for(self, seconds):
        end = self.truth.time + seconds
        self.until(lambda: self.truth.time >= end, seconds + 1)

    def stops_by(self, deadline):
        """The clock creeps to the deadline and stays there, so a busy machine has time, but the stack has no more."""

        def has_stopped():
            return self.plant.last == (0, 0)

        while not has_stopped() and self.truth.time < deadline - 0.025:
            spin_until(self.node, time.monotonic() + 0.05 + 0.02 * os.getloadavg()[0], has_stopped)
            self.truth = self.plant.step()
        spin_until(self.node, time.monotonic() + 10, has_stopped)
        return has_stopped()

    def cruise(self):
        """Sets off for the far end of the room, and returns the goal's handle at full speed."""
        handle = self.go(self.at(4.5 if self.pose.x < 2.5 else 0.5, 1.0))
        self.until(lambda: self.speed > 0.4 and self.plant.last != (0, 0))
        return handle

    def publisher(self, kind, topic, profile=10):
        publisher = self.node.create_publisher(kind, topic, profile)
        self.until(publisher.get_subscription_count)
        return publisher

    def lyapnav(self, *arguments):
        """Runs a command on the site's domain while the robot goes on. Returns its status and its JSON."""
        command = [sys.executable, "-m", "lyapnav", *map(str, arguments), "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            self.until(lambda: process.poll() is not None, within=120)
            return process.returncode, json.load(process.stdout)

    def result_of(self, future, within=30.0):
        self.until(future.done, within)
        return future.result()

    def record(self, kind, topic, profile=50):
        heard = []
        self.node.create_subscription(kind, topic, heard.append, profile)
        self.until(lambda: self.node.count_publishers(topic))
        return heard

    def call(self, kind, name):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        return self.result_of(client.call_async(kind.Request()))

    def client(self, kind, name):
        if name not in self._clients:
            self._clients[name] = ActionClient(self.node, kind, name)
        self.until(lambda: self._clients[name].server_is_ready() or self.up.poll() is not None, PATIENCE)
        assert self.up.poll() is None
        return self._clients[name]

    def send(self, kind, name, feedback=None, **fields):
        hear = None if feedback is None else lambda message: feedback.append(message.feedback)
        return self.result_of(self.client(kind, name).send_goal_async(kind.Goal(**fields), hear))

    def go(self, pose, feedback=None):
        return self.send(NavigateToPose, "navigate_to_pose", feedback, pose=pose)

    def outcome(self, handle, within=40.0):
        return self.result_of(handle.get_result_async(), within)

    @staticmethod
    def at(x, y, yaw=float("nan"), frame="map"):
        return convert.to_pose_stamped(Pose(x, y, yaw), convert.to_header(0.0, frame))

    def children(self):
        return processes_of(self.up.pid)

    def close(self):
        for client in self._clients.values():
            client.destroy()


@pytest.fixture(scope="session")
def site_type():
    return Site


@pytest.fixture(scope="session")
def site_of(room):
    """Opens a Site with `lyapnav up` running in it."""

    @contextmanager
    def site_of(*arguments, plant=FaultyPlant, scenario=None, namespace=""):
        with ExitStack() as cleanup:
            cleanup.enter_context(isolated())
            command = ["up", "--robot", "sweeper", "--use-sim-time", f"--namespace={namespace}", *map(str, arguments)]
            up = cleanup.enter_context(subprocess.Popen([sys.executable, "-m", "lyapnav", *command]))
            cleanup.callback(up.terminate)
            node = cleanup.enter_context(own_node("tester", namespace))
            site = Site(node, plant(node, scenario or load_scenario(room), 0), up)
            cleanup.callback(site.close)
            site.client(NavigateToPose, "navigate_to_pose")
            site.until(lambda: node.count_publishers("cmd_vel") == 2)
            yield site

    return site_of


@pytest.fixture(scope="session")
def all_end():
    """Whether these processes end soon. Orphans may linger as zombies, which run nothing."""

    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    def all_end(pids):
        deadline = time.monotonic() + 60
        while any(map(is_running, pids)) and time.monotonic() < deadline:
            time.sleep(0.05)
        return not any(map(is_running, pids))

    return all_end
