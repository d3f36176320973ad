"""The `ros` back end, and its isolation from real robots."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest

from lyapnav.bench.throttle import Throttle, cpu_seconds
from lyapnav.cli.main import main
from lyapnav.ros.isolation import Isolation, isolated


def test_a_run_over_ros_arrives(room, tmp_path):
    command = ["sim", room, "--backend", "ros", "--refinement", "learned", "--json", "--trace", tmp_path / "trace.csv"]
    run = subprocess.run([sys.executable, "-m", "lyapnav", *command], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr + run.stdout
    summary, trace = json.loads(run.stdout), np.loadtxt(tmp_path / "trace.csv", delimiter=",", skiprows=1)
    assert (summary["outcome"], summary["backend"]) == ("reached", "ros")
    assert summary["policy_share"] > 0.8
    assert trace[0, :3].tolist() == [0, 1, 1]
    assert np.hypot(*(trace[-1, 1:3] - [2.5, 1.2])) < 0.1
    assert "export ROS_DOMAIN_ID=" in run.stderr


def test_a_short_patrol_drives_to_and_fro(room):
    command = [sys.executable, "-m", "lyapnav", "bench", "patrol", room, "--minutes", "0.2", "--unthrottled", "--json"]
    figures = json.loads(subprocess.run(command, capture_output=True, text=True, check=False).stdout)
    assert figures["goals_reached"] > 0
    assert (figures["goals_lost"], figures["contact"]) == (0, False)


def test_isolation_drops_the_ways_to_a_real_robot_and_gives_them_back(monkeypatch):
    inherited = {"ROS_DOMAIN_ID": "60", "ROS_DISCOVERY_SERVER": "127.0.0.1:11811", "ROS_STATIC_PEERS": "127.0.0.1"}
    for name, value in {**inherited, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}.items():
        monkeypatch.setenv(name, value)
    before = dict(os.environ)
    with isolated() as isolation:
        assert not inherited.items() & os.environ.items()
        assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert "unset ROS_DISCOVERY_SERVER ROS_STATIC_PEERS" in isolation.invitation
    assert dict(os.environ) == before


def test_simulations_never_share_a_domain():
    isolations = [Isolation() for _ in range(20)]
    for isolation in isolations:
        isolation.release()
    assert len({isolation.variables["ROS_DOMAIN_ID"] for isolation in isolations}) == 20


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("up --robot sweper", "sweeper"),
        ("up --robot sweeper --map missing.yaml", "missing.yaml"),
        ("up --robot sweeper --max-speed nan", "--max-speed"),
        ("up --robot sweeper --start 1 inf 0", "--start"),
        ("up --robot sweeper --namespace my-robot", "namespace"),
        ("up --robot sweeper --keepout missing.yaml", "missing.yaml"),
        ("up --robot sweeper --charger 1 nan 0", "--charger"),
        ("monitor --robot sweeper --input /cmd_vel", "--input"),
        ("monitor --robot sweeper --input cmd-vel", "cmd-vel"),
        ("doctor --seconds nan", "--seconds"),
        ("bench patrol --share 2", "--share"),
        ("map save maps/", "folder"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause, capsys):
    with isolated():
        assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_saving_without_a_map_fails_and_writes_nothing(tmp_path):
    with isolated():
        assert main(["map", "save", str(tmp_path / "home"), "--timeout", "0.2"]) == 1
    assert not list(tmp_path.iterdir())


def test_the_throttle_holds_a_busy_process_to_its_share():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            with closing(Throttle([busy.pid], 0.02)) as throttle:
                began, used = time.monotonic(), cpu_seconds(busy.pid)
                time.sleep(2)
                share = (cpu_seconds(busy.pid) - used) / (time.monotonic() - began)
            assert throttle.stopped > 0
            assert share < 0.05
        finally:
            busy.kill()
