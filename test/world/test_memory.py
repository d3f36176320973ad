"""The obstacle memory, fed with scans of discs that are worked out here in closed form."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lyapnav.world.geometry import Pose
from lyapnav.world.memory import LIFETIME, LONE_FOR, ObstacleMemory
from lyapnav.world.messages import Scan
from lyapnav.world.robot import load_robot
from lyapnav.world.scan import ScanFilter

ROBOT = load_robot("sweeper")
BLIND = 0.3
ANGLES = np.radians(np.arange(360))
bearings = st.floats(-math.pi, math.pi)
radii = st.floats(0.01, 0.2)
too_near = st.sampled_from([0.0, math.nan, -math.inf, math.inf])


def look(discs, pose=None, too_near=-math.inf, rng=None, covered=slice(0)):
    """`discs` are (complex centre, radius)."""
    pose, ranges = pose or Pose(), np.full(360, math.inf)
    for centre, radius in discs:
        local = (centre - complex(pose.x, pose.y)) * np.exp(-1j * (ANGLES + pose.yaw))
        hit = (abs(local.imag) < radius) & (local.real > 0)
        ranges[hit] = np.minimum(ranges[hit], local.real[hit] - np.sqrt(radius**2 - local.imag[hit] ** 2))
    ranges += rng.normal(0, 0.01, 360) if rng else 0.0
    ranges[ranges < BLIND], ranges[covered] = too_near, math.nan
    return ScanFilter(ROBOT).view(Scan(0.0, ranges, 0.0, ANGLES[1], BLIND, 12.0, Pose()), pose)


def misses(memory, disc):
    return np.abs(memory.points @ [1, 1j] - disc[0]) - disc[1]


def disc_at(bearing, distance, radius):
    return (distance + radius) * np.exp(1j * bearing), radius


@given(bearings, radii, too_near, st.floats(0.01, 0.1), st.integers(0, 99))
def test_what_enters_the_blind_zone_is_kept_for_good(bearing, radius, too_near, stride, seed):
    memory, disc, rng = ObstacleMemory(3.0), disc_at(bearing, 0.8, radius), np.random.default_rng(seed)
    for i, driven in enumerate(np.arange(0, 0.6, stride)):
        pose = Pose(driven * math.cos(bearing), driven * math.sin(bearing), i)
        memory.update(look([disc], pose, too_near, rng), 0.1 * i)
    memory.update(look([disc], pose, too_near, rng), 10 * LIFETIME)
    assert np.abs(memory.points @ [1, 1j] - 0.8 * np.exp(1j * bearing)).min() < 0.03


@given(bearings, radii, st.floats(0.35, 2.5))
def test_what_leaves_in_view_is_gone_within_a_second(bearing, radius, distance):
    memory = ObstacleMemory(3.0)
    memory.update(look([disc_at(bearing, distance, radius + 0.02)]), 0.0)
    assert len(memory.points)
    memory.update(look([]), LONE_FOR)
    assert not len(memory.points)


@given(bearings, st.floats(1.2, 2.5))
def test_what_is_hidden_is_kept_until_it_expires(bearing, distance):
    memory, far, screen = ObstacleMemory(3.0), disc_at(bearing, distance, 0.1), disc_at(bearing, 0.4, 0.2)
    memory.update(look([far]), 0.0)
    count = len(memory.points)
    memory.update(look([far, screen]), LIFETIME - 1)
    assert np.count_nonzero(misses(memory, far) < 0.01) >= count / 2 > 0
    memory.update(look([far, screen]), LIFETIME + 1)
    assert misses(memory, far).min() > 0.3


@given(bearings, st.integers(0, 99))
def test_noise_does_not_pile_up(bearing, seed):
    memory, disc, rng = ObstacleMemory(3.0), disc_at(bearing, 0.4, 0.5), np.random.default_rng(seed)
    for i in range(40):
        view = look([disc], Pose(0.0, 0.0, 0.1 * i), rng=rng)
        memory.update(view, 0.1 * i)
    assert len(memory.points) < 2.5 * len(view.points)
    assert misses(memory, disc).max() < 0.03


@given(st.lists(st.tuples(st.floats(-0.1, 0.1), st.floats(-0.3, 0.3)), max_size=30), st.sampled_from([-0.01, 0.01]))
def test_the_doubt_about_an_unseen_point_covers_what_slip_does_to_it(moves, slip):
    memory, odometry, truth = ObstacleMemory(9.0), Pose(), Pose()
    memory.update(view := look([disc_at(1.0, 0.5, 0.05)]), 0.0)
    for step, turn in moves:
        odometry = odometry.compose(Pose(step, 0.0, turn))
        truth = truth.compose(Pose(step * (1 + slip), 0.0, turn * (1 - slip)))
        memory.carry(odometry)
    errors = np.hypot(*(odometry.inverse().apply(memory.points) - truth.inverse().apply(memory.points)).T)
    assert (errors <= 1.1 * abs(slip) * memory.carried(view._replace(free=0 * view.free)) + 0.003).all()


@given(bearings, radii, bearings, st.floats(-500, 500))
def test_a_scan_that_may_not_erase_and_a_change_of_frame_lose_nothing(bearing, radius, yaw, x):
    memory, disc = ObstacleMemory(3.0), disc_at(bearing, 0.5, radius)
    memory.update(look([disc]), 0.0)
    memory.update(look([]), 5.0, erase=False)
    memory.move(Pose(x, 0.0, yaw))
    assert len(memory.points)
    assert abs(misses(memory, (x + disc[0] * np.exp(1j * yaw), radius))).max() < 0.01


@given(bearings, st.sampled_from([-1, 1]), st.integers(0, 99))
def test_a_slow_turn_does_not_wipe_a_wall_away_beside_a_covered_sector(bearing, side, seed):
    memory, wall, rng = ObstacleMemory(3.0), disc_at(bearing, 0.4, 50.0), np.random.default_rng(seed)
    for i, yaw in enumerate(bearing + side * np.arange(1.0, 2.2, 0.01)):
        memory.update(look([wall], Pose(0.0, 0.0, yaw), rng=rng, covered=slice(90, 271)), 0.1 * i)
    assert np.abs(memory.points @ [1, 1j] - 0.4 * np.exp(1j * bearing)).min() < 0.03
