"""Real Gazebo, in the environment that `make test` builds. These tests never skip."""

import json
import math
import os
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from lyapnav.ros.isolation import isolated
from lyapnav.sim.gazebo.world import write_world
from lyapnav.sim.scenario import load_scenario
from lyapnav.sim.simulator import Noise, Simulator
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.mapfile import save_map

BIN = Path(__file__).resolve().parents[2] / ".gazebo" / "bin"
PROBE = Path(__file__).with_name("gazebo_probe.py")
NOT_INHERITED = ("_ROS_WHEELS_BOOTSTRAP_COMPLETE", "LD_LIBRARY_PATH", "PYTHONPATH", "DISPLAY", "WAYLAND_DISPLAY")
TURNED = Pose(3.0, -2.0, 0.6)


@pytest.fixture
def environment(tmp_path):
    assert (BIN / "lyapnav").exists(), "Gazebo is not set up; run `make .gazebo/ready`"
    return {name: value for name, value in os.environ.items() if name not in NOT_INHERITED} | {"TMPDIR": str(tmp_path)}


@pytest.fixture
def scenario(tmp_path):
    """A turned room of 4 x 3 m with a cat that paces round a corner, for a robot that is not round."""
    save_map(Grid(np.zeros((60, 80), np.int8), 0.05, TURNED), tmp_path / "room.yaml")
    cat = {"radius": 0.2, "speed": 0.5, "route": TURNED.apply(np.array([(2, 2.6), (2.5, 2.6), (2.5, 2.2)])).tolist()}
    fields = {"robot": "jackal", "world": "room.yaml", "start": list(TURNED.compose(Pose(1, 1))), "goal": [0, 0]}
    (tmp_path / "probe.yaml").write_text(yaml.safe_dump({**fields, "actors": [cat], "timeout": 60}))
    return tmp_path / "probe.yaml"


def run(environment, *command):
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def gazebos_in(folder):
    listing = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True, check=True).stdout
    return [line for line in listing.splitlines() if f"{folder}/lyapnav_gazebo_" in line]


def test_the_sweeper_maps_its_way_to_the_charger(environment, tmp_path):
    trace = tmp_path / "trace.csv"
    command = [BIN / "lyapnav", "sim", "home_unmapped", "--backend", "gazebo", "--json", "--trace", trace]
    (reply,) = run(environment, *command)
    assert (reply["outcome"], reply["backend"], reply["localisation"]) == ("reached", "gazebo", "slam")
    assert reply["pose_error"] < 0.05
    assert math.dist(np.loadtxt(trace, delimiter=",", skiprows=1)[-1, 1:3], (9.56, 3.75)) < 0.1
    assert not gazebos_in(tmp_path)


def test_lidar_cat_and_bumper_agree_with_the_2d_simulator(environment, scenario):
    steps = run(environment, BIN / "python", PROBE, scenario, 0.4)
    flat, cat_misses, misses = load_scenario(scenario), [], []
    for step in steps:
        if step["ranges"]:
            room = replace(flat, start=Pose(*step["state"][:3]), actors=())
            cat = replace(flat.actors[0], route=np.array([flat.actors[0].position(step["time"])]))
            walls, expected = (Simulator(s, noise=Noise(0)).scan().ranges for s in (room, replace(room, actors=(cat,))))
            misses.append(np.abs(step["ranges"] - expected))
            cat_misses.extend(misses[-1][expected < walls])
    assert len(misses) > 20 and np.percentile(misses, 90) < 0.03
    assert np.percentile(cat_misses, 75) < 0.1
    assert np.median([step["state"][3] for step in steps]) == pytest.approx(0.4, rel=0.05)
    assert steps[-1]["contact"]
    assert Simulator(replace(flat, start=Pose(*steps[-1]["state"][:3]))).gap(0.1) == pytest.approx(0, abs=0.01)


def test_a_killed_run_leaves_no_gazebo_and_no_files(environment, scenario, tmp_path):
    with subprocess.Popen([BIN / "python", PROBE, scenario, "0"], env=environment, stdout=subprocess.PIPE) as probe:
        running = probe.stdout.readline() and gazebos_in(tmp_path)
        probe.kill()
    deadline = time.monotonic() + 30
    while gazebos_in(tmp_path) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert running and not gazebos_in(tmp_path) and not list(tmp_path.glob("lyapnav_gazebo_*"))


def test_in_a_launched_world_the_actors_set_off_by_themselves(environment, scenario, tmp_path):
    fields = yaml.safe_load(scenario.read_text())
    fields["actors"][0]["route"][1] = fields["start"][:2]
    scenario.write_text(yaml.safe_dump(fields))
    world = write_world(load_scenario(scenario), tmp_path)
    with isolated() as isolation:
        activated = {
            "PATH": f"{BIN}{os.pathsep}{environment['PATH']}",
            "OGRE2_RESOURCE_PATH": str(BIN.parent / "lib" / "OGRE-Next"),
            "_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1",
        }
        local = {name: value for name, value in environment.items() if name not in isolation.dropped}
        local |= isolation.variables | activated
        with subprocess.Popen(["gz", "sim", "-s", "-r", "--headless-rendering", world], env=local) as server:
            try:
                bump = subprocess.check_output(
                    ["gz", "topic", "-e", "-n", "1", "-t", "/bumper"], env=local, timeout=120
                )
            finally:
                server.kill()
    assert b"actor_0" in bump
