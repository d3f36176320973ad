import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lyapnav.refinement import band as elastic
from lyapnav.world.geometry import arc_lengths, resample
from lyapnav.world.messages import SUBGOAL, positions


def band_through(*corners):
    path = resample(np.array(corners, float), elastic.SPACING)
    band = np.zeros(len(path), SUBGOAL)
    band["x"], band["y"] = path.T
    return band


def settle(band, points):
    for _ in range(60):
        band = elastic.respace(band)
        elastic.relax(band, elastic.repulsion(band, np.array(points, float).reshape(-1, 2), 0.17, 0.16))
    return band


def test_tension_straightens_a_free_band():
    assert np.abs(settle(band_through((0, 0), (1, 0.6), (2, 0)), [])["y"]).max() < 0.01


def test_the_band_bends_round_a_post_and_centres_in_a_door():
    around = positions(settle(band_through((0, 0), (2, 0)), [(1, 0.05)]))
    assert np.hypot(*(around - (1, 0.05)).T).min() > 0.17 + 0.08
    through = settle(band_through((0, 0), (2, 0)), [(1, 0.26), (1, -0.18)])
    assert np.interp(1, through["x"], through["y"]) == pytest.approx(0.04, abs=0.005)


@given(st.lists(st.integers(1, 50), max_size=6, unique=True))
def test_pinned_subgoals_never_move(pins):
    band = band_through((0, 0), (1, 0.6), (2, 0))
    band["pinned"][pins] = True
    settled = settle(band.copy(), [(1, 0.7)])
    assert np.array_equal(positions(settled[settled["pinned"]]), positions(band[band["pinned"]]))
    assert np.diff(arc_lengths(positions(settled))).max() < 2 * elastic.SPACING
