"""Jumps of localisation, odometry and the clock; clocks that disagree; and a computer that runs late."""

import math
import subprocess
import sys
from dataclasses import replace

import pytest

from lyapnav.sim.scenario import Obstacle
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import Reason

ALONE = {"monitor_only": True}


def misplace(run, error):
    """From now on localisation is wrong, as if the robot had moved by `error` from where it is."""
    here = run.simulator.pose
    shift = here.compose(error).compose(here.inverse())
    run.filters["correction"] = lambda correction: replace(correction, pose=shift.compose(correction.pose))


@pytest.fixture
def corridor(start, room):
    return start(world=room(size=(8, 1.2)), at=(1.0, 0.6, 0.0), to=(5.0, 0.6)).cruise()


def test_a_small_step_of_localisation_is_ridden_out(corridor):
    misplace(corridor, Pose(0.0, 0.05))
    assert not corridor.wait(4, lambda: corridor.simulator.state[3] < 0.35)
    assert len(corridor.routes) == 1


@pytest.mark.parametrize("error", [Pose(1.0, 0.0, 0.52), Pose(0.0, 1.0, 0.52), Pose(-0.8, -0.6, -0.52)])
def test_a_large_jump_of_localisation_brakes_and_replans(corridor, error):
    misplace(corridor, error)
    assert corridor.stops_within(0.25)
    assert corridor.status().reason == Reason.NOT_LOCALISED
    corridor.wait(5)
    corridor.filters.clear()
    assert corridor.arrives(30)
    assert len(corridor.routes) > 1


def test_a_lasting_mismatch_of_scans_and_map_is_reported(start, room):
    run = start(map=room((0, 2.2, 5, 3), (0, 0, 5, 0.7), (3.0, 0, 5, 3)), localisation="slam")
    assert run.wait(10, lambda: (status := run.status("slam")) and "do not match" in status.text)


@pytest.mark.parametrize("left", [3.0, 0.1])
def test_an_outside_localiser_that_is_lost_is_reported_and_no_goal_is_reached_by_it(start, room, left):
    run = start(world=room((2, 2.4, 3, 3)), to=(1.0 + left, 1.5))
    misplace(run, Pose(0.5, 0.4, 0.4))
    run.send_goal()
    result = run.outcome(15)
    assert result.reason == Reason.NOT_LOCALISED and "do not match" in result.text
    run.filters.clear()
    run.send_goal(2)
    assert run.arrives(15)


@pytest.mark.parametrize("error", [Pose(0.4), Pose(-0.35), Pose(0.0, 0.3)])
def test_an_outside_localiser_that_has_slid_along_two_walls_reaches_no_goal(start, room, error):
    run = start(world=room(size=(3, 3)), to=(2.0, 1.5))
    misplace(run, error)
    run.send_goal()
    assert run.outcome(15).reason == Reason.NOT_LOCALISED


@pytest.mark.parametrize("error", [Pose(0.15), Pose(0.13, 0.13), Pose(0.0, 0.0, 0.05)])
def test_the_ordinary_error_of_an_outside_localiser_is_not_taken_for_being_lost(start, error):
    run = start()
    misplace(run, error)
    run.send_goal()
    assert run.outcome(9).reason == Reason.REACHED


def test_nor_is_a_moved_box_that_is_all_there_is_to_see(start, room):
    world, saved = (room((4, y, 6, y + 0.8), size=(10, 10)) for y in (6.1, 5.8))
    run = start("turtlebot3_burger", world, at=(4.0, 5.0, 0.0), to=(6.0, 5.0), map=saved)
    run.send_goal()
    assert run.arrives(12)


def test_a_passing_doubt_about_the_pose_is_dropped_in_the_open(start, room):
    run = start("turtlebot3_burger", room(size=(12, 12)), at=(3.2, 6.0, 0.0), to=(4.5, 6.0))
    audit = run.components["planner"]._bearings._audit
    run.cruise().wait(2)
    audit.failures = 2
    assert run.arrives(10)


@pytest.mark.parametrize("localisation", ["simulated", "slam"])
@pytest.mark.parametrize("fault", ["spike", "NaN", "reset", "far away"])
def test_impossible_odometry_is_survived(start, fault, localisation):
    run = start(obstacles=(Obstacle(2.8, 1.5, 0.15),), localisation=localisation).cruise()
    run.wait(1.5)
    if fault in ("spike", "NaN"):
        run.filters["odom"] = lambda odometry: replace(odometry, pose=Pose(500.0 if fault == "spike" else math.nan))
        run.step()
        run.filters.clear()
    else:
        run.simulator.set_odometry(Pose(7e9 if fault == "far away" else 0.0))
    assert fault == "NaN" or run.is_stopped or run.stops_within(0.1)
    assert run.arrives(15)


def test_a_leg_in_the_blind_zone_is_remembered_across_a_reset_of_odometry(start):
    run = start("turtlebot3_burger", obstacles=(Obstacle(2.0, 1.5, 0.01),), settings=ALONE)
    run.steer(0.2, 0.0, 6)
    run.simulator.set_odometry(Pose(0.0, 0.0, 1.0))
    run.steer(0.2, 0.0, 3)
    assert run.simulator.gap() < 0.05


def offset_stamps(run, topic, offset):
    run.filters[topic] = lambda message: replace(message, stamp=message.stamp + offset)


@pytest.mark.parametrize("offset", [0.1, -0.1])
@pytest.mark.parametrize("topic", ["scan", "odom"])
def test_a_small_clock_offset_is_tolerated(start, topic, offset):
    run = start(at=(1.0, 1.5, 2.0), obstacles=(Obstacle(2.5, 1.5, 0.2),), localisation="slam")
    offset_stamps(run, topic, offset)
    run.send_goal()
    assert run.arrives(15)
    run.steer(0.46, 0.0, 6)
    assert run.simulator.gap(0.1) < 0.05


@pytest.mark.parametrize("offset", [2.0, -2.0, 1e7, -1.7e9])
@pytest.mark.parametrize("topic", ["scan", "odom"])
def test_a_large_clock_offset_is_named_with_its_cure(start, topic, offset):
    run = start()
    offset_stamps(run, topic, offset)
    run.send_goal()
    assert run.stays_still(2)
    assert all(part in run.status().text for part in (f"`{topic}`", f"{offset:+.2f} s", "use_sim_time"))


def test_a_clock_reset_ends_the_goal_and_the_next_one_works(start):
    run = start().cruise()
    run.wait(2)
    run.set_clock(0.0)
    assert run.stops_within(0.05) and run.stays_still(1)
    assert [result.reason for result in run.results] == [Reason.CLOCK_RESET]
    run.send_goal(2)
    assert run.arrives(6)


def test_a_paused_clock_is_survived(start):
    run = start().cruise()
    for _ in range(300):  # Timers on the wall clock, and a simulator that repeats itself.
        run.publish(run.simulator.sense())
        for node in ("planner", "controller", "monitor"):
            run.publish(run.components[node].tick(run.now))
    assert run.arrives(8)


@pytest.mark.parametrize("jump", [30.0, 3600.0])
def test_a_clock_that_jumps_ahead_is_survived(start, jump):
    run = start(localisation="slam").cruise()
    run.set_clock(run.now + jump)
    assert run.arrives(8)
    assert abs(run.path[:, 1] - 1.5).max() < 0.05


@pytest.mark.parametrize("topic", ["odom", "scan", "command"])
def test_speed_falls_as_delay_grows(start, topic):
    speeds = []
    for delay in {"odom": (0.0, 0.15, 0.25), "scan": (0.0, 0.2, 0.25), "command": (0.0, 0.1, 0.15)}[topic]:
        run = start()
        run.delays = {topic: delay} if delay else {}
        run.send_goal()
        assert run.arrives(15)
        speeds.append(max(velocity.v for _, velocity in run.sent))
    assert speeds[0] > speeds[1] > speeds[2]


def test_a_starved_monitor_drives_slower_and_still_stops_in_time(start):
    run = start(at=(3.0, 1.5, 0.0), settings=ALONE)
    for _ in range(30):
        run.freeze("monitor")
        run.steer(0.46, 0.0, 0.25)
        run.thaw("monitor")
    assert max(velocity.v for _, velocity in run.sent) < 0.4
    assert run.simulator.gap(0.1) < 0.05


COMPILED_AT_START = """
import gc
from dataclasses import replace
from numba.core.dispatcher import Dispatcher
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.scenario import find_scenario, load_scenario
from lyapnav.sim.simulator import Simulator

def compiled():
    kernels = [kernel for kernel in gc.get_objects() if isinstance(kernel, Dispatcher)]
    return {(k.__module__, k.__name__, s) for k in kernels for s in k.signatures if ".sim." not in k.__module__}

run = Lockstep(Simulator(replace(load_scenario(find_scenario("home")), timeout=10)))
before = compiled()
run.run()
print(*(compiled() - before), sep="\\n", end="")
"""


def test_nothing_compiles_once_goals_are_accepted():
    late = subprocess.run([sys.executable, "-c", COMPILED_AT_START], capture_output=True, text=True, check=True).stdout
    assert late == ""
