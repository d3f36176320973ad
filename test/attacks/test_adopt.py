"""Bringing your own Stable-Baselines3 policy."""

import functools
import json
import zipfile

import numpy as np
import pytest

from lyapnav.cli.main import main
from lyapnav.roa.network import forward
from lyapnav.roa.weights import load_weights
from lyapnav.world.errors import InputError

sb3 = pytest.importorskip("stable_baselines3")

import gymnasium  # noqa: E402
import torch  # noqa: E402

from lyapnav.learning import training  # noqa: E402
from lyapnav.learning.adopt import adopt  # noqa: E402
from lyapnav.learning.task import SubgoalTask  # noqa: E402


@pytest.fixture
def save(sweeper, tmp_path):
    def save(algorithm, env=None, **options):
        model = algorithm("MlpPolicy", env or SubgoalTask(sweeper.drive), policy_kwargs={"net_arch": [8, 8], **options})
        model.save(tmp_path / "model.zip")
        return model, tmp_path / "model.zip"

    return save


@pytest.mark.parametrize("algorithm", [sb3.TD3, sb3.DDPG, sb3.SAC])
def test_the_adopted_actor_acts_as_the_model_does(save, algorithm):
    model, path = save(algorithm, activation_fn=torch.nn.ReLU)
    inputs, actor = np.random.default_rng(0).uniform(-2, 2, (10, 6)).astype(np.float32), adopt(path)
    actions = np.tanh([forward(actor, row) for row in inputs])
    assert actions == pytest.approx(model.predict(inputs, deterministic=True)[0], abs=1e-5)


def test_other_models_are_refused_with_the_reason(save):
    for make, reason in [
        (lambda: save(sb3.PPO), "TD3, DDPG and SAC"),
        (lambda: save(sb3.TD3, activation_fn=torch.nn.LeakyReLU), "only ReLU"),
        (lambda: save(sb3.TD3, gymnasium.make("Pendulum-v1")), "from -1 to 1"),
        (lambda: save(sb3.TD3, gymnasium.make("MountainCarContinuous-v0")), "2 inputs to 1 actions"),
    ]:
        with pytest.raises(InputError, match=reason):
            adopt(make()[1])


def test_a_pickle_in_place_of_tensors_is_not_run(save, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save(Trap(), tmp_path / "policy.pth")
    with zipfile.ZipFile(save(sb3.TD3)[1]) as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        bad.writestr("data", good.read("data"))
        bad.write(tmp_path / "policy.pth", "policy.pth")
    with pytest.raises(InputError, match="plain tensors"):
        adopt(tmp_path / "bad.zip")
    assert not (tmp_path / "ran").exists()


def test_train_fits_v_to_the_policy_and_sim_drives_with_it(save, sweeper, tmp_path, capsys, monkeypatch):
    model, path = save(sb3.TD3)
    with torch.no_grad():
        model.actor.mu[-2].bias[0] = -10  # It never drives forwards, as the shipped policy would.
    model.save(path)
    monkeypatch.setattr(training, "Recipe", functools.partial(training.Recipe, lyapunov_steps=50, transitions=2000))
    assert main(["train", "--policy", str(path), "--json"]) == 0
    saved = path.with_suffix(".safetensors")
    assert json.loads(capsys.readouterr().out)["weights"] == str(saved)
    assert np.array_equal(load_weights(sweeper, saved).actor.parameters, adopt(path).parameters)
    assert main(["sim", "cat_parade", "--weights", str(saved)]) == 1
    assert main(["sim", "cat_parade", "--weights", str(saved), "--backend", "ros"]) == 2
    assert main(["sim", "cat_parade", "--weights", str(path)]) == 2
