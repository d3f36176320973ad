import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lyapnav.sim import physics

NO_DISCS = np.zeros((0, 3))
BOX = np.array([(0.3, 0.2), (-0.3, 0.2), (-0.3, -0.2), (0.3, -0.2)])
inside, angles = st.floats(0.5, 3.5), st.floats(-math.pi, math.pi)


@given(inside, inside, angles, st.sampled_from([0.003, 0.05]))
def test_a_beam_ends_where_marching_along_it_first_meets_something_solid(x, y, angle, clutter):
    solid = np.pad(np.random.default_rng(1).random((38, 38)) < clutter, 1, constant_values=True)
    (found,) = physics.cast(physics.room_around(~solid), 0.1, NO_DISCS, x, y, np.array([angle]), 10.0)

    def is_solid(distances, aside):
        xs, ys = x + distances * math.cos(angle) + aside[0], y + distances * math.sin(angle) + aside[1]
        return solid[(ys / 0.1).astype(int), (xs / 0.1).astype(int)]

    around = [(dx, dy) for dx in (-1e-6, 1e-6) for dy in (-1e-6, 1e-6)]  # A beam may run along a cell's edge.
    assert not np.all([is_solid(np.arange(0, found - 1e-4, 1e-3), aside) for aside in around], axis=0).any()
    assert any(is_solid(np.array([found]), aside) for aside in around)


def test_a_beam_meets_discs_ahead_and_nothing_beyond_its_range():
    discs = np.array([(7.0, 5.3, 0.5)])
    ranges = physics.cast(
        physics.room_around(np.ones((100, 100), bool)), 0.1, discs, 5.0, 5.0, np.array([0.0, math.pi]), 4.0
    )
    assert ranges == pytest.approx([1.6, math.inf])


@given(angles)
def test_a_turned_box_is_as_far_from_a_wall_as_its_nearest_corner(yaw):
    solid = np.zeros((40, 40), bool)
    solid[:, 25:] = True
    gap = physics.gap(physics.room_around(~solid), 0.1, NO_DISCS, (2.0, 2.0, yaw), BOX, 0.0, 1.0)
    assert gap == pytest.approx(0.5 - 0.3 * abs(math.cos(yaw)) - 0.2 * abs(math.sin(yaw)))


@pytest.mark.parametrize(("y", "expected"), [(1.75, 0.05), (1.81, -0.01)])
def test_a_table_leg_touches_the_middle_of_a_side(y, expected):
    solid = np.zeros((40, 40), bool)
    solid[20, 20] = True
    assert physics.gap(physics.room_around(~solid), 0.1, NO_DISCS, (2.05, y, 0.0), BOX, 0.0, 1.0) == pytest.approx(
        expected
    )
