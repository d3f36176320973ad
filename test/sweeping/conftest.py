"""Small floors, and sweeps of them in lockstep."""

import math
from dataclasses import replace

import numpy as np
import pytest

from lyapnav.sim import coverage
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.scenario import Scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import FREE, OCCUPIED, Grid
from lyapnav.world.sweep import Order


@pytest.fixture(scope="session")
def rooms():
    """A map that is free in these (left, bottom, right, top) boxes, once turned by `angle` about the origin."""

    def rooms(*boxes, angle=0.0):
        origin = Pose(-3.0, -0.5) if angle else Pose(-0.5, -0.5)
        grid = Grid(np.full((140, 160), OCCUPIED, np.int8), 0.05, origin)
        x, y = Pose(0, 0, -angle).apply(grid.to_map(np.argwhere(~grid.free)[:, ::-1] + 0.5)).T
        for left, bottom, right, top in boxes:
            grid.cells.ravel()[(left < x) & (x < right) & (bottom < y) & (y < top)] = FREE
        return grid

    return rooms


class Run(Lockstep):
    """The stack in a simulator that may outlive it."""

    def until(self, condition, within=400.0):
        deadline = self.simulator.time + within
        while not condition():
            assert self.simulator.time < deadline, self.report
            assert not self.simulator.contact
            self.step()

    def wait(self, seconds):
        end = self.simulator.time + seconds
        self.until(lambda: self.simulator.time >= end)

    def order(self, name):
        self.publish({"sweep_order": Order[name]})

    def finish(self):
        self.until(lambda: self.report.phase.is_over)
        return self.report

    @property
    def report(self):
        return self.recording.heard["sweep"][-1][1]

    @property
    def path(self):
        return np.array(self.recording.trace)[:, 1:3]

    @property
    def from_charger(self):
        return self.simulator.pose.distance(self.simulator.scenario.goal)

    def truth(self, *earlier):
        return coverage.measure(self.simulator.scenario, np.vstack([run.path for run in (*earlier, self)]))


@pytest.fixture(scope="session")
def boot():
    def boot(simulator, tamper=None, **settings):
        return Run(simulator, replace(simulator.scenario.settings(), **settings), tamper)

    return boot


@pytest.fixture(scope="session")
def home(sweeper):
    """A simulator of the robot on its charger."""

    def home(grid, **changes):
        scenario = Scenario(sweeper, grid, grid, Pose(0.4, 0.4), Pose(0.4, 0.4, math.nan), "sweep", timeout=1e4)
        return Simulator(replace(scenario, **{"localisation": "simulated", **changes}))

    return home
