import json
import socket

import pytest
from distributed import LocalCluster

from lyapnav.bench import campaign
from lyapnav.bench.faults import upper_bound
from lyapnav.cli.main import main


def reply(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_dask_cluster_gives_the_same_results_as_the_local_cores(capsys, tmp_path):
    faults = "bench", "faults", "--runs", "6"
    attack = "attack", "--runs", "1", "--target", "state", "--frequency", "0.2", "--figure", str(tmp_path / "a.png")
    local = [reply(capsys, *command) for command in (faults, attack)]
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert [
            reply(capsys, *command, "--cluster", cluster.scheduler_address) for command in (faults, attack)
        ] == local
        assert cluster.scheduler.n_tasks >= 5


def test_a_cluster_that_does_not_answer_is_named(capsys, monkeypatch):
    monkeypatch.setattr(campaign, "CONNECT", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert main(["bench", "faults", "--runs", "2", "--cluster", address]) == 2
    assert address in capsys.readouterr().err


def test_the_bound_is_the_rate_that_would_give_so_few_events_one_time_in_twenty():
    assert (1 - upper_bound(0, 100_000)) ** 100_000 == pytest.approx(0.05)
    rate = upper_bound(1, 50)
    assert (1 - rate) ** 50 + 50 * rate * (1 - rate) ** 49 == pytest.approx(0.05)
    assert upper_bound(3, 3) == 1
