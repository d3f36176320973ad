"""A small room, and the real stack in it: its own processes, real DDS, an isolated domain."""

import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient

from lyapnav.ros import convert
from lyapnav.ros.flatland import FlatPlant
from lyapnav.ros.isolation import isolated
from lyapnav.ros.rig import Rig, own_node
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


class Site(Rig):
    """The test's side of the graph. Its deadlines are in simulated time."""

    def __init__(self, node, plant, up):
        super().__init__(node, plant)
        self.up = up
        self._clients = {}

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
        """The stack's process ids, by process name."""
        pids = Path(f"/proc/{self.up.pid}/task/{self.up.pid}/children").read_text().split()
        return {Path(f"/proc/{pid}/cmdline").read_text().split("\0")[3]: int(pid) for pid in pids}

    def close(self):
        for client in self._clients.values():
            client.destroy()


@pytest.fixture(scope="session")
def site_of(room):
    """Opens a Site with `lyapnav up` running in it."""

    @contextmanager
    def site_of(*arguments, plant=FlatPlant, scenario=None, namespace=""):
        with ExitStack() as cleanup:
            cleanup.enter_context(isolated())
            command = ["up", "--robot", "sweeper", "--use-sim-time", f"--namespace={namespace}", *map(str, arguments)]
            up = cleanup.enter_context(subprocess.Popen([sys.executable, "-m", "lyapnav", *command]))
            cleanup.callback(up.terminate)
            node = cleanup.enter_context(own_node("tester", namespace))
            site = Site(node, plant(node, scenario or load_scenario(room), 0), up)
            cleanup.callback(site.close)
            site.client(NavigateToPose, "navigate_to_pose")
            site.until(lambda: node.count_publishers("cmd_vel"))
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
