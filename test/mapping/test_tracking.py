"""What must hold both when mapping and when localising."""

import math
import sys
from dataclasses import replace

import numpy as np
import pytest
from numba.extending import is_jitted

from lyapnav.sim.scenario import Actor, Obstacle
from lyapnav.world.geometry import Pose

START, TOUR = (1.5, 2.0, 0.3), ((4.0, 3.0), (6.5, 3.0), (7.0, 1.5))


@pytest.fixture(params=["mapping", "localising"])
def told(request):
    """The saved map, given the world."""
    return lambda world: world if request.param == "localising" else None


@pytest.mark.parametrize("robot", ["sweeper", "jackal", "turtlebot3_burger", "turtlebot4"])
def test_pose_is_good_among_walkers_and_furniture(rig, flat, told, robot):
    actors = (Actor(0.15, 0.3, np.array([[2.2, 1.0], [2.2, 4.0]])), Actor(0.25, 1.2, np.array([[1, 3.6], [4.5, 3.6]])))
    run = rig(flat, told(flat), START, robot, actors=actors, obstacles=(Obstacle(4, 1.5, 0.4), Obstacle(6, 4.5, 0.5)))
    assert run.drive(*TOUR).rms < (0.01 if told(flat) else 0.03)
    assert not run.statuses


def test_someone_beside_the_lidar_does_not_drag_the_pose(rig, floor, told):
    corridor = floor(60, 2)
    run = rig(corridor, told(corridor), (30, 0.6, 0), actors=(Actor(0.3, 0.2, np.array([[29, 1.15], [32, 1.15]])),))
    assert max(run.wait(12).errors) < 0.05


def test_a_bare_corridor_is_left_to_odometry(rig, floor, told):
    corridor = floor(60, 2, origin=Pose(0, 0, 0.5))
    run = rig(corridor, told(corridor), corridor.origin.compose(Pose(20, 1, 0)))
    assert max(run.drive(corridor.origin.compose(Pose(35, 1))[:2]).errors) < 0.015 * 15


def test_wheels_that_spin_on_the_spot_do_not_move_the_pose(rig, flat, told):
    def spin(topic, message):
        return replace(message, pose=Pose(0.4 * message.stamp, 0, 0), v=0.4) if topic == "odom" else message

    assert max(rig(flat, told(flat), START, tamper=spin).wait(6).errors) < 0.03


@pytest.mark.parametrize(
    ("jump", "lasts"), [(Pose(500, 0, 0), 0.01), (Pose(7e9, 1, 2), 99), (Pose(0.08, 0, 0.1), 99), (Pose(-2, 1, 1), 99)]
)
def test_odometry_may_jump(rig, flat, told, jump, lasts):
    def jumpy(topic, message):
        affected = topic == "odom" and 4 <= message.stamp < 4 + lasts
        return replace(message, pose=jump.compose(message.pose)) if affected else message

    run = rig(flat, told(flat), START, tamper=jumpy).drive(*TOUR[:2])
    assert np.count_nonzero(np.array(run.errors) > 0.03) <= 2
    assert all(grid.cells.size < 300_000 for grid in run.maps)


def test_dirty_scans_do_as_well_as_clean_ones(rig, flat, told):
    rng = np.random.default_rng(0)

    def dirty(topic, scan):
        if topic != "scan":
            return scan
        ranges = scan.ranges[: rng.integers(350, 360)].copy()
        ranges[rng.integers(0, 350, 60)] = rng.choice([math.nan, 0.0, math.inf, -math.inf, 1e30, -1.0], 60)
        ranges[40:46] = ranges[200:206] = 0.16  # posts on the robot
        ranges = ranges[: 0 if rng.random() < 0.05 else None]
        last = scan.angle_min + (len(ranges) - 1) * scan.angle_increment
        return replace(scan, ranges=ranges[::-1], angle_min=last, angle_increment=-scan.angle_increment, range_min=0.0)

    run = rig(flat, told(flat), START, tamper=dirty).drive(*TOUR)
    assert run.rms < 0.015
    assert not run.statuses
    assert all(grid.values_at(np.array([[1.35, 1.9], [2.75, 2.5]])).max() <= 0 for grid in run.maps)


def test_runs_repeat_exactly_and_compile_nothing_late(rig, flat, told):
    def signatures():
        modules = [module for name, module in sys.modules.items() if name.startswith("lyapnav.mapping")]
        return sum(len(value.signatures) for module in modules for value in vars(module).values() if is_jitted(value))

    first, second = rig(flat, told(flat), START), rig(flat, told(flat), START)
    compiled = signatures()
    assert first.drive(*TOUR).errors == second.drive(*TOUR).errors
    assert signatures() == compiled
