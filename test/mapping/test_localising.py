import math
from dataclasses import replace

import numpy as np
import pytest

from lyapnav.sim.scenario import Obstacle
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import UNKNOWN
from lyapnav.world.messages import Reason

START = (2.0, 2.0, 0.3)


@pytest.mark.parametrize("miss", [Pose(0.7, -0.5, 0.5), Pose(-0.6, 0.6, -0.6), Pose(0.1, 0.1, math.tau)])
def test_it_waits_for_a_click_and_corrects_it(rig, flat, miss):
    run = rig(flat, flat, START, told={"start": None}).wait(1.5)
    run.slam.on_initialpose(Pose(math.nan, 0, 0), 1.5)
    assert not run.wait(0.2).errors
    assert [status.reason for status in run.statuses] == [Reason.NOT_LOCALISED] * 2
    run.slam.on_initialpose(Pose(*START).compose(miss), 1.7)
    assert max(run.wait(1).errors) < 0.01
    assert run.statuses[-1].reason == Reason.IDLE
    assert not run.maps


def test_a_wrong_pose_is_reported_until_it_is_put_right(rig, flat):
    run = rig(flat, flat, START, told={"start": Pose(7.0, 2.0, 2.0)})
    assert not run.wait(1).statuses
    assert run.wait(3).statuses[-1].reason == Reason.NOT_LOCALISED
    run.slam.on_initialpose(Pose(*START), 4.0)
    assert run.wait(0.5).statuses[-1].reason == Reason.IDLE


def test_a_start_off_the_map_is_reported(rig, flat):
    assert (
        rig(flat, flat, START, told={"start": Pose(-500, 1e6, 0)}).wait(3).statuses[-1].reason == Reason.NOT_LOCALISED
    )


def test_a_robot_that_is_pushed_finds_itself_again(rig, flat):
    run = rig(flat, flat, START).wait(1)
    run.simulator.state = (2.9, 2.6, 0.8, 0.0, 0.0)
    assert run.wait(1.5).errors[-1] < 0.01


def test_an_outdated_map_will_do(rig, flat, floor):
    walls = (5, 0, 5.1, 2.5), (5, 3.5, 5.1, 6)
    last_year = floor(9, 6, *walls, (0, 4.3, 1.7, 6), (2, 0, 2.8, 0.9), (3, 4, 4, 5), (6, 0, 9, 0.3))
    run = rig(flat, last_year, START).drive((4, 3), (6.5, 3), (7, 1.5))
    assert max(run.errors) < 0.04
    assert not run.statuses


def test_open_frontiers_are_not_taken_for_walls(rig, flat):
    half = replace(flat, cells=flat.cells.copy())
    half.cells[:, 80:] = UNKNOWN
    half.cells[105:, :] = UNKNOWN
    run = rig(flat, half, START).drive((3.5, 3), (1, 3))
    assert run.rms < 0.01
    assert not run.statuses


def test_clutter_that_hides_the_walls_is_no_mismatch(rig, floor):
    hall = floor(10, 10)
    angles = np.linspace(0, math.tau, 16, endpoint=False)
    ring = tuple(Obstacle(3 + 2.2 * math.cos(angle), 3 + 2.2 * math.sin(angle), 0.4) for angle in angles)
    run = rig(hall, hall, (2, 3, 0), obstacles=ring).wait(2).drive((4, 3))
    assert max(run.errors) < 0.05
    assert not run.statuses


def stretch(topic, message):
    """Odometry that counts 3% too much."""
    return replace(message, pose=message.pose._replace(x=1.03 * message.pose.x)) if topic == "odom" else message


def test_the_end_of_a_long_corridor_takes_out_the_drift(rig, floor):
    corridor = floor(40, 2)
    run = rig(corridor, corridor, (6, 1, 0), "turtlebot3_waffle", tamper=stretch).drive((38.5, 1))
    assert max(run.errors) > 0.5
    assert run.errors[-1] < 0.02
    assert not run.statuses


def test_the_far_side_of_an_open_hall_takes_out_the_drift(rig, floor):
    hall = floor(25, 20, (23, 10.5, 25, 20))
    run = rig(hall, hall, (5, 9.5, 0), "turtlebot3_waffle", tamper=stretch).drive((23, 9.5))
    assert max(run.errors) > 0.4
    assert run.errors[-1] < 0.02


def test_an_obstacle_that_has_shrunk_is_no_mismatch(rig, floor):
    run = rig(floor(6, 4.2, (0, 1.7, 4.4, 2.5)), floor(6, 4.2, (0, 1.2, 4.9, 3)), (0.7, 0.6, 0)).drive((5.4, 0.6))
    assert max(run.errors) < 0.02
    assert not run.statuses
