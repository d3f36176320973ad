import math
from dataclasses import replace

import numpy as np
import pytest

from lyapnav.sim.faulty import FaultyRun, FaultySimulator
from lyapnav.sim.scenario import Scenario
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.messages import GOAL_TOLERANCE, Reason, Velocity
from lyapnav.world.robot import load_robot


class Run(FaultyRun):
    """Every step of every test checks that nothing is touched, and that cmd_vel is within the profile."""

    def step(self):
        super().step()
        assert not self.simulator.contact, f"contact at {self.simulator.pose} after {self.now} s"
        if self.sent:
            drive, last = self.simulator.scenario.robot.drive, self.sent[-1][1]
            assert abs(last.v) + abs(last.w) * drive.track / 2 <= drive.max_speed + 1e-9
            assert abs(last.w) <= drive.max_turn_rate + 1e-9

    @property
    def now(self):
        return self.simulator.time

    @property
    def path(self):
        return np.array(self.recording.trace)[:, 1:3]

    @property
    def routes(self):
        return [route for _, route in self.recording.heard["route"]]

    @property
    def is_stopped(self):
        return not self.sent or self.sent[-1][1] == Velocity(0.0, 0.0)

    def cruise(self):
        """Send the goal, and drive until near top speed."""
        self.send_goal()
        top = self.simulator.scenario.robot.drive.max_speed
        assert self.wait(5, lambda: self.simulator.state[3] > 0.95 * top)
        return self

    def stops_within(self, seconds):
        start = self.now
        return self.wait(seconds + 0.05, lambda: self.is_stopped) and self.sent[-1][0] - start <= seconds + 1e-6

    def stays_still(self, seconds):
        return not self.wait(seconds, lambda: not self.is_stopped)

    def outcome(self, seconds=60, each_step=lambda: None):
        """The next result."""
        count = len(self.results)
        assert self.wait(seconds, lambda: (each_step(), len(self.results) > count)[1]), self.status()
        return self.results[-1]

    def arrives(self, seconds=60, each_step=lambda: None):
        result = self.outcome(seconds, each_step)
        assert result.reason == Reason.REACHED, (result, self.simulator.pose)
        return self.simulator.pose.distance(self.simulator.scenario.goal) <= GOAL_TOLERANCE

    def steer(self, v, w, seconds):
        for _ in range(round(seconds / 0.05)):
            self.publish({"teleop": Velocity(v, w)})
            self.step()

    def change_ranges(self, change):
        """`change(ranges, bearings)` gives each scan's new ranges."""

        def scan_filter(scan):
            bearings = scan.mount.yaw + scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
            return replace(scan, ranges=change(scan.ranges.copy(), bearings))

        self.filters["scan"] = scan_filter


def draw_room(*boxes, size=(5.0, 3.0)):
    """Free from (0, 0) to `size`, but for boxes of (left, bottom, right, top)."""
    cells = np.zeros((round(size[1] / 0.05), round(size[0] / 0.05)), np.int8)
    for left, bottom, right, top in np.rint(np.reshape(boxes, (-1, 4)) / 0.05).astype(int):
        cells[bottom:top, left:right] = 100
    return Grid(np.pad(cells, 2, constant_values=100), 0.05, Pose(-0.1, -0.1))


@pytest.fixture
def room():
    return draw_room


@pytest.fixture
def start():
    """Starts the stack with default settings, by default a sweeper that has 3 m of an empty room to cross."""

    def start(robot="sweeper", world=None, at=(1.0, 1.5, 0.0), to=(4.0, 1.5), settings=None, **options):
        world = world or draw_room()
        robot = load_robot(robot) if isinstance(robot, str) else robot
        simulation = {key: options.pop(key) for key in ("seed", "quirks", "noise") if key in options}
        fields = {"map": world, "localisation": "simulated", **options}
        scenario = Scenario(robot, world=world, start=Pose(*at), goal=Pose(*(*to, math.nan)[:3]), **fields)
        return Run(FaultySimulator(scenario, **simulation), replace(scenario.settings(), **(settings or {})))

    return start
