"""The attacks keep to their budgets, do real harm, and do not get through the shield."""

import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lyapnav.cli.main import main
from lyapnav.learning.attacks import grid, noise, surrogate
from lyapnav.learning.attacks.adversary import Adversary, Attack
from lyapnav.learning.attacks.trial import Defender, Trial, parade, run_trial, stage
from lyapnav.roa import lyapunov
from lyapnav.roa.region import Hull
from lyapnav.roa.weights import load_weights
from lyapnav.world.drive import PERIOD, advance
from lyapnav.world.messages import SUBGOAL

seeds = st.integers(0, 10_000)
UNSHIELDED = Defender("none", guard=False)


def bumpy(seed):
    waves = np.random.default_rng(seed).normal(0, 2, (2, 3))
    return lambda noises: np.sin(noises @ waves + 1).sum(axis=1)


@pytest.mark.parametrize("method", noise.METHODS.values())
@given(seed=seeds, e=st.floats(0.01, 1))
def test_noise_keeps_to_its_budget(sweeper, method, seed, e):
    drive, rng = sweeper.drive, np.random.default_rng(seed)
    dv, dw = np.abs(method(bumpy(seed), noise.action_budget(e, drive), rng))
    assert dv + dw * drive.track / 2 <= e * drive.max_speed + 1e-9
    assert dw <= e * drive.max_turn_rate + 1e-9
    assert np.abs(method(bumpy(seed), noise.position_budget(e), rng)).max() <= e + 1e-9


@given(seeds)
def test_pgd_does_no_less_harm_than_fgsm(sweeper, seed):
    harm, budget, rng = bumpy(seed), noise.action_budget(0.6, sweeper.drive), np.random.default_rng(seed)
    by_pgd, by_fgsm = harm(np.array([noise.pgd(harm, budget, rng), noise.fgsm(harm, budget, rng)]))
    assert by_pgd >= by_fgsm - 1e-12


def test_fgsm_follows_the_sign_of_the_gradient():
    found = noise.fgsm(lambda noises: noises @ [-3.0, 0.1], noise.position_budget(0.04), None)
    assert found.tolist() == [-0.04, 0.04]


def test_the_surrogate_foresees_the_drive(sweeper):
    learned, start = surrogate.learn(sweeper.drive, 0.5), (1.0, 2.0, 2.0, 0.3, 0.5)
    state = start
    for _ in range(10):
        state = advance(state, 0.35, -1.0, PERIOD, sweeper.drive)
    assert surrogate.foresee(learned.network, start, 0.35, -1.0, sweeper.drive) == pytest.approx(state[:2], abs=0.02)
    assert learned.error < 0.02


def test_the_attack_on_v_makes_it_look_smaller(sweeper):
    weights, state, subgoal = load_weights(sweeper), (0.0, 0.1, 0.0, 0.2, 0.0), (0.3, 0.0, 0.0)
    adversary = Adversary(Attack("state", True, 1.0, 0.04), parade(), weights, 0)
    adversary.begin_step(state)
    honest, fooled = (
        lyapunov.value(weights.lyapunov, seen, subgoal, sweeper.drive, Hull.around(sweeper.footprint))
        for seen in (state, adversary.fool_lyapunov(state, subgoal))
    )
    assert fooled < honest - 0.02


def test_the_stack_does_not_hear_the_noise_on_its_wheels():
    lockstep = stage(Trial(Attack("action", False, 1.0, 0.6, "random"), Defender(), 0))
    for _ in range(20):
        lockstep.step()
    assert np.abs(np.array(lockstep.recording.trace)[:, 5]).max() > 0.3
    assert not lockstep.components["controller"]._sent.rows[:, 1:].any()


def test_algorithm_1_pulls_back_for_one_step_only():
    shield = stage(Trial(Attack("state", False, 0.0, 0.0), Defender("paper"), 0)).components["controller"]
    chain = np.array([(0.04 * i, 0, 0, 0.2, 1, False) for i in range(40)], SUBGOAL)
    states = [(0.0, y, 0.0, 0.0, 0.0) for y in (0.0, 0.4, 0.4)]
    ahead, back, again = (shield._choose(state, chain)[0]["x"] for state in states)
    assert back == 0 < ahead == again


@pytest.mark.parametrize(("target", "epsilon"), [("state", 0.04), ("action", 0.6)])
def test_an_attack_beats_random_noise(target, epsilon):
    aimed, blind = (run_trial(Trial(Attack(target, False, 1.0, epsilon, m), UNSHIELDED, 0)) for m in ("pgd", "random"))
    assert aimed["max_deviation"] > 1.5 * blind["max_deviation"]


@pytest.mark.parametrize("seed", [0, 2])
@pytest.mark.parametrize(("target", "epsilon"), grid.HARDEST)
def test_our_shield_holds_in_the_hardest_cells(target, epsilon, seed):
    [cell] = grid.cells([run_trial(Trial(Attack(target, target == "action", 1.0, epsilon), Defender(), seed))])
    assert grid.meets_aims(cell), cell


def test_standing_still_misses_the_aims():
    cell = {"target": "action", "lyapunov_attacked": True, "epsilon": 0.6, "max_deviation": 0.0, "contacts": 0}
    assert not grid.meets_aims(cell | {"arrivals": 94, "runs": 100})
    assert grid.meets_aims(cell | {"arrivals": 95, "runs": 100})


def test_the_command_reports_cells_runs_and_a_figure(tmp_path, capsys, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.setattr("lyapnav.bench.paper_attacks.run_all", lambda episode, jobs, *_: list(map(episode, jobs)))
    monkeypatch.setitem(grid.EPSILONS, "state", (0.0, 0.04))
    monkeypatch.chdir(tmp_path)
    assert main(["attack", "--runs=1", "--target=state", "--frequency=1", "--csv=runs.csv", "--json"]) == 0
    reply = json.loads(capsys.readouterr().out)
    found = {(cell["lyapunov_attacked"], cell["epsilon"]): cell["max_deviation"] for cell in reply["cells"]}
    assert found[False, 0.0] == found[True, 0.0] < 0.01 < found[False, 0.04]
    assert len(list(csv.DictReader((tmp_path / "runs.csv").read_text().splitlines()))) == 4
    assert (tmp_path / reply["figure"]).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "option", ["--runs=0", "--frequency=2", "--seed=-1", "--figure=f.txt", "--weights=none", "--compare --shield=none"]
)
def test_bad_options_are_refused(option, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["attack", *option.split()]) == 2
