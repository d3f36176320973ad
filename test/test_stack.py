from dataclasses import replace

import numpy as np
import pytest

from lyapnav import stack
from lyapnav.roa.region import outline
from lyapnav.sim.lockstep import InlineExecutor, Lockstep
from lyapnav.sim.scenario import find_scenario, load_scenario
from lyapnav.sim.simulator import Noise, Simulator


def drive(name, seed=0, **changes):
    scenario = load_scenario(find_scenario(name))
    return Lockstep(Simulator(scenario, seed), replace(scenario.settings(), **changes)).run()


def test_the_wiring_matches_the_components():
    settings = load_scenario(find_scenario("home")).settings()
    for node in stack.nodes(settings):
        component = node.build(settings, InlineExecutor())
        assert {name[3:] for name in dir(component) if name.startswith("on_")} == set(node.inputs)
        assert set(node.inputs + node.outputs) <= set(stack.TOPICS)
        assert hasattr(component, "tick") == (node.period is not None)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("home", {}),
        ("home", {"planner": "rrt-star"}),
        ("home", {"guard": False}),
        ("home_unmapped", {}),
        ("u_maze", {}),
    ],
)
def test_the_policy_drives_the_robot_to_its_goal(name, changes):
    summary = drive(name, **changes).summary()
    assert summary["outcome"] == "reached"
    assert summary["policy_share"] >= 0.95
    assert summary["guard_share"] < 0.01


def test_a_seed_fixes_the_run():
    assert drive("cat_parade", 1).trace == drive("cat_parade", 1).trace != drive("cat_parade", 2).trace


def test_every_region_issued_is_clear_of_the_true_world():
    scenario = replace(load_scenario(find_scenario("u_maze")), localisation="simulated")
    recording = Lockstep(Simulator(scenario, noise=Noise(0.01, 0, 0, 0, 0, 0))).run()
    probe = Simulator(scenario)
    regions = [subgoal for _, chain in recording.heard["chain"][::10] for subgoal in chain.subgoals[:25:4]]
    assert np.median([region["level"] for region in regions]) > 0.08
    for region in regions:
        for x, y in scenario.start.apply(outline(*region.item()[:4])):
            probe.state = (x, y, 0.0, 0.0, 0.0)
            assert probe.gap(0.05) > 0


@pytest.mark.parametrize("task", ["goto", "sweep"])
def test_a_goal_off_the_map_is_refused_before_the_robot_moves(task):
    scenario = load_scenario(find_scenario("home"))
    recording = Lockstep(Simulator(replace(scenario, task=task, goal=scenario.goal._replace(x=50.0)))).run()
    assert recording.outcome == "refused"
    assert "off the map" in recording.reason
    assert not np.array(recording.trace)[:, 4:].any()
