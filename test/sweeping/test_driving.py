"""Sweeps through the whole stack, judged on the true trace."""

import math
from dataclasses import replace

import numpy as np
import pytest

from lyapnav.planning.sweeping import missed
from lyapnav.sim.scenario import Obstacle, find_scenario, load_scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.geometry import Pose, arc_lengths, resample
from lyapnav.world.grid import OCCUPIED, Grid
from lyapnav.world.messages import SUBGOAL, Goal, Reason, Velocity
from lyapnav.world.sweep import Area, Phase

TURN = np.linspace(0, math.tau, 100)
LOOPS = {
    "square": [[0.4, 0.4], [1.6, 0.4], [1.6, 1.6], [0.4, 1.6], [0.4, 0.4]],
    "eight": np.column_stack([1.5 + np.sin(TURN), 1 + 0.5 * np.sin(2 * TURN)]),
    "lanes": [[x, 0.4 + 0.2 * i] for i in range(4) for x in (0.4, 1.6)[:: (-1) ** i]],
}


@pytest.mark.parametrize("shape", LOOPS)
def test_loops_and_close_lanes_are_driven_whole_and_in_order(rooms, home, boot, shape):
    line = resample(np.array(LOOPS[shape]), 0.04)
    route = np.array([(x, y, 0, 0, math.inf, True) for x, y in line], SUBGOAL)
    remaining = []

    def watch(topic, message):
        remaining.extend([message.pins_ahead] if topic == "progress" else [])
        return message

    run = boot(home(rooms((0, 0, 3, 2)), start=Pose(*line[0])), watch)
    run.publish({"goal": Goal(1, (Pose(*line[-1], math.nan),), route)})
    run.until(lambda: run.recording.heard["result"], 60)
    assert run.recording.heard["result"][0][1].reason == Reason.REACHED
    assert -4 <= np.diff(remaining).min() <= np.diff(remaining).max() <= 0
    positions = iter(run.path)
    assert all(any(math.dist(point, position) < 0.07 for position in positions) for point in line[::3])


def test_a_room_is_swept_briskly_on_the_built_in_localisation(rooms, sweeper, home, boot):
    summary = boot(home(rooms((0, 0, 3, 2.5), (3, 0, 3.6, 1)), localisation="slam")).run().summary()
    assert (summary["outcome"], summary["task"]) == ("reached", "sweep")
    assert summary["coverage"] >= 0.98
    assert summary["reported_coverage"] == pytest.approx(summary["coverage"], abs=0.02)
    assert summary["distance"] <= 1.5 * summary["swept_area"] / sweeper.cleaning_width
    assert summary["distance"] / summary["time"] >= sweeper.drive.max_speed / 2


def test_nothing_holds_the_robot_up_among_mapped_furniture(boot):
    run = boot(Simulator(replace(load_scenario(find_scenario("home_sweep")), obstacles=())))
    run.order("START")
    run.wait(200)
    assert {result.reason for _, result in run.recording.heard["result"]} == {Reason.REACHED}
    assert arc_lengths(run.path)[-1] / 200 > 0.2


def test_goes_round_a_chair_and_comes_back_for_a_shut_room(rooms, home, boot):
    chair, door = Obstacle(1.2, 1.0, 0.15), Obstacle(2.25, 1.0, 0.3)
    simulator = home(rooms((0, 0, 2.2, 2), (2.2, 0.6, 2.3, 1.4), (2.3, 0, 4, 2)), obstacles=(chair, door))
    run = boot(simulator)
    run.order("START")
    run.wait(60)
    assert run.path[:, 0].max() < 2.2
    opened = home(simulator.scenario.map, obstacles=(chair,))
    simulator.scenario, simulator._discs = opened.scenario, opened._discs
    report = run.finish()
    assert report.phase == Phase.DONE
    assert run.from_charger < 0.1
    assert run.truth().share >= 0.95
    (blocked,) = [patch for patch in report.missed if patch.why == missed.BLOCKED]
    assert math.dist((blocked.x, blocked.y), (chair.x, chair.y)) < 0.15


def test_a_room_that_stays_shut_is_listed_as_missed(rooms, home, boot):
    grid = rooms((0, 0, 1.2, 1.2), (1.2, 0.3, 1.3, 0.9), (1.3, 0, 3, 1.2))
    run = boot(home(grid, obstacles=(Obstacle(1.25, 0.6, 0.2),)))
    run.order("START")
    report = run.finish()
    assert report.phase == Phase.DONE
    assert report.share < 0.5
    assert (report.missed[0].why, report.missed[0].x > 1.3) == (missed.BLOCKED, True)


def test_a_stall_in_a_corner_does_not_end_the_sweep(rooms, home, boot):
    jammed = []

    def jam(topic, message):
        if topic == "cmd_vel" and not jammed and run.simulator.pose.distance(Pose(1.8, 1.3)) < 0.12:
            jammed.append(run.simulator.time)
        is_stuck = topic == "cmd_vel" and jammed and run.simulator.time < jammed[0] + 12
        return Velocity(0.0, 0.0) if is_stuck else message

    run = boot(home(rooms((0, 0, 2, 1.5))), jam)
    run.order("START")
    run.finish()
    assert any(result.reason == Reason.BLOCKED for _, result in run.recording.heard["result"])
    assert run.truth().share > 0.95


def test_keeps_to_its_area_and_out_of_zones(rooms, home, boot):
    run = boot(home(rooms((0, 0, 4, 2))))
    zone = Grid(np.full((7, 6), OCCUPIED, np.int8), 0.1, Pose(1.03, 1.31))
    run.publish({"keepout": zone, "sweep_area": Area(np.array([[0.0, 0], [2.2, 0], [2.2, 2], [0, 2]]))})
    run.order("START")
    report = run.finish()
    assert report.share > 0.96
    assert 2.2 - 0.22 < run.path[:, 0].max() < 2.2 - 0.12
    assert np.hypot(*(run.path - run.path.clip([1.03, 1.31], [1.63, 2.01])).T).min() > 0.17
    assert report.missed[0].why == missed.KEPT_OUT


def test_an_area_with_no_floor_fails_without_moving(rooms, home, boot):
    run = boot(home(rooms((0, 0, 2, 2))))
    run.publish({"sweep_area": Area(np.array([[5.0, 5], [6, 5], [6, 6]]))})
    run.order("START")
    assert run.finish().phase == Phase.FAILED
    assert arc_lengths(run.path)[-1] == 0
