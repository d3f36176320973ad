"""The strokes, and the measure that judges them."""

import math
from dataclasses import replace

import numpy as np
import pytest

from lyapnav.bench.sweep import Trial, episode
from lyapnav.planning.sweeping.floor import Floor
from lyapnav.planning.sweeping.job import Job, load_job
from lyapnav.planning.sweeping.plan import plan_round
from lyapnav.sim import coverage
from lyapnav.sim.scenario import Obstacle
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose, arc_lengths, resample
from lyapnav.world.grid import Grid
from lyapnav.world.robot import load_robot
from lyapnav.world.zones import KeepOut

EVERYWHERE = np.empty((0, 2))


def strokes_on(grid, robot, start):
    floor = Floor(robot, grid, start, KeepOut(), EVERYWHERE)
    return plan_round(floor, np.zeros_like(floor.sweepable), start, start)


def test_measure_agrees_with_geometry(rooms, home):
    scenario = home(rooms((0, 0, 3, 2)), obstacles=(Obstacle(1.5, 1.2, 0.2),)).scenario
    truth = coverage.measure(scenario, resample(np.array([[0.5, 0.5], [2.5, 0.5]]), 0.02))
    assert truth.area == pytest.approx(2 * 0.34 + math.pi * 0.17**2, rel=0.01)
    assert truth.area / truth.share == pytest.approx(
        2.94 * 1.94 - (4 - math.pi) * 0.17**2 - math.pi * 0.23**2, rel=0.003
    )


@pytest.mark.parametrize(("door", "counts"), [(0.40, False), (0.45, True)])
def test_a_room_counts_only_behind_a_wide_enough_door(rooms, home, sweeper, door, counts):
    scenario = home(rooms((0, 0, 2, 2), (2, 0.5, 2.1, 0.5 + door), (2.1, 0, 4, 2))).scenario
    truth = coverage.measure(scenario, np.array([[0.4, 0.4]]))
    assert (truth.area / truth.share > 6) == counts
    assert (np.vstack(strokes_on(scenario.map, sweeper, scenario.start))[:, 0].max() > 3) == counts


@pytest.mark.parametrize("degrees", [0, 6, 31, 45])
def test_lanes_follow_the_room_however_it_lies_on_the_grid(rooms, home, sweeper, degrees):
    turn = Pose(0, 0, math.radians(degrees))
    start = turn.compose(Pose(0.5, 0.5))
    scenario = home(rooms((0, 0, 4.5, 3), angle=turn.yaw), start=start).scenario
    strokes = strokes_on(scenario.map, sweeper, start)
    lanes = [stroke[-1] - stroke[0] for stroke in strokes if arc_lengths(stroke)[-1] > 1.5]
    assert len(lanes) >= 7
    assert all(abs(math.sin(2 * (math.atan2(y, x) - turn.yaw))) < 0.05 for x, y in lanes)
    truth = coverage.measure(scenario, resample(np.vstack(strokes), 0.02))
    assert truth.share > 0.99
    assert truth.distance < 1.3 * truth.area / 0.34


def test_cleaning_width_comes_from_the_profile(rooms, home, sweeper, tmp_path):
    assert sweeper.cleaning_width == pytest.approx(0.34)
    (tmp_path / "slim.yaml").write_text(sweeper.profile.read_text() + "cleaning_width: 0.2\n")
    slim = load_robot("slim.yaml", tmp_path)
    scenario = replace(home(rooms((0, 0, 3, 2))).scenario, robot=slim)
    path = resample(np.vstack(strokes_on(scenario.map, slim, scenario.start)), 0.02)
    assert coverage.measure(scenario, path).share > 0.98


def test_swept_floor_stays_put_when_the_map_grows(rooms, tmp_path):
    job = Job(Pose(), Pose(), EVERYWHERE)
    job.lay_on(rooms((0, 0, 3, 2)))
    job.sweep(np.array([[1.0, 1.0]]), 0.34)
    (tmp_path / "job").write_bytes(job.to_bytes())
    job = load_job(tmp_path / "job")
    job.lay_on(Grid(np.zeros((300, 300), np.int8), 0.025, Pose(-2, -3)))
    assert job.swept.to_map(np.argwhere(job.mask)[:, ::-1] + 0.5).mean(axis=0) == pytest.approx([1, 1], abs=0.01)


def test_a_damaged_file_is_named(tmp_path):
    whole = Job(Pose(), Pose(), EVERYWHERE).to_bytes()
    for size in (0, 3, len(whole) // 2):
        (tmp_path / "job").write_bytes(whole[:size])
        with pytest.raises(InputError, match="not a saved sweep"):
            load_job(tmp_path / "job")


def test_a_real_apartment_is_planned_in_under_a_second(data):
    row = episode(Trial(data / "maps/ipa_apartment/map.yaml", "sweeper", 0, "simulated", plan_only=True))
    assert row["area"] > 290
    assert row["planning_seconds"] < 1
