import subprocess
import sys

import numpy as np
import pytest

from lyapnav.roa.weights import load_weights, own_path, save_weights
from lyapnav.world.errors import InputError
from lyapnav.world.robot import load_robot


@pytest.fixture
def variant(sweeper, tmp_path):
    def write(old, new):
        (tmp_path / "mine.yaml").write_text(sweeper.profile.read_text().replace(old, new))
        return load_robot(str(tmp_path / "mine.yaml"))

    return write


def test_weights_that_do_not_fit_are_refused_with_the_cure(sweeper, variant):
    mine = variant("max_speed: 0.46", "max_speed: 0.6")
    with pytest.raises(InputError, match=r"lyapnav train --robot .*mine\.yaml"):
        load_weights(mine)
    save_weights(load_weights(sweeper), mine, own_path(mine))
    assert np.array_equal(load_weights(mine).actor.parameters, load_weights(sweeper).actor.parameters)
    with pytest.raises(InputError, match=r"max_speed 0\.6, not 0\.7"):
        load_weights(variant("max_speed: 0.46", "max_speed: 0.7"))


def test_a_larger_round_body_needs_no_training(sweeper, variant):
    assert load_weights(variant("radius: 0.17", "radius: 0.2")).record == load_weights(sweeper).record


def test_damaged_weights_are_refused(variant):
    mine = variant("max_speed: 0.46", "max_speed: 0.6")
    own_path(mine).write_bytes(b"not tensors")
    with pytest.raises(InputError, match="damaged"):
        load_weights(mine)


def test_driving_needs_neither_torch_nor_ros():
    program = "import sys; sys.modules.update(torch=None, rclpy=None); from lyapnav.cli.main import main; "
    assert subprocess.run([sys.executable, "-c", program + "sys.exit(main(['sim', 'cat_parade']))"]).returncode == 0
