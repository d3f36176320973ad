"""A job outlives pauses, an empty battery and the death of the stack."""

import math
import subprocess
import sys

import numpy as np
import pytest

from lyapnav.planning.sweeping.job import load_job
from lyapnav.world.geometry import Pose, arc_lengths
from lyapnav.world.messages import Goal, Velocity
from lyapnav.world.sweep import Battery, Phase

ROOM = (0, 0, 3, 2)


def test_resumes_from_a_dock_with_the_lidar_off_and_sweeps_only_the_rest(rooms, home, boot, tmp_path):
    simulator, file = home(rooms(ROOM)), tmp_path / "sweep.npz"
    first = boot(simulator, sweep_file=file)
    first.order("START")
    first.until(lambda: first.report.share > 0.4)
    first.order("PAUSE")
    first.wait(1)
    assert simulator.state[3] == 0
    first.publish({"goal": Goal(1, (Pose(0.18, 0.5, math.pi),))})
    first.until(lambda: first.recording.heard["result"][-1][1].goal_id == 1)
    requests, docked = [], True

    def dock(topic, message):
        requests.extend([message] * (topic == "undock"))
        return None if topic == "scan" and docked else message

    second = boot(simulator, dock, sweep_file=file)
    second.publish({"battery": Battery(1.0, True)})
    second.wait(3)
    assert (second.report.phase, requests) == (Phase.PAUSED, [])
    assert second.report.share == pytest.approx(first.report.share, abs=0.03)
    second.order("RESUME")
    second.wait(4)
    assert (len(requests), arc_lengths(second.path)[-1]) == (1, 0)
    simulator.command(Velocity(-0.1, 0.0))  # The base backs off its dock.
    second.until(lambda: simulator.pose.x > 0.3, 5)
    simulator.command(Velocity(0.0, 0.0))
    docked = False
    assert second.finish().phase == Phase.DONE
    truth = second.truth(first)
    assert truth.share > 0.97
    assert arc_lengths(second.path)[-1] < truth.area / 0.34  # less than the least that the whole floor takes
    assert not file.exists()


def test_charges_when_low_and_then_carries_on(rooms, home, boot):
    run = boot(home(rooms(ROOM)))
    run.order("START")
    run.until(lambda: run.report.share > 0.5)
    run.publish({"battery": Battery(0.1, False)})
    run.wait(20)
    run.publish({"battery": Battery(0.6, True)})
    run.wait(3)
    assert (run.report.phase, run.from_charger < 0.1, run.report.share < 0.9) == (Phase.RECHARGING, True, True)
    run.publish({"battery": Battery(0.95, True)})
    assert run.finish().phase == Phase.DONE
    assert run.truth().share > 0.97


def test_a_users_goal_pauses_the_sweep_and_stop_ends_it(rooms, home, boot, tmp_path):
    run = boot(home(rooms(ROOM)), sweep_file=tmp_path / "sweep.npz")
    run.order("START")
    run.wait(5)
    run.publish({"goal": Goal(1, (Pose(1.5, 1.0, math.nan),))})
    run.wait(10)
    assert (run.report.phase, run.simulator.pose.distance(Pose(1.5, 1.0)) < 0.1) == (Phase.PAUSED, True)
    run.order("STOP")
    run.order("RESUME")
    assert (run.report.phase, run.report.missed[0].area > 3) == (Phase.STOPPED, True)
    assert not list(tmp_path.iterdir())


def test_ten_kills_each_lose_under_five_seconds(rooms, home, boot, tmp_path):
    simulator, file, rng = home(rooms((0, 0, 4, 3))), tmp_path / "sweep.npz", np.random.default_rng(1)
    runs, kept = [], False
    for _ in range(10):
        runs.append(run := boot(simulator, sweep_file=file))
        run.order("RESUME" if file.exists() else "START")
        run.wait(rng.uniform(5.5, 10))
        assert run.report.phase == Phase.SWEEPING
        simulator.command(Velocity(0.0, 0.0))  # The base's own timeout.
        older = np.array([row[1:3] for row in run.recording.trace if row[0] < simulator.time - 5])
        job = load_job(file)
        assert (job.swept.values_at(older) > 0).all()
        assert (job.mask >= kept).all()
        kept = job.mask
    last = boot(simulator, sweep_file=file)
    last.order("RESUME")
    assert last.finish().phase == Phase.DONE
    assert last.truth(*runs).share > 0.97


WRITER = """
import sys, pathlib
from lyapnav.world.files import write_atomically
path = pathlib.Path(sys.argv[1])
content = path.read_bytes()
print(flush=True)
while True:
    write_atomically(path, content)
"""


def test_the_file_opens_after_a_kill_in_the_middle_of_saving(rooms, home, boot, tmp_path):
    run = boot(home(rooms(ROOM)), sweep_file=tmp_path / "sweep.npz")
    run.order("START")
    run.wait(5)
    for delay in np.random.default_rng(0).uniform(0, 0.02, 10):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "sweep.npz"], stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                writer.wait(delay)
            writer.kill()
        assert load_job(tmp_path / "sweep.npz").mask.any()


def test_a_damaged_file_or_a_failing_save_does_not_stop_a_sweep(rooms, home, boot, tmp_path):
    (tmp_path / "sweep.npz").write_text("rubbish")
    run = boot(home(rooms(ROOM)), sweep_file=tmp_path / "sweep.npz")
    run.wait(0.1)
    assert (run.report.phase, "not a saved sweep" in run.report.text) == (Phase.IDLE, True)
    run = boot(home(rooms(ROOM)), sweep_file=tmp_path / "sweep.npz" / "below_a_file")
    run.order("START")
    run.wait(5)
    assert (run.report.share > 0, "cannot be saved" in run.report.text) == (True, True)
