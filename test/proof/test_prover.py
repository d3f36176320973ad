import numpy as np
import pytest

from lyapnav.learning.proof import search
from lyapnav.learning.proof.affine import SIDES
from lyapnav.learning.proof.boxes import Tiling, halve
from lyapnav.learning.proof.enclosure import Enclosure
from lyapnav.learning.proof.prover import Prover
from lyapnav.learning.proof.refit import Recipe, refit
from lyapnav.learning.proof.symmetry import is_symmetric
from lyapnav.learning.proof.verdicts import judge
from lyapnav.roa.network import Network
from lyapnav.roa.region import LADDER_RATIO, rung_below


def exits(loop, points):
    value, next_value = np.searchsorted(loop.ladder(), loop.values(points), side="right")
    return next_value > value


def without_learned_term(loop):
    *hidden, (weight, bias) = loop.lyapunov.layers()
    return loop._replace(lyapunov=Network.from_layers([*hidden, (0 * weight, bias - 50)]))


def test_every_level_that_is_issued_is_proved_or_lies_inside_the_goal_ball(loop_of, rng):
    ladder = loop_of("sweeper").ladder()
    for level in rng.uniform(0.002, ladder[-1], 500):
        rung = rung_below(level, ladder[-1])
        assert level / LADDER_RATIO < rung <= level
        assert rung in ladder or 4 * rung <= 0.05


def test_halves_fill_their_box_exactly(loop_of, rng):
    low, high = loop_of("sweeper").domain()
    tiling, cells = Tiling(low, high), Tiling.grid((1, 0, 2, 0, 1))
    for _ in range(6):
        cells = halve(cells, rng.integers(SIDES, size=cells.shape[1]))
    centres, radii = tiling.boxes(cells)
    for point in rng.uniform(low, high, (100, SIDES)):
        assert (np.abs(centres - point[:, None]) <= radii).all(axis=0).sum() == 1
    assert tiling.volumes(cells).sum() == pytest.approx((high[0] ** 2 - low[0] ** 2) / 2 * np.prod((high - low)[1:]))


@pytest.mark.parametrize("size", [1e-6, 1e-3, 0.01])
def test_no_box_that_holds_an_exit_is_proved(size, loop_of, rng):
    loop = without_learned_term(loop_of("sweeper"))
    (low, high), points = loop.domain(), loop.sample(20_000, rng)
    radii = np.tile(size * (high - low), (len(points), 1))
    centres = (points + radii * rng.uniform(-1, 1, radii.shape)).clip(low + radii, high - radii)
    with np.errstate(all="ignore"):
        proved = judge(Enclosure(loop), loop.ladder(), centres.T, radii.T).proved
    leaves = exits(loop, points)
    assert leaves.sum() > 1000 and proved.mean() > 0.1
    assert not (proved & leaves).any()


def test_the_volumes_bracket_a_sampled_estimate(loop_of, rng):
    loop = loop_of("sweeper")
    (low, high), prover = loop.domain(), Prover(loop)
    prover.run(1.5)
    proof, points = prover.result(rng), rng.uniform(low, high, (40_000, SIDES))
    volume = np.mean(points[:, 0] * (loop.values(points)[0] < loop.ladder()[-1])) * np.prod(high - low)
    assert proof.proved[-1] < volume < proof.proved[-1] + proof.undecided[-1]
    assert proof.undecided[-1] < 3 * volume


def test_the_search_finds_steeper_rises_than_sampling(loop_of, rng):
    loop = loop_of("sweeper")
    starts = search.steepest(loop, loop.sample(2000, rng), 100)
    before, after = (np.diff(loop.values(points), axis=0) for points in (starts, search.climb(loop, starts)))
    assert (after >= before).all() and (after > before).mean() > 0.8


def test_a_refitted_v_falls_and_is_the_same_on_both_sides(loop_of, rng):
    loop = without_learned_term(loop_of("jackal"))
    network, check = refit(loop, Recipe(steps=400, width=16, starts=500, held_out=5000))
    refitted, points = loop._replace(lyapunov=network), loop.sample(5000, rng)
    assert check.violations < 0.15
    assert exits(refitted, points).mean() < exits(loop, points).mean() / 4
    assert is_symmetric(network)
    assert refitted.values(points * [1, -1, -1, 1, -1]) == pytest.approx(refitted.values(points), abs=1e-5)
    network.parameters[0] += 1e-6
    assert not is_symmetric(network)
