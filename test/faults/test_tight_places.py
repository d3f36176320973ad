"""Walls, doors and boxes close to the body."""

import math

import numpy as np
import pytest

from lyapnav.sim.faulty import Quirks
from lyapnav.sim.scenario import Obstacle
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.messages import Reason
from lyapnav.world.robot import load_robot


def doorway(width, diagonal):
    """Cells of about 5 cm, sized so that the door is exactly `width` wide. Returns the grid and the door's pose."""
    pitch = math.sqrt(2) if diagonal else 1.0
    count = round(width / 0.05 / pitch)
    resolution = width / count / pitch
    rows, columns = np.indices((60, 60)) - 30
    if diagonal:
        solid, centre = (abs(rows + columns) <= 1) & (abs(rows - columns) > count), (0.5, 0.5, math.pi / 4)
    else:
        solid, centre = (abs(columns) <= 1) & ((rows < 0) | (rows >= count)), (0.5, count / 2, 0.0)
    solid[[0, -1]] = solid[:, [0, -1]] = True
    origin = Pose(-30 * resolution, -30 * resolution)
    door = Pose(centre[0] * resolution, centre[1] * resolution, centre[2])
    return Grid((100 * solid).astype(np.int8), resolution, origin), door


def against_the_wall(robot, side, gap):
    vertices, radius = load_robot(robot).footprint
    x, y = vertices.T
    reach, yaw = {"beside": (y.max(), 0), "facing": (x.max(), -1), "backed": (-x.min(), 1)}[side]
    return 2.5, reach + radius + gap, yaw * math.pi / 2


def in_the_corner(robot, yaw, gaps):
    return *(gaps - Pose(0.0, 0.0, yaw).apply(load_robot(robot).footprint.vertices).min(axis=0)), yaw


def through(start, robot, spare, diagonal, **options):
    world, door = doorway(2 * load_robot(robot).footprint.half_width + spare, diagonal)
    run = start(robot, world, door.compose(Pose(-0.9, 0.3, 1.0)), door.compose(Pose(0.9, -0.3))[:2], **options)
    run.send_goal()
    return run, door


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize(("spare", "localisation"), [(0.1, "slam"), (0.1, "simulated"), (0.2, "slam"), (0.4, "slam")])
def test_a_door_that_fits_is_passed_near_its_centre(start, spare, localisation, diagonal):
    run, door = through(start, "sweeper", spare, diagonal, localisation=localisation)
    assert run.arrives(15)
    along, across = door.inverse().apply(run.path).T
    assert abs(across[abs(along) < 0.05]).max() < spare / 4
    assert len(run.routes) == 1
    assert run.recording.shares()[0] < 0.01


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("robot", ["turtlebot4", "turtlebot3_burger", "turtlebot3_waffle", "jackal"])
def test_every_preset_passes_a_door_ten_centimetres_wider_than_itself(start, robot, diagonal):
    assert through(start, robot, 0.1, diagonal)[0].arrives()


@pytest.mark.parametrize("diagonal", [False, True])
def test_a_door_that_is_too_narrow_is_refused_before_moving(start, diagonal):
    run, _ = through(start, "sweeper", -0.02, diagonal)
    assert run.outcome(1).reason == Reason.NO_ROUTE
    assert not run.sent


@pytest.mark.parametrize("error", [0.0, 0.05])
@pytest.mark.parametrize("eighths", range(8))
def test_a_robot_one_centimetre_from_a_wall_leaves_it_without_getting_closer(start, eighths, error):
    run, gaps = start(at=(1.0, 0.18, eighths * math.pi / 4), to=(2.0, 1.0), seed=eighths), []

    def into_the_wall(correction):
        shift = error if run.simulator.pose.y < 0.6 else 0.0
        return type(correction)(correction.stamp, Pose(0.0, -shift).compose(correction.pose))

    run.filters["correction"] = into_the_wall
    run.send_goal()
    assert run.arrives(12, lambda: gaps.append(run.simulator.gap(0.05)))
    assert min(gaps) > 0.009


@pytest.mark.parametrize("gap", [0.0, 0.01])
@pytest.mark.parametrize("yaw", [math.nan, 0.0, math.pi])
def test_a_charger_against_a_wall_is_reached(start, yaw, gap):
    run = start(at=(3.5, 1.0, 0.0), to=(5.0 - 0.17 - gap, 1.5, yaw), localisation="slam")
    run.send_goal()
    assert run.arrives(10)


@pytest.mark.parametrize("robot", ["turtlebot3_waffle", "turtlebot3_burger", "jackal"])
@pytest.mark.parametrize("side", ["beside", "facing", "backed"])
def test_a_robot_with_corners_moves_clear_of_a_wall_before_it_turns(start, robot, side):
    run = start(robot, at=against_the_wall(robot, side, 0.03), to=(1.2, 0.6))
    run.send_goal()
    assert run.arrives()


@pytest.mark.parametrize("too_near", [-math.inf, math.inf])
@pytest.mark.parametrize("side", ["beside", "facing", "backed"])
@pytest.mark.parametrize("robot", ["turtlebot3_waffle", "turtlebot3_burger", "turtlebot4", "jackal"])
def test_a_wall_that_is_hidden_from_the_start_is_not_touched(start, robot, side, too_near):
    run = start(robot, at=against_the_wall(robot, side, 0.01), settings={"monitor_only": True})
    run.change_ranges(lambda ranges, _: np.where(ranges == -math.inf, too_near, ranges))
    for v, w in ((-9, 0), (0, 9), (0, -9)) if side == "backed" else ((9, 0), (0, 9), (0, -9)):
        run.steer(v, w, 0.7)
    assert run.simulator.gap(0.1) > 0.002


@pytest.mark.parametrize("sides", [(1,), (-1,), (1, -1)])
def test_a_box_three_centimetres_away_does_not_wedge_the_robot(start, sides):
    run = start(obstacles=tuple(Obstacle(1.0 + side * 0.35, 1.5, 0.15) for side in sides), to=(2.5, 1.5))
    run.send_goal()
    assert run.arrives(15)


def test_a_lasting_veto_leads_to_a_new_route_within_ten_seconds(start):
    run = start(obstacles=(Obstacle(2.0, 1.5, 0.1),))
    refinement, empty = run.components["refinement"], start().simulator

    def without_the_box(scan, now):
        empty.state, empty.time = run.simulator.state, now
        return type(refinement).on_scan(refinement, empty.scan(), now)

    refinement.on_scan = without_the_box
    run.send_goal()
    assert run.wait(10, lambda: run.status().reason == Reason.GUARD)
    assert run.wait(10, lambda: len(run.routes) > 1)
    assert run.arrives()


@pytest.mark.parametrize("bumper", [True, False])
def test_a_box_below_the_lidar_is_felt_and_driven_round_without_reversing_far(start, bumper):
    run = start(quirks=Quirks(backup_limit=0.03, low=(Obstacle(2.0, 1.5, 0.12),), bumper=bumper))
    run.send_goal()
    assert run.arrives()
    reasons = {status.reason for _, status in run.recording.heard["status"]}
    assert bumper or Reason.NO_MOTION in reasons


@pytest.mark.parametrize("seed", range(12))
def test_a_corner_that_is_steered_at_a_corner_keeps_its_distance(start, room, seed):
    rng, least = np.random.default_rng(seed), math.inf
    corner = max(map(tuple, load_robot("turtlebot3_waffle").footprint.vertices))
    at = Pose(2.0, 1.5, rng.uniform(0, math.pi / 2)).compose(
        Pose(-0.4 - corner[0], rng.uniform(-0.01, 0.01) - corner[1])
    )
    run = start("turtlebot3_waffle", room((2, 1.5, 3, 2.5)), at, settings={"monitor_only": True}, seed=seed)
    for _ in range(60):
        run.steer(0.26, 0.0, 0.1)
        least = min(least, run.simulator.gap(0.1))
    assert 0.01 < least < 0.04


@pytest.mark.parametrize("robot", ["turtlebot3_waffle", "jackal"])
def test_a_robot_at_its_margin_from_a_wall_may_slide_along_it(start, robot):
    run = start(robot, at=against_the_wall(robot, "beside", 0.025), settings={"monitor_only": True})
    run.steer(0.1, 0.0, 4)
    assert run.simulator.pose.x > 2.75


def test_two_walls_that_end_behind_the_robot_are_not_joined_through_it(start):
    run = start("jackal", at=(0.36, 0.36, math.pi / 4), to=(3.0, 1.5))
    run.send_goal()
    assert run.arrives(10)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("robot", ["turtlebot3_burger", "jackal"])
def test_the_corner_of_a_room_that_is_hidden_from_the_start_is_not_touched(start, robot, seed):
    rng = np.random.default_rng(seed)
    at = in_the_corner(robot, rng.uniform(-math.pi, math.pi), rng.uniform(0.015, 0.06, 2))
    run = start(robot, at=at, settings={"monitor_only": True}, seed=seed)
    for v, w in rng.permutation([(-0.2, 0), (0, 1), (0, -1), (0.2, 0), (-0.2, 1), (-0.2, -1)]):
        run.steer(v, w, 0.6)
        assert run.simulator.gap(0.1) > 0.005


@pytest.mark.parametrize("yaw", [-1.7, -1.4, 3.0, 3.3])
@pytest.mark.parametrize("robot", ["turtlebot3_burger", "turtlebot3_waffle", "jackal"])
def test_a_robot_with_corners_that_faces_into_the_corner_of_a_room_gets_out(start, robot, yaw):
    run = start(robot, at=in_the_corner(robot, yaw, 0.06), to=(2.0, 1.5))
    run.send_goal()
    assert run.arrives()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("robot", "half"), [("turtlebot3_burger", 0.15), ("turtlebot3_burger", 0.2), ("jackal", 0.35)])
def test_a_box_of_which_only_the_ends_show_at_the_start_is_not_touched(start, room, robot, half, seed):
    x = 0.5 + 0.04 - load_robot(robot).footprint.vertices[:, 0].min()
    world = room((0.3, 1.5 - half, 0.5, 1.5 + half))
    run = start(robot, world, at=(x, 1.5, 0.0), settings={"monitor_only": True}, seed=seed)
    run.steer(-0.2, 0.0, 2)
    assert run.simulator.gap(0.1) > 0.003
