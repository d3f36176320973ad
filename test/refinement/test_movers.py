import math
from dataclasses import replace

import numpy as np
import pytest

from lyapnav.bench.parade_home import HEADWAY, parade_home
from lyapnav.refinement.tracking import Tracker
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.scenario import Actor, Obstacle, Scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.messages import Velocity
from lyapnav.world.robot import load_robot
from lyapnav.world.scan import ScanFilter

HALL = Grid(np.zeros((120, 160), np.int8), 0.05, Pose(-1, -3))


def hall(robot, **extras):
    return Scenario(robot, HALL, HALL, Pose(), Pose(6, 0, math.nan), localisation="simulated", timeout=40, **extras)


def watch(scenario, seconds):
    """The movers that a tracker reports at each scan, while the robot drives an arc."""
    simulator, scans, tracker = Simulator(scenario), ScanFilter(scenario.robot), Tracker()
    simulator.command(Velocity(0.4, 0.1))
    while simulator.time < seconds:
        if scan := simulator.sense().get("scan"):
            yield tracker.update(scans.view(scan, simulator.pose), simulator.time)
        simulator.step()


@pytest.mark.parametrize("velocity", [(0, 0.25), (0.3, 0), (-0.3, 0), (0.6, 1.0)])
def test_a_walker_is_tracked_with_its_velocity(sweeper, velocity):
    route = np.array([2.5, -1.0]) + np.outer([0, 10], velocity)
    *_, a, b, c = watch(hall(sweeper, actors=(Actor(0.15, math.hypot(*velocity), route),)), 2.0)
    assert len(a) == len(b) == len(c) == 1
    assert ((a + b + c) / 3)[0, 2:] == pytest.approx([*velocity, 0.15], abs=0.1)


def test_nothing_moves_in_still_clutter(sweeper):
    posts = np.random.default_rng(0).uniform([0, -2.8, 0.01], [6.5, 2.8, 0.25], (60, 3))
    obstacles = tuple(Obstacle(*post) for post in posts if abs(post[1]) > 0.7)
    assert not any(map(len, watch(hall(sweeper, obstacles=obstacles), 4.0)))


@pytest.mark.parametrize(
    ("robot", "speed", "route"),
    [
        ("sweeper", 0.3, [(2, -1.4), (2, 2.5)]),  # would meet the robot at (2, 0)
        ("sweeper", 0.3, [(5, 0), (-0.8, 0)]),  # head on
        ("sweeper", 0.15, [(1.5, 0), (6.8, 0.9)]),  # dawdles ahead
        ("jackal", 1.2, [(3, -2.2), (3, 2.8)]),
    ],
)
def test_the_robot_gives_way_to_a_walker_that_minds_nobody(robot, speed, route):
    scenario = hall(load_robot(robot), actors=(Actor(0.2, speed, np.array(route, float)),))
    assert Lockstep(Simulator(scenario)).run().outcome == "reached"


@pytest.mark.parametrize("lead", np.linspace(-1.2, -0.5, 8).round(1))
def test_the_robot_does_not_flee_ahead_of_a_file_of_cats_into_a_dead_end(sweeper, lead):
    simulator = Simulator(replace(parade_home(sweeper, [5 + HEADWAY * i for i in range(8)]), timeout=12))
    simulator.actor_time = 5 + lead
    assert Lockstep(simulator).run().outcome != "contact"
