"""Goals, routes, zones and maps."""

import math
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from lyapnav.sim.faulty import Quirks
from lyapnav.sim.scenario import Obstacle
from lyapnav.sim.simulator import Noise
from lyapnav.world.geometry import Pose, wrap
from lyapnav.world.grid import UNKNOWN, Grid
from lyapnav.world.mapfile import load_map, save_map
from lyapnav.world.messages import Reason, positions
from lyapnav.world.sweep import Order
from lyapnav.world.zones import SpeedMask

ZONE = (2.02, 1.11, 2.72, 2.51)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("goal", [(2.0, 1.5, 3.13), (2.0, 1.5, -3.13), (1.0, 1.5, 3.13), (1.0, 1.5, 0.0)])
def test_a_sluggish_noisy_robot_settles_at_its_goal(start, sweeper, goal, seed):
    slow = replace(sweeper, drive=sweeper.drive._replace(delay=0.15))
    run = start(slow, to=goal, quirks=Quirks(deadband=0.2), noise=Noise(position=0.02), seed=seed)
    run.send_goal()
    assert run.arrives(10)
    assert run.stays_still(1)
    assert abs(wrap(run.simulator.pose.yaw - goal[2])) < 0.1
    near = np.array([row for row in run.recording.trace if math.dist(row[1:3], goal[:2]) < 0.1])
    turns = np.sign(near[abs(near[:, 5]) > 0.1, 5])
    assert np.count_nonzero(np.diff(turns)) <= 2


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        ((3.1, 1.0), Reason.GOAL_OCCUPIED),
        ((4.0, 1.5), Reason.NO_ROUTE),
        ((9.0, 1.5), Reason.GOAL_OFF_MAP),
        ((1e300, 1.5), Reason.GOAL_OFF_MAP),
        ((math.nan, 1.5), Reason.BAD_GOAL),
    ],
)
def test_each_impossible_goal_fails_in_its_own_way_without_motion(start, room, goal, reason):
    run = start(world=room((3.0, 0, 3.2, 3.0)), to=goal)
    run.send_goal()
    assert run.stays_still(0.5)
    assert [result.reason for result in run.results] == [reason]


def test_a_goal_under_an_unmapped_box_is_not_reported_as_reached(start):
    run = start(to=(2.0, 1.5), obstacles=(Obstacle(2.0, 1.5, 0.1),))
    run.send_goal()
    assert run.outcome().reason in (Reason.NO_ROUTE, Reason.NO_PROGRESS)


def sides(run):
    return [np.sign(route.subgoals["y"][abs(route.subgoals["x"] - 3.0).argmin()] - 1.0) for route in run.routes]


@pytest.mark.parametrize("block", [False, True])
def test_one_way_round_a_pillar_is_chosen_and_left_only_if_it_is_blocked(start, room, block):
    run = start(world=room((2.7, 0.7, 3.3, 1.3), size=(5, 2)), at=(0.5, 1.0, 0.0), to=(4.4, 1.0)).cruise()
    if block:
        run.simulator.place(Obstacle(2.8, 1.0 + 0.65 * sides(run)[0], 0.25))
    assert run.arrives(20)
    assert np.count_nonzero(np.diff(sides(run))) == block


def mask(value):
    """With its own resolution and origin."""
    return Grid(np.pad(np.full((20, 10), value, np.int8), 1), 0.07, Pose(ZONE[0] - 0.07, ZONE[1] - 0.07))


def distance_from_zone(path):
    return np.hypot(*(path - np.clip(path, ZONE[:2], ZONE[2:])).T)


@pytest.mark.parametrize("moving", [False, True])
def test_the_whole_body_stays_out_of_a_keep_out_zone(start, moving):
    run = start().cruise() if moving else start()
    run.publish({"keepout": mask(100)})
    if not moving:
        run.send_goal()
    assert run.arrives(20)
    assert distance_from_zone(run.path).min() > 0.17


@pytest.mark.parametrize("inside", [0.1, 0.0, -0.1])
def test_a_robot_in_a_keep_out_zone_takes_the_shortest_way_out(start, inside):
    run = start(at=(ZONE[0] + inside, 1.8, 0.0))
    run.publish({"keepout": mask(100)})
    run.send_goal()
    assert run.arrives(25)
    out = (distance_from_zone(run.path) > 0.17).argmax()
    assert math.dist(run.path[0], run.path[out]) < inside + 0.17 + 0.1
    assert distance_from_zone(run.path[out:]).min() > 0.16


def test_a_goal_in_a_keep_out_zone_is_refused(start):
    run = start(to=(2.4, 1.8))
    run.publish({"keepout": mask(100)})
    run.send_goal()
    assert "keep-out" in run.outcome(1).text


def test_a_speed_mask_slows_the_robot_only_in_its_zone(start):
    run = start()
    run.publish({"speed_mask": SpeedMask(mask(70))})
    run.send_goal()
    assert run.arrives()
    speeds = np.array(run.recording.trace)[:, 4]
    assert speeds[distance_from_zone(run.path) == 0].max() <= 0.3 * 0.46 + 0.005
    assert speeds[run.path[:, 0] > 3.2].max() > 0.4


LOOPS = {
    "square": [(2, 1.5), (2, 2.5), (1, 2.5), (1, 1.5)],
    "figure of eight": [(2, 2.3), (2, 1.5), (1, 2.3), (1, 1.5)],
    "lanes": [(2.2, 1.5), (2.2, 1.7), (1, 1.7), (1, 1.9), (2.2, 1.9)],
    "there and back": [(2, 1.5), (1, 1.5)],
}


@pytest.mark.parametrize("name", LOOPS)
def test_every_leg_of_a_loop_is_driven_in_order(start, name):
    run = start(to=LOOPS[name][-1])
    run.send_goal(1, *(Pose(x, y, math.nan) for x, y in LOOPS[name]))
    assert run.arrives(30)
    path = run.path
    for stop in LOOPS[name]:
        visits = np.flatnonzero(np.hypot(*(path - stop).T) < 0.1)
        assert len(visits), stop
        path = path[visits[0] :]


@pytest.mark.parametrize("yaw", [0.0, 1.56])
@pytest.mark.parametrize(("suffix", "mode"), [("pgm", "L"), ("png", "RGBA")])
def test_no_route_leads_through_grey_and_saving_changes_nothing(start, tmp_path, suffix, mode, yaw):
    grey = np.pad(np.full((40, 80), 254, np.uint8), 1)
    grey[:, 40:42], grey[10:30, 40:42] = 0, 205
    Image.fromarray(grey).convert(mode).save(tmp_path / f"in.{suffix}")
    fields = f"resolution: 0.05\norigin: [1, 2, {yaw}]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.25"
    (tmp_path / "in.yaml").write_text(f"image: in.{suffix}\n{fields}")
    grid = load_map(tmp_path / "in.yaml")
    save_map(grid, tmp_path / "out.yaml")
    again = load_map(tmp_path / "out.yaml")
    assert (again.origin, again.cells.tolist()) == (grid.origin, grid.cells.tolist())
    run = start(world=again, at=grid.origin.compose(Pose(1, 1)), to=grid.origin.compose(Pose(3, 1))[:2])
    run.send_goal()
    assert run.outcome(1).reason == Reason.NO_ROUTE


def test_a_map_that_grows_left_and_down_moves_nothing_and_stops_nobody(start, room):
    world = room(size=(8, 3))
    run = start(world=world, map=None, at=(7.5, 2.5, -2.8), to=(0.6, 0.5))
    run.publish({"map": Grid(np.full((0, 0), UNKNOWN, np.int8), 0.05, Pose())})
    run.cruise()
    for column, row in ((140, 45), (80, 25), (0, 0)):
        origin = world.origin.compose(Pose(column * 0.05, row * 0.05))
        run.publish({"map": Grid(world.cells[row:, column:].copy(), 0.05, origin)})
        assert not run.wait(4, lambda: run.simulator.state[3] < 0.3)
    assert run.arrives(10)
    assert len(run.routes) == 1
    assert positions(run.routes[0].subgoals)[-1] == pytest.approx((0.6, 0.5))


def test_zones_and_swept_floor_stay_put_when_the_map_grows(start, room):
    world = room(size=(5, 3))
    run = start(world=world, map=None, at=(4.0, 1.8, 3.1), to=(4.0, 1.8), task="sweep")
    run.publish({"map": Grid(world.cells[10:, 30:].copy(), 0.05, world.origin.compose(Pose(1.5, 0.5)))})
    swept = []
    run.filters["swept"] = lambda grid: swept.append(grid) or grid
    run.publish({"keepout": mask(100), "sweep_order": Order.START})
    run.wait(15)
    driven = run.path[: -round(6 / 0.05)]
    run.publish({"map": world})
    run.wait(45)
    assert distance_from_zone(run.path).min() > 0.16
    assert (swept[-1].values_at(driven) > 0).all()
