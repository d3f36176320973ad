"""What real lidars do: blind zones, self-hits, ghosts, odd beam counts, odd mounts and skew."""

import math
from dataclasses import replace

import numpy as np
import pytest

from lyapnav.bench import faults
from lyapnav.sim.scenario import Obstacle
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import Reason
from lyapnav.world.scan import ScanFilter

ALONE = {"monitor_only": True}


def with_lidar(robot, **changes):
    return replace(robot, lidar=replace(robot.lidar, **changes))


@pytest.mark.parametrize("one_beam", [False, True])
@pytest.mark.parametrize("too_near", [0.0, math.nan, -math.inf, math.inf])
def test_a_leg_that_enters_the_blind_zone_is_remembered(start, sweeper, too_near, one_beam):
    robot = with_lidar(sweeper, range_min=0.3, rate=5)
    run = start(robot, obstacles=(Obstacle(2.0, 1.5, 0.01),), settings=ALONE)

    def blind(ranges, _):
        leg = np.flatnonzero((ranges < 1.2) & (ranges > 0) & (abs(np.arange(360) - 180) < 30))
        if one_beam:
            ranges[np.delete(leg, len(leg) // 2) if len(leg) else leg] = too_near
        return np.where(ranges == -math.inf, too_near, ranges)

    run.change_ranges(blind)
    run.steer(0.3, 0.0, 8)
    assert run.simulator.gap() < 0.06
    assert run.status().reason == Reason.GUARD


def test_a_leg_that_one_beam_saw_once_before_the_blind_zone_is_remembered(start, sweeper):
    run = start(with_lidar(sweeper, range_min=0.3), obstacles=(Obstacle(2.0, 1.5, 0.01),), settings=ALONE)
    seen = []

    def glimpse(ranges, _):
        leg = ranges < 0.9
        if not seen and 0 < ranges[180] < 0.42:
            seen.append(ranges[180])
            leg[180] = False
        return np.where(leg, math.inf, ranges)

    run.change_ranges(glimpse)
    run.steer(0.3, 0.0, 6)
    assert seen and run.simulator.gap() < 0.06


@pytest.mark.parametrize("no_return", ["infinity", "a varying range_max"])
def test_someone_who_leaves_a_door_leaves_no_ghost(start, room, sweeper, no_return):
    world = room((2.0, 0, 2.1, 3.7), (2.0, 4.3, 2.1, 8), size=(8, 8))
    robot, rng = with_lidar(sweeper, range_max=3.0), np.random.default_rng(0)
    run = start(robot, world, (1.0, 4.0, 0.0), (5.5, 4.0), obstacles=(Obstacle(2.05, 4.0, 0.15),))

    def capped(scan):
        limit = rng.uniform(0.8, 3.0)
        return replace(scan, ranges=np.minimum(scan.ranges, limit), range_max=limit)

    def leads_through():
        return run.recording.latest("chain", run.now).subgoals["x"][-1] > 1.3  # In odom, which began at x = 1.

    run.filters = {} if no_return == "infinity" else {"scan": capped}
    run.send_goal()
    run.wait(5)
    assert any(status.reason == Reason.BLOCKED for _, status in run.recording.heard["status"])
    assert not leads_through()
    run.simulator.place()
    assert run.wait(2, leads_through)
    assert run.arrives(12)


def test_a_blockage_that_left_out_of_sight_gets_a_second_look(start, room):
    world = room((2.0, 0, 2.1, 2.2), (2.0, 2.8, 2.1, 3), (0.8, 1.6, 2.0, 1.7))
    run = start(world=world, at=(1.2, 2.4, 0.0), to=(1.5, 0.5), obstacles=(Obstacle(2.05, 2.5, 0.15),))
    run.send_goal()
    assert run.arrives()
    run.simulator.place()
    run.send_goal(2, Pose(3.0, 2.5, math.nan))
    assert run.outcome(30).reason == Reason.REACHED


@pytest.mark.parametrize("distance", [0.1, 0.16])
@pytest.mark.parametrize("first", [45, 0])
def test_the_robots_own_posts_are_ignored_and_reported_but_a_pole_beside_it_is_not(start, sweeper, first, distance):
    pole, rng = Obstacle(1.0 + 0.23 * math.cos(0.4), 1.5 + 0.23 * math.sin(0.4), 0.01), np.random.default_rng(0)
    run = start(with_lidar(sweeper, range_min=0.05), obstacles=(pole,))

    def posts(ranges, bearings):
        hidden = (np.degrees(bearings) - first + 3.5) % 90 < 7
        return np.where(hidden, rng.normal(distance, 0.01, len(ranges)), ranges)

    run.change_ranges(posts)
    run.send_goal()
    assert run.arrives(16)
    assert len(run.routes) <= 2
    reports = [status.text for _, status in run.recording.heard["status"] if status.node == "lidar"]
    assert any(f"{first - 3} to {first + 3}" in text for text in reports)


def test_the_robot_does_not_reverse_far_into_floor_that_it_has_never_seen(start):
    run = start("jackal", at=(2.5, 1.5, 0.0), settings=ALONE)
    run.steer(-1.0, 0.0, 3)
    assert 2.5 - run.simulator.pose.x < 0.433 - 0.254  # Its rear stays within 10 cm of its first turning circle.


@pytest.mark.parametrize("rate", [0.1, 0.2, -0.15])
def test_a_slow_turn_wipes_no_wall_away_at_the_edge_of_the_field_of_view(start, rate):
    run = start("jackal", at=(2.0, 0.31, -0.1 * np.sign(rate) + math.pi * (rate < 0)), settings=ALONE)
    run.steer(0.0, rate, 8)
    assert run.simulator.gap(0.1) > 0.005


def test_ragged_scans_drive_like_clean_ones(start, sweeper):
    obstacles, rng = (Obstacle(2.5, 1.55, 0.1),), np.random.default_rng(0)
    clean, ragged = start(obstacles=obstacles), start(with_lidar(sweeper, beams=3600), obstacles=obstacles)

    def resampled(scan):
        angles = np.linspace(0, math.tau, rng.integers(450, 461))
        ranges = scan.ranges[np.rint((angles - scan.angle_min) / scan.angle_increment).astype(int) % 3600]
        ranges[rng.integers(len(ranges), size=20)] = np.repeat([0.0, math.nan], 10)
        return replace(scan, ranges=ranges, angle_min=0.0, angle_increment=angles[1], range_min=0.0)

    ragged.filters["scan"] = resampled
    for run in (clean, ragged):
        run.send_goal()
        assert run.arrives()
    assert ragged.now == pytest.approx(clean.now, abs=0.5)
    assert ragged.recording.shares()[0] < 0.01


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("mount", [Pose(0, 0, math.pi / 2), Pose(0, 0, math.pi), Pose(0.1, 0, 0), Pose(0, -0.1, 2)])
def test_any_mounting_and_beam_order_shows_the_same_room(start, room, sweeper, mount, reverse):
    robot = with_lidar(sweeper, mount=mount)
    run = start(robot, room((1.8, 1.3, 2.2, 3.0)), to=(3.0, 1.5), map=room())

    def backwards(scan):
        last = scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1)
        return replace(scan, ranges=scan.ranges[::-1], angle_min=last, angle_increment=-scan.angle_increment)

    run.filters["scan"] = backwards if reverse else lambda scan: scan
    x, y = ScanFilter(robot).view(run.filters["scan"](run.simulator.scan()), run.simulator.pose).points.T
    to_box = np.hypot(x - np.clip(x, 1.8, 2.2), y - np.clip(y, 1.3, 3.0))
    assert np.min(np.abs([x, 5 - x, y, 3 - y, to_box]), axis=0).max() < 0.04
    assert np.count_nonzero(to_box < 0.04) > 20
    run.send_goal()
    assert run.arrives(12)


def skew(run, order, stamped_last):
    """Each beam is measured from where the robot was at its own moment of the last sweep."""
    simulator, period = run.simulator, 1 / run.simulator.scenario.robot.lidar.rate

    def skewed(scan):
        now, parts = simulator.state, np.array_split(np.arange(len(scan.ranges))[::order], 12)
        trace = np.array([(-1.0, *now), *run.recording.trace[-8:]])
        trace[:, 3] = np.unwrap(trace[:, 3])
        for part, time in zip(parts, np.linspace(run.now - period, run.now, 12), strict=True):
            simulator.state = tuple(np.interp(time, trace[:, 0], column) for column in trace.T[1:])
            scan.ranges[part] = simulator.scan().ranges[part]
        simulator.state = now
        return replace(scan, stamp=run.now if stamped_last else run.now - period, duration=period)

    run.filters["scan"] = skewed


@pytest.mark.parametrize("stamped_last", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_a_slow_lidars_skew_hides_no_obstacle_from_a_turning_robot(start, order, stamped_last):
    run = start("turtlebot3_waffle", obstacles=(Obstacle(1.0, 1.73, 0.01), Obstacle(2.0, 1.5, 0.05)), settings=ALONE)
    skew(run, order, stamped_last)
    run.wait(0.5)
    for v, w in ((0, 9), (0, -9), (0, 9), (0, -9), (9, 0)):
        run.steer(v, w, 3)
    assert np.ptp(np.unwrap(np.array(run.recording.trace)[:, 3])) > 0.5


@pytest.mark.parametrize("stamped_last", [False, True])
def test_a_goal_is_reached_on_skewed_scans(start, stamped_last):
    run = start(at=(1.0, 1.5, 3.0), obstacles=(Obstacle(2.0, 1.5, 0.2),), to=(3.0, 1.5))
    skew(run, -1, stamped_last)
    run.send_goal()
    assert run.arrives(15)


@pytest.mark.parametrize("number", [10855, 22675, 37260])
def test_a_rear_corner_that_the_lidar_no_longer_sees_stays_off_the_wall(number):
    """In these episodes a blind driver leaves the Jackal beside a wall, from which it then turns away."""
    assert faults.episode(faults.Job("jackal", 0, number))["outcome"] != "contact"
