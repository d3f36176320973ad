"""Faults of processes, sensors, clocks and localisation, one after another, against one running stack."""

import dataclasses
import math
import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseWithCovarianceStamped
from std_msgs.msg import Bool

from lyapnav.ros import convert, qos
from lyapnav.ros.rig import spin_until
from lyapnav.sim.scenario import load_scenario
from lyapnav.world.drive import CommandLog
from lyapnav.world.geometry import Pose

DEADLINE = 0.35  # s from the last message to a zero command


@pytest.fixture(scope="module")
def running(site_of, room):
    scenario = dataclasses.replace(load_scenario(room), localisation="slam")
    with site_of("--map", room.with_name("map.yaml"), "--start", 1, 1, 0, scenario=scenario) as site:
        yield site


@pytest.fixture
def site(running):
    """Each test begins by driving, which shows that the stack has recovered from the last."""
    yield running
    running.plant.filters.clear()
    assert all(abs(v) <= 0.46 and abs(w) <= 1.9 for v, w in running.plant.commands)


@contextmanager
def frozen(site, process):
    pid = site.children()[process]
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def drives_on(site):
    return site.until(lambda: site.plant.last[0] > 0.1, within=10)


def stays_still(site, seconds):
    before = len(site.plant.commands)
    site.run_for(seconds)
    return set(site.plant.commands[before:]) <= {(0, 0)}


@pytest.mark.parametrize(
    ("process", "teller", "words"),
    [
        ("monitor", "supervisor", "monitor has fallen silent"),
        ("navigation", "monitor", "has fallen silent"),
        ("supervisor", "monitor", "supervisor has fallen silent"),
        ("slam", "planner", "map -> odom has stopped"),
    ],
)
def test_a_frozen_process_stops_the_robot_until_it_thaws(site, process, teller, words):
    site.cruise()
    with frozen(site, process):
        assert site.stops_by((site.plant.sent["scan"] if process == "slam" else site.truth.time) + DEADLINE)
        site.hears(teller, words)
    assert drives_on(site)


def test_the_supervisor_loads_no_kernels(site):
    assert "llvmlite" not in Path(f"/proc/{site.children()['supervisor']}/maps").read_text()


@pytest.mark.parametrize(
    ("topic", "fault", "words"),
    [
        ("scan", lambda _: None, "nothing arrives"),
        ("odom", lambda _: None, "nothing arrives"),
        ("scan", lambda scan: dataclasses.replace(scan, ranges=scan.ranges * math.nan), "all invalid"),
        ("scan", lambda scan: dataclasses.replace(scan, stamp=scan.stamp + 2), "synchronise the clocks"),
        ("odom", lambda odometry: dataclasses.replace(odometry, stamp=odometry.stamp + 1e7), "use_sim_time"),
    ],
    ids=["no scan", "no odom", "NaN scan", "scan 2 s ahead", "odom months ahead"],
)
def test_a_bad_input_stops_the_robot_and_is_named(site, topic, fault, words):
    site.cruise()
    site.plant.filters[topic] = fault
    assert site.stops_by(site.plant.sent[topic] + DEADLINE)
    site.hears("monitor", f"`{topic}` is stale")
    site.hears("monitor", words)
    site.plant.filters.clear()
    assert drives_on(site)


def test_a_small_clock_offset_and_a_paused_clock_stop_nothing(site):
    site.cruise()
    before = len(site.plant.commands)
    site.plant.skew("scan", -0.1)
    site.run_for(0.4)
    spin_until(site.node, time.monotonic() + 1.0)
    site.run_for(0.4)
    assert (0, 0) not in site.plant.commands[before:]


def test_a_goal_cancelled_while_its_nodes_are_frozen_is_not_driven_on(site):
    handle = site.cruise()
    with frozen(site, "navigation"):
        site.run_for(1.5)
        handle.cancel_goal_async()
        site.run_for(0.1)
        where = site.pose
    assert site.outcome(handle).status == GoalStatus.STATUS_CANCELED
    site.run_for(0.2)
    assert stays_still(site, 0.6)
    assert site.pose.distance(where) < 0.02


@pytest.mark.parametrize(("topic", "words"), [("emergency_stop", "emergency stop"), ("pause", "paused")])
def test_a_switch_holds_the_robot_until_it_is_released(site, topic, words):
    switch = site.publisher(Bool, topic)
    site.until(lambda: switch.get_subscription_count() == site.node.count_subscribers(topic))
    site.cruise()
    switch.publish(Bool(data=True))
    assert site.stops_by(site.truth.time + (0.0 if topic == "emergency_stop" else 0.2))
    site.hears("monitor", words)
    assert stays_still(site, 0.4)
    switch.publish(Bool(data=False))
    assert drives_on(site)


@pytest.mark.parametrize("jump", [3600.0, -3000.0], ids=["an hour ahead", "reset"])
def test_a_jump_of_the_clock_needs_no_restart(site, jump):
    handle, simulator = site.cruise(), site.plant.simulator
    simulator.time = max(simulator.time + jump, 1.0)
    simulator._next_scan, simulator._commands = 0.0, CommandLog()
    site.truth = site.plant.step()
    if jump < 0:
        assert "clock jumped back" in site.outcome(handle).result.error_msg
        site.run_for(0.2)
        assert stays_still(site, 0.4)
    site.run_for(0.2)
    assert site.cruise().accepted


def test_a_robot_whose_scans_do_not_match_the_map_stops_and_refuses_goals(site):
    clicks = site.publisher(PoseWithCovarianceStamped, "initialpose", qos.RELIABLE)

    def click(pose):
        message = PoseWithCovarianceStamped(header=convert.to_header(0.0, "map"))
        message.pose.pose = convert.to_pose(pose)
        clicks.publish(message)

    site.cruise()
    site.run_for(0.5)  # The robot may still have been driving for the last goal, before this one had its route.
    click(Pose(12.0, 9.0, 0.7))  # Too far for it to find any place that fits.
    site.hears("planner", "do not match the map")
    refusal = site.outcome(site.go(site.at(1.0, 1.0))).result
    assert (refusal.error_code, site.speed) == (202, 0)
    assert "do not match the map" in refusal.error_msg
    click(site.pose)
    assert site.cruise().accepted
