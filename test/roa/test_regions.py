import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lyapnav.learning.task import random_states
from lyapnav.roa import lyapunov, policy, region
from lyapnav.roa.weights import load_weights
from lyapnav.world.drive import PERIOD, advance
from lyapnav.world.footprint import body_distance
from lyapnav.world.geometry import Pose
from lyapnav.world.robot import load_robot, presets

ORIGIN = (0.0, 0.0, 0.0)


@given(st.floats(-3, 3), st.floats(0.01, 0.5))
def test_the_outline_is_the_level_set(sweeper, direction, level):
    hull = region.Hull.around(sweeper.footprint)
    for x, y in region.outline(1.0, 2.0, direction, level):
        assert region.level_of_pose(x, y, 0.0, (1.0, 2.0, direction), hull) == pytest.approx(level)


@pytest.mark.parametrize("name", presets())
def test_no_pose_in_the_largest_region_touches_an_obstacle(name):
    footprint, rng = load_robot(name).footprint, np.random.default_rng(0)
    hull, inside = region.Hull.around(footprint), 0
    for _ in range(150):
        points = rng.uniform(-1, 1, (4, 2))
        level = region.largest_level(ORIGIN, points, hull, 0.4)
        for x, y, yaw in rng.uniform([-4, -1, -8], [1, 1, 8], (60, 3)) * max(level, 0.0):
            if region.level_of_pose(x, y, yaw, ORIGIN, hull) < level:
                inside += 1
                assert all(body_distance(*p, *footprint) > -1e-4 for p in Pose(x, y, yaw).inverse().apply(points))
    assert inside > 500


@pytest.mark.parametrize("name", presets())
def test_shipped_policies_settle_and_their_v_falls(name):
    robot = load_robot(name)
    weights, drive, hull = load_weights(robot), robot.drive, region.Hull.around(robot.footprint)
    assert lyapunov.value(weights.lyapunov, (0.0,) * 5, ORIGIN, drive, hull) == 0
    falls = []
    for state in map(tuple, random_states(300, drive, np.random.default_rng(12345)).tolist()):
        value = lyapunov.value(weights.lyapunov, state, ORIGIN, drive, hull)
        for _ in range(200):
            is_outside = math.hypot(*state[:2]) >= lyapunov.GOAL_BALL
            state = advance(state, *policy.steer(weights.actor, state, 0.0, 0.0, drive), PERIOD, drive)
            if is_outside:
                before, value = value, lyapunov.value(weights.lyapunov, state, ORIGIN, drive, hull)
                falls.append(0 < value < before)
            else:
                value = lyapunov.value(weights.lyapunov, state, ORIGIN, drive, hull)
        assert math.hypot(*state[:2]) < 0.03
        assert state[3] < 0.01
    assert np.mean(falls) > 0.999


@given(st.floats(0.03, 1), st.floats(0.001, 3.1), st.floats(0, 0.4), st.floats(-1, 1))
def test_the_policy_favours_neither_side(sweeper, distance, bearing, v, w):
    actor = load_weights(sweeper).actor
    left = policy.steer(actor, (0.0, 0.0, -bearing, v, w), distance, 0.0, sweeper.drive)
    right = policy.steer(actor, (0.0, 0.0, bearing, v, -w), distance, 0.0, sweeper.drive)
    assert left == pytest.approx((right[0], -right[1]), abs=1e-5)
