import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from lyapnav.learning import training
from lyapnav.learning.export import perceptron, to_network
from lyapnav.learning.task import SubgoalTask
from lyapnav.roa.network import forward


def test_the_forward_pass_matches_torch():
    torch.manual_seed(0)
    module, inputs = perceptron([13, 64, 33, 2]), torch.randn(20, 13)
    ours = [forward(to_network(module), row) for row in inputs.numpy()]
    assert np.array(ours) == pytest.approx(module(inputs).detach().numpy(), abs=1e-5)


def test_the_task_is_a_gymnasium_environment(sweeper):
    check_env(SubgoalTask(sweeper.drive), skip_render_check=True)


def test_a_short_training_learns_to_drive_and_finds_a_falling_v(sweeper):
    recipe = training.Recipe(policy_updates=6000, lyapunov_steps=2000, transitions=50_000)
    weights, picture = training.train(sweeper, recipe)
    assert weights.record["reward"] > 0  # Random actions earn about -60.
    assert weights.record["violations"][0] < 0.05
    assert picture.startswith(b"\x89PNG")
