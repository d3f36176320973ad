"""Every bound contains the values that the code which drives computes inside the box."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lyapnav.learning.proof import curves
from lyapnav.learning.proof.affine import SIDES, Form
from lyapnav.learning.proof.enclosure import Enclosure, States
from lyapnav.learning.proof.loop import to_states
from lyapnav.learning.proof.networks import NetworkBounds
from lyapnav.roa.network import Network, forward
from lyapnav.roa.policy import polar, steer
from lyapnav.roa.region import gauge
from lyapnav.world.drive import PERIOD, advance
from lyapnav.world.geometry import wrap

seeds, widths = st.integers(0, 2**32 - 1), st.floats(-7, 0.3).map(lambda power: 10**power)

CURVES = {
    "clamp": (lambda x: curves.clamp(x, -0.3, 1.0), lambda x: np.clip(x, -0.3, 1.0)),
    "absolute": (curves.absolute, np.abs),
    "folded": (lambda x: curves.folded(x, 0.9), lambda x: np.minimum(np.abs(wrap(x)), 0.9)),
    "sin": (curves.sin, np.sin),
    "cos": (curves.cos, np.cos),
    "reciprocal": (lambda x: curves.reciprocal(x + 4), lambda x: 1 / (x + 4)),
    "softsign": (lambda x: curves.softsign(x, 0.3), lambda x: x / (np.abs(x) + 0.3)),
    "tanh": (curves.tanh, np.tanh),
    "arctan": (curves.arctan, np.arctan),
    "secant": (curves.secant, lambda x: np.hypot(1, x)),
    "softplus": (curves.softplus, lambda x: np.logaddexp(0, x)),
    "gauge": (curves.unit_gauge, np.vectorize(lambda x: gauge(-math.cos(x), math.sin(x), 0.0))),
    "product": (lambda x: curves.sin(x) * (x - 1) * x, lambda x: np.sin(x) * (x - 1) * x),
}


def places(rng, count):
    """In the unit box; a third of the coordinates lie on a face."""
    return rng.uniform(-1.5, 1.5, (SIDES, count)).clip(-1, 1)


def misses(form, place, values):
    return np.abs(values - form.centre - (form.slopes * place).sum(axis=0)) > form.errors.sum(axis=0)


def assert_contains(form, place, values):
    assert np.isfinite(form.rows).all(axis=0).mean() > 0.5
    assert not misses(form, place, values).any()


@pytest.mark.parametrize("name", CURVES)
@given(seeds, widths)
def test_curves_contain_their_function(name, seed, width):
    rng, (bound, exact) = np.random.default_rng(seed), CURVES[name]
    centres, radii, place = (
        rng.uniform(-4, 4, (SIDES, 300)),
        width * rng.uniform(0.01, 1, (SIDES, 300)),
        places(rng, 300),
    )
    x, point = Form.sides(centres, radii), centres + radii * place
    with np.errstate(all="ignore"):
        assert_contains(bound(x[0] + curves.sin(x[1]) * 0.2), place, exact(point[0] + 0.2 * np.sin(point[1])))


@given(seeds, widths, st.lists(st.integers(1, 40), max_size=3))
def test_network_bounds_contain_the_float32_forward_pass(seed, width, hidden):
    rng, sizes = np.random.default_rng(seed), [SIDES, *hidden, 2]
    layers = [
        (rng.normal(size=(sizes[i + 1], sizes[i])), rng.normal(size=sizes[i + 1])) for i in range(len(hidden) + 1)
    ]
    network = Network.from_layers(layers)
    centres, radii, place = rng.normal(size=(SIDES, 200)), np.full((SIDES, 200), width), places(rng, 200)
    bounds = NetworkBounds(network)([curves.sin(side) for side in Form.sides(centres, radii)])
    outputs = np.array([forward(network, row) for row in np.sin(centres + radii * place).T.astype(np.float32, "C")])
    for form, values in zip(bounds, outputs.T, strict=True):
        assert_contains(form, place, values)


@pytest.mark.parametrize("name", ["sweeper", "jackal"])
@pytest.mark.parametrize("size", [1e-7, 1e-3, 0.01, 0.04])
def test_enclosure_contains_the_real_step_and_both_values(name, size, loop_of, rng):
    loop, count = loop_of(name), 4000
    low, high = (corner[:, None] for corner in loop.domain())
    low, high = low + 1e-9, high - 1e-9  # At a bearing of exactly pi, rounding picks which box the state is in.
    radii, place = size * (high - low) * rng.uniform(0.05, 1, (SIDES, count)), places(rng, count)
    centres = loop.sample(count, rng).T.clip(low + radii, high - radii)
    points, enclosure, states = (centres + radii * place).T, Enclosure(loop), States(*Form.sides(centres, radii))
    with np.errstate(all="ignore"):
        after = enclosure.step(states)
        wrapped, origins = after.wrapped()
        value, next_value = enclosure.value(states), enclosure.value(wrapped)

    starts = map(tuple, to_states(points))
    real = [advance(start, *steer(loop.actor, start, 0.0, 0.0, loop.drive), PERIOD, loop.drive) for start in starts]
    (distance, bearing), (_, _, yaw, v, w) = np.array([polar(state, 0.0, 0.0) for state in real]).T, np.array(real).T
    sight, bearing = (
        form.centre + wrap(x - form.centre) for form, x in zip(after[1:3], (yaw + bearing, bearing), strict=True)
    )
    for form, values in zip(after, (distance, sight, bearing, v, w), strict=True):
        assert_contains(form, place, values)

    real_value, real_next = loop.values(points)
    assert_contains(value, place, real_value)
    on_either_side = np.bincount(origins, ~misses(next_value, place[:, origins], real_next[origins]))
    assert on_either_side.all()
    assert size < 0.01 or len(origins) > count, "no box lay across the seam"
