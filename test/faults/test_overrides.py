"""The emergency stop, pausing, teleoperation and the monitor by itself."""

import math
from dataclasses import replace

import numpy as np
import pytest

from lyapnav.sim.faulty import Quirks
from lyapnav.sim.scenario import Obstacle
from lyapnav.world.messages import Reason, Velocity
from lyapnav.world.robot import load_robot, presets

ALONE = {"monitor_only": True}


@pytest.mark.parametrize(("topic", "reason"), [("estop", Reason.EMERGENCY_STOP), ("pause", Reason.PAUSED)])
def test_a_long_hold_keeps_the_goal_and_its_route(start, topic, reason):
    run = start().cruise()
    run.publish({topic: True})
    assert run.stops_within(0.1)
    assert run.stays_still(35)
    assert run.status().reason == reason
    assert run.status("planner").reason != Reason.DRIVING
    run.publish({topic: False})
    assert run.arrives(10)
    assert len(run.routes) == 1


def test_the_emergency_stop_acts_at_once_and_beats_teleoperation(start):
    run = start().cruise()
    run.publish({"estop": True})
    assert run.is_stopped
    count = len(run.sent)
    run.steer(0.3, 0.0, 2)
    assert {velocity for _, velocity in run.sent[count:]} == {Velocity(0.0, 0.0)}
    assert run.now - run.sent[-1][0] < 0.11


def test_teleoperation_overrides_a_goal_which_then_carries_on(start):
    run = start().cruise()
    run.steer(0.0, 1.0, 1.5)
    run.steer(0.1, 0.0, 8)
    assert run.simulator.pose.y > 2.1
    assert run.status().reason == Reason.TELEOP
    assert run.stops_within(0.3)
    assert run.arrives(15)


def test_teleoperation_needs_no_goal_map_or_localisation(start):
    run = start(map=None)
    run.filters["correction"] = lambda _: None
    run.steer(0.3, 0.0, 3)
    assert run.simulator.pose.x > 1.7


def test_a_robot_that_is_not_localised_refuses_a_goal_and_says_why(start):
    run = start()
    run.filters["correction"] = lambda _: None
    run.send_goal()
    assert run.stays_still(1)
    assert run.status().reason == Reason.NOT_LOCALISED
    assert run.outcome(5).reason == Reason.NOT_LOCALISED


def test_an_idle_stack_leaves_cmd_vel_silent(start):
    run = start(to=(1.5, 1.5))
    run.wait(1)
    assert not run.sent
    run.send_goal()
    assert run.arrives()
    run.wait(1)
    count = len(run.sent)
    run.wait(2)
    assert len(run.sent) == count
    assert run.status().reason == Reason.IDLE


def test_a_lower_top_speed_needs_no_other_weights(start):
    run = start(settings={"max_speed": 0.2})
    run.send_goal()
    assert run.arrives()
    assert max(velocity.v for _, velocity in run.sent) == pytest.approx(0.2)


def test_the_monitor_alone_guards_a_robot_that_has_no_weights(start, sweeper):
    untrained = replace(sweeper, drive=sweeper.drive._replace(max_speed=0.8))
    run = start(untrained, settings=ALONE)
    run.steer(5.0, 0.0, 8)
    assert list(run.components) == ["monitor"]
    assert run.simulator.gap(0.1) < 0.04
    assert run.status().reason == Reason.GUARD


@pytest.mark.parametrize("velocity", [(math.nan, 0.0), (0.1, math.inf), (math.inf, -math.inf)])
def test_a_velocity_that_is_not_a_number_stops_the_robot(start, velocity):
    run = start(settings=ALONE)
    run.steer(0.3, 0.0, 1)
    run.steer(*velocity, 0.05)
    assert run.is_stopped
    assert "not a number" in run.status().text


@pytest.mark.parametrize("name", presets())
@pytest.mark.parametrize("slip", [0.05, -0.05])
def test_a_reckless_driver_touches_nothing(start, room, name, slip):
    robot, rng = load_robot(name), np.random.default_rng(1)
    drive = robot.drive if slip > 0 else robot.drive._replace(delay=0.0, braking=3 * robot.drive.braking)
    world, legs = room((1.5, 1.2, 2.0, 1.6), size=(2.0, 1.6)), (Obstacle(1.4, 0.5, 0.01), Obstacle(0.3, 1.3, 0.02))
    run = start(robot, world, (0.7, 0.7, 0.0), settings=ALONE, obstacles=legs, quirks=Quirks(drive, (slip, slip)))
    for _ in range(20):
        run.steer(rng.choice([-9, 0, 9, 9]), rng.choice([-9, -0.5, 0, 0.5, 9]), rng.uniform(0.3, 3))
    assert np.hypot(*np.diff(run.path, axis=0).T).sum() > 1.0
    assert any(status.reason == Reason.GUARD for _, status in run.recording.heard["status"])
