import json
import sys

import numpy as np
import pytest
import yaml

from lyapnav.cli.main import main
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.mapfile import save_map


@pytest.fixture
def sim(tmp_path, monkeypatch, capsys):
    """Runs the command in a 4 x 2 m room with a sealed one beside it. Returns the status, the JSON and the errors."""
    monkeypatch.chdir(tmp_path)
    cells = np.pad(np.zeros((40, 120), np.int8), 2, constant_values=100)
    cells[:, 82:102] = 100
    save_map(Grid(cells, 0.05, Pose(-0.1, -0.1)), tmp_path / "rooms.yaml")

    def sim(*options, scenario="trip.yaml", **changes):
        fields = {"map": "rooms.yaml", "start": [1, 1, 0], "goal": [3, 1], **changes}
        (tmp_path / "trip.yaml").write_text(yaml.safe_dump({k: v for k, v in fields.items() if v is not None}))
        status = main(["sim", scenario, "--json", *options])
        out, err = capsys.readouterr()
        return status, json.loads(out), err

    return sim


def read_trace(path):
    return np.atleast_1d(np.genfromtxt(path, delimiter=",", names=True))


@pytest.mark.parametrize("scenario", ["home", "home_unmapped", "u_maze", "cat_parade"])
def test_each_shipped_scenario_ends_at_its_goal(sim, scenario):
    status, reply, _ = sim(scenario=scenario)
    assert (status, reply["outcome"]) == (0, "reached"), reply["reason"]


@pytest.mark.parametrize("planner", ["astar", "rrt-star"])
def test_a_run_leaves_its_figures_a_trace_and_a_report(sim, tmp_path, planner):
    status, reply, progress = sim("--planner", planner, "--trace", "new/t.csv", "--report", "new/r.html")
    trace = read_trace("new/t.csv")
    assert status == 0 and {"outcome", "reason", "time", "max_deviation", "guard_share"} <= reply.keys()
    assert trace.dtype.names == ("t", "x", "y", "yaw", "v", "w")
    assert (trace["t"][-1], trace["x"][-1], trace["y"][-1]) == pytest.approx((reply["time"], 3, 1), abs=0.1)
    assert reply["reason"] in (tmp_path / "new" / "r.html").read_text(encoding="utf-8")
    assert "m/s" in progress


def test_a_seed_repeats_its_run(sim):
    first, again, other = (sim("--seed", seed)[1]["max_deviation"] for seed in "112")
    assert first == again != other


@pytest.mark.parametrize(("goal", "words"), [([4.5, 1], "goal"), ([5.5, 1], "No way"), ([50, 1], "map")])
def test_a_goal_that_cannot_be_reached_is_refused_without_motion(sim, goal, words):
    status, reply, _ = sim("--trace", "t.csv", "--report", "r.html", goal=goal)
    assert (status, reply["outcome"]) == (1, "refused") and words in reply["reason"]
    assert not read_trace("t.csv")["v"].any() and not read_trace("t.csv")["w"].any()


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [({"timeout": 1}, "timeout"), ({"actors": [{"radius": 0.6, "speed": 3, "route": [[3, 1], [0, 1]]}]}, "contact")],
)
def test_a_run_that_fails_exits_with_1(sim, changes, outcome):
    status, reply, _ = sim(**changes)
    assert (status, reply["outcome"]) == (1, outcome)


@pytest.mark.parametrize(
    ("options", "changes", "words"),
    [
        ([], {"goal": [float("nan"), 1]}, "'goal' must be"),
        ([], {"goal": "kitchen"}, "'goal' must be"),
        ([], {"start": [4.5, 1, 0]}, "move 'start'"),
        ([], {"start": [-9e8, 1, 0]}, "move 'start'"),
        ([], {"obstacles": [{"at": [1.2, 1], "radius": 0.1}]}, "move 'start'"),
        ([], {"obstacles": [{"at": [2, 1]}]}, "obstacles entry 1: 'radius' is missing"),
        ([], {"localization": "slam"}, "did you mean 'localisation'"),
        ([], {"map": None}, "give 'map', 'world' or both"),
        ([], {"map": "absent.yaml"}, "check the path"),
        ([], {"map": "rooms.pgm"}, "YAML"),
        ([], {"scenario": "absent.yaml"}, "check the path"),
        (["--seed", "-1"], {}, "--seed"),
        (["--backend", "webots"], {}, "choose from"),
        (["--report", "."], {}, "cannot be written"),
        (["--trace", "rooms.pgm/t.csv"], {}, "cannot be written"),
        (["--trace", "trip.yaml"], {}, "different files"),
        (["--trace", "rooms.yaml"], {}, "would overwrite"),
        ([], {"scenario": "rooms.yaml"}, "is a map"),
        ([], {"robot": "~no_such_user/robot.yaml"}, "check the path"),
        ([], {"goal": [1]}, "not '[1]'"),
        (["--trace", "out", "--report", "out"], {}, "different files"),
    ],
)
def test_unusable_input_gets_one_line_and_no_run(sim, options, changes, words):
    status, reply, errors = sim(*options, **changes)
    assert status == 2 and words in reply["error"]
    assert errors == f"lyapnav: {reply['error']}\n" and errors.count("\n") == 1


@pytest.mark.parametrize(("backend", "package", "words"), [("ros", "rclpy", "ROS 2"), ("gazebo", "gz", "make gazebo")])
def test_a_missing_back_end_is_named(sim, monkeypatch, backend, package, words):
    monkeypatch.setitem(sys.modules, package, None)
    status, reply, _ = sim("--backend", backend)
    assert status == 2 and words in reply["error"]
