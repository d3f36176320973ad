import json

import numpy as np
import pytest

from lyapnav.cli.main import main
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.mapfile import save_map


@pytest.fixture
def plan(tmp_path, capsys):
    cells = np.zeros((60, 80), np.int8)
    cells[:40, 40:42] = 100
    save_map(Grid(cells, 0.05, Pose(-2, 0)), tmp_path / "wall.yaml")

    def run(*goal):
        status = main(["plan", str(tmp_path / "wall.yaml"), "--start", "-1", "1", "--goal", *goal, "--json"])
        return status, json.loads(capsys.readouterr().out)

    return run


def test_plan_goes_round_the_wall(plan):
    status, reply = plan("1", "1")
    assert status == 0
    assert reply["path"][0] == pytest.approx([-1, 1])
    assert reply["path"][-1] == pytest.approx([1, 1])
    assert max(y for _, y in reply["path"]) > 2.17
    assert reply["length"] == pytest.approx(np.hypot(*np.diff(reply["path"], axis=0).T).sum())
    assert reply["seconds"] > 0


def test_a_negative_coordinate_may_have_an_exponent(plan):
    assert plan("-5e-1", "1")[1]["path"][-1] == pytest.approx([-0.5, 1])


@pytest.mark.parametrize(
    ("goal", "status", "cause"),
    [(("0.05", "1"), 1, "wall"), (("50", "1"), 1, "off the map"), (("nan", "1"), 2, "not a number")],
)
def test_a_bad_goal_is_named(plan, goal, status, cause):
    found, reply = plan(*goal)
    assert found == status
    assert cause in reply["error"]
