"""A rig that drives the simulator along waypoints, by the truth, while the SLAM component listens."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from lyapnav.mapping.slam import Slam
from lyapnav.sim.lockstep import InlineExecutor
from lyapnav.sim.scenario import Scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.geometry import Pose, wrap
from lyapnav.world.grid import FREE, OCCUPIED, Grid
from lyapnav.world.messages import Velocity
from lyapnav.world.robot import load_robot


@dataclass
class Rig:
    simulator: Simulator
    slam: Slam
    tamper: object = None  # (topic, message) -> message
    errors: list = field(default_factory=list)  # m, at each correction
    maps: list = field(default_factory=list)
    statuses: list = field(default_factory=list)

    @property
    def rms(self):
        return math.sqrt(np.mean(np.square(self.errors)))

    def step(self, v=0.0, w=0.0):
        simulator = self.simulator
        for topic, message in simulator.sense().items():
            message = self.tamper(topic, message) if self.tamper else message
            if topic == "odom":
                odometry = message.pose
            outbox = getattr(self.slam, f"on_{topic}")(message, simulator.time) or {}
            if "correction" in outbox:
                self.errors.append(outbox["correction"].pose.compose(odometry).distance(simulator.pose))
            self.maps += [outbox["map"]] if "map" in outbox else []
            self.statuses += [outbox["status"]] if "status" in outbox else []
        simulator.command(Velocity(v, w))
        simulator.step()

    def wait(self, seconds):
        end = self.simulator.time + seconds - 1e-6
        while self.simulator.time < end:
            self.step()
        return self

    def drive(self, *waypoints):
        speed = self.simulator.scenario.robot.drive.max_speed
        for x, y in waypoints:
            while (pose := self.simulator.pose).distance(Pose(x, y)) > 0.1 + 0.2 * speed:
                turn = wrap(math.atan2(y - pose.y, x - pose.x) - pose.yaw)
                self.step(speed * max(0.0, 1 - abs(turn) / 0.5), 4 * turn)
        return self


@pytest.fixture(scope="session")
def floor():
    """A walled floor with solid boxes (left, bottom, right, top) on it."""

    def build(width, height, *boxes, origin=Pose(), resolution=0.05):  # noqa: B008
        cells = np.full((round(height / resolution), round(width / resolution)), OCCUPIED, np.int8)
        cells[2:-2, 2:-2] = FREE
        for left, bottom, right, top in np.rint(np.reshape(boxes, (-1, 4)) / resolution).astype(int):
            cells[bottom:top, left:right] = OCCUPIED
        return Grid(cells, resolution, origin)

    return build


@pytest.fixture(scope="session")
def flat(floor):
    """Two rooms with a door at (5, 3), and some furniture."""
    return floor(9, 6, (5, 0, 5.1, 2.5), (5, 3.5, 5.1, 6), (0, 4.5, 1.5, 6), (3, 0, 3.8, 0.9), (7.5, 4, 8.2, 4.6))


@pytest.fixture(scope="session")
def rig():
    """`told` replaces what the scenario would tell the stack."""

    def build(world, saved, start, robot="sweeper", told=(), noise=None, executor=None, tamper=None, **extras):
        scenario = Scenario(load_robot(robot), saved, world, Pose(*start), Pose(), localisation="slam", **extras)
        slam = Slam(replace(scenario.settings(), **dict(told)), executor or InlineExecutor())
        return Rig(Simulator(scenario, 1, noise), slam, tamper)

    return build
