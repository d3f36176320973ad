import numpy as np
import pytest
import torch

from lyapnav.learning.proof.loop import Loop
from lyapnav.roa.weights import load_weights
from lyapnav.world.robot import load_robot


@pytest.fixture(autouse=True)
def _alone(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    torch.set_num_threads(1)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def loop_of():
    def load(name):
        robot = load_robot(name)
        return Loop.of(load_weights(robot), robot)

    return load
