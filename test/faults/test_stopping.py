"""Dead nodes, dead sensors and finished goals must all stop the robot, and say so."""

import math
from dataclasses import replace

import numpy as np
import pytest

from lyapnav.world.geometry import Pose
from lyapnav.world.messages import Reason


@pytest.mark.parametrize(
    ("node", "reason"),
    [("planner", Reason.LEASE_EXPIRED), ("refinement", Reason.STALE_CHAIN), ("controller", Reason.STALE_COMMAND)],
)
def test_a_frozen_node_stops_the_robot_until_it_thaws(start, node, reason):
    run = start().cruise()
    run.freeze(node)
    assert run.stops_within(0.3)  # Its last message is at least one step old.
    assert run.stays_still(7)
    assert run.status().reason == reason
    run.thaw(node)
    assert run.arrives(10)
    assert abs(run.path[:, 1] - 1.5).max() < 0.05


def test_a_goal_cancelled_while_the_controller_is_frozen_stays_cancelled(start):
    run = start().cruise()
    run.freeze("controller")
    run.wait(1.5)
    run.publish({"cancel": 1})
    run.thaw("controller")
    assert run.stays_still(2)
    run.send_goal(2)
    assert run.arrives()
    assert [(result.goal_id, result.reason) for result in run.results] == [(1, Reason.CANCELLED), (2, Reason.REACHED)]


@pytest.mark.parametrize("after", [0.0, 0.05, 0.1, 0.15, 0.2])
def test_a_goal_cancelled_at_once_gets_one_result_and_no_more_motion(start, after):
    run = start()
    run.wait(0.5)
    run.send_goal()
    run.wait(after)
    run.publish({"cancel": 1})
    run.step()
    assert run.is_stopped and run.stays_still(1)
    assert [result.reason for result in run.results] == [Reason.CANCELLED]


def test_an_old_goals_route_that_comes_late_is_not_driven(start):
    run = start(to=(1.0, 0.5))
    run.send_goal(1, Pose(4.0, 1.5, math.nan))
    run.wait(0.1)
    run.send_goal(2)
    run.wait(0.3)
    run.publish({"route": run.routes[0]})
    assert run.arrives(10)
    assert run.path[:, 0].max() < 1.3
    assert [result.reason for result in run.results] == [Reason.PREEMPTED, Reason.REACHED]


def test_an_overtaken_lease_does_not_revive_a_cancelled_goal(start):
    run, leases = start().cruise(), []
    run.filters["lease"] = lambda lease: leases.append(lease) or lease
    run.wait(0.1)
    run.publish({"cancel": 1})
    run.publish({"lease": leases[0]})
    run.step()
    assert run.is_stopped


def filled(value):
    return lambda scan, _: replace(scan, ranges=np.full(len(scan.ranges), value))


DEATHS = {
    "silent lidar": ("scan", lambda *_: None),
    "old scan": ("scan", lambda _, last: last),
    "frozen ranges": ("scan", lambda scan, last: replace(last, stamp=scan.stamp)),
    "all NaN": ("scan", filled(math.nan)),
    "all zero": ("scan", filled(0.0)),
    "all infinite": ("scan", filled(math.inf)),
    "empty scan": ("scan", lambda scan, _: replace(scan, ranges=np.empty(0))),
    "no increment": ("scan", lambda scan, _: replace(scan, angle_increment=0.0)),
    "no mount": ("scan", lambda scan, _: replace(scan, mount=Pose(math.nan))),
    "silent odometry": ("odom", lambda *_: None),
    "old odometry": ("odom", lambda _, last: last),
    "NaN odometry": ("odom", lambda odometry, _: replace(odometry, v=math.nan)),
    "absurd speed": ("odom", lambda odometry, _: replace(odometry, v=1e6)),
}


def kill(run, topic, death):
    """Returns when the last good message has just been sent."""
    heard = []
    run.filters[topic] = lambda message: heard.append(message) or message
    run.wait(1, lambda: heard)
    run.filters[topic] = lambda message: death(message, heard[-1])


@pytest.mark.parametrize("name", DEATHS)
def test_a_dead_sensor_stops_the_robot_is_named_and_may_recover(start, name):
    run, (topic, death) = start(to=(2.5, 1.5)).cruise(), DEATHS[name]
    kill(run, topic, death)
    assert run.stops_within(0.3)
    assert run.stays_still(1.5)
    assert f"`{topic}`" in run.status().text
    run.filters.clear()
    assert run.arrives(10)


@pytest.mark.parametrize("velocity", [(0.05, 0.0), (0.0, 0.5)])
def test_frozen_ranges_are_noticed_at_a_crawl_and_in_a_turn(start, velocity):
    run = start()
    kill(run, *DEATHS["frozen ranges"])
    run.steer(*velocity, 1.5)
    assert run.is_stopped and "frozen" in run.status().text


def test_a_slow_lidar_has_three_of_its_own_periods(start, sweeper):
    run = start(replace(sweeper, lidar=replace(sweeper.lidar, rate=5))).cruise()
    kill(run, "scan", lambda *_: None)
    assert not run.wait(0.4, lambda: run.is_stopped)
    assert run.stops_within(0.2)


@pytest.mark.parametrize("topic", ["scan", "odom"])
def test_a_long_outage_neither_fails_the_goal_nor_plants_obstacles(start, topic):
    run, felt = start().cruise(), []
    run.filters = {topic: lambda _: None, "felt": lambda obstacles: felt.extend(obstacles.sightings) or obstacles}
    run.wait(40)
    del run.filters[topic]
    assert run.arrives(10)
    assert not felt


def test_one_dropped_scan_causes_no_stop(start):
    run = start().cruise()
    run.filters["scan"] = lambda _: None
    run.wait(0.1)
    run.filters.clear()
    assert not run.wait(1, lambda: run.sent[-1][1].v < 0.4)


@pytest.mark.parametrize("v", [math.nan, 1e9])
def test_a_mad_controller_is_never_obeyed(start, v):
    run = start().cruise()
    run.filters["command"] = lambda command: replace(command, v=v, w=0.0)
    run.wait(12)
    assert abs(run.simulator.state[3]) < 0.05
    assert run.status().reason == (Reason.STALE_COMMAND if math.isnan(v) else Reason.GUARD)
