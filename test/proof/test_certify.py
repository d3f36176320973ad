import json
from dataclasses import replace

import pytest

from lyapnav.cli.main import main
from lyapnav.roa import lyapunov
from lyapnav.roa.certificate import SUFFIX, find_certificate, percent, read_certificate, weights_hash
from lyapnav.roa.network import Network
from lyapnav.roa.policy import steer
from lyapnav.roa.region import Hull
from lyapnav.roa.weights import load_weights, own_path, save_weights
from lyapnav.world.drive import PERIOD, advance
from lyapnav.world.errors import InputError
from lyapnav.world.robot import load_robot, presets

SUBGOAL = (0.0, 0.0, 0.0)


def damaged(weights, name):
    """A policy that never brakes, or a V that allows nothing for braking."""
    *hidden, (weight, bias) = getattr(weights, name).layers()
    bias = bias.copy()
    bias[0] += 20 if name == "actor" else -50
    return replace(weights, **{name: Network.from_layers([*hidden, (weight, bias)])})


@pytest.mark.parametrize("name", ["actor", "lyapunov"])
def test_a_damaged_network_is_rejected_with_counterexamples_that_replay(name, sweeper, tmp_path, capsys):
    weights, path = damaged(load_weights(sweeper), name), tmp_path / "damaged.safetensors"
    save_weights(weights, sweeper, path)
    assert main(["certify", "--weights", str(path), "--minutes", "0.005", "--json"]) == 1
    reply, drive, hull = json.loads(capsys.readouterr().out), sweeper.drive, Hull.around(sweeper.footprint)
    assert reply["counterexamples"]
    for found in reply["counterexamples"]:
        state = tuple(found["state"])
        after = advance(state, *steer(weights.actor, state, 0.0, 0.0, drive), PERIOD, drive)
        value, next_value = (lyapunov.value(weights.lyapunov, each, SUBGOAL, drive, hull) for each in (state, after))
        assert value < found["level"] < next_value - 0.001
    assert read_certificate(path.with_suffix(SUFFIX)).weights_hash == weights_hash(weights)
    assert path.with_suffix(".proof.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", presets())
def test_shipped_weights_have_their_certificate(name):
    robot = load_robot(name)
    certificate = find_certificate(load_weights(robot), robot)
    assert certificate is not None
    assert certificate.passed or name != "sweeper"


def test_a_certificate_holds_for_no_other_weights_or_delay(sweeper):
    weights = load_weights(sweeper)
    assert find_certificate(damaged(weights, "lyapunov"), sweeper) is None
    assert find_certificate(weights, replace(sweeper, drive=sweeper.drive._replace(delay=0.2))) is None


def test_a_presets_result_goes_to_the_data_folder_without_a_copy_of_the_weights(sweeper):
    main(["certify", "--minutes", "0.001"])
    assert sorted(path.name for path in own_path(sweeper).parent.iterdir()) == [
        "sweeper.proof.json",
        "sweeper.proof.png",
    ]


@pytest.mark.parametrize("text, cure", [("{", "damaged"), ("[]", "damaged"), ('{"version": 99}', "upgrade")])
def test_an_unreadable_certificate_says_what_to_do(text, cure, tmp_path):
    (path := tmp_path / "robot.proof.json").write_text(text)
    with pytest.raises(InputError, match=cure):
        read_certificate(path)


@pytest.mark.parametrize("options", [["--minutes", "0"], ["--minutes", "nan"], ["--weights", "missing.safetensors"]])
def test_unusable_input_is_refused(options):
    assert main(["certify", *options]) == 2


def test_shares_are_never_rounded_up():
    assert percent(0.989999) == "98.99%"
