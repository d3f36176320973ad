"""Nav2's interface, as a client sees it. The tests share one robot, and each drives on from where it stands."""

import dataclasses
import itertools
import math
import os

import numpy as np
import pytest
import yaml
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Twist
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import ComputePathToPose, FollowWaypoints, NavigateThroughPoses, Spin
from nav2_msgs.srv import ClearEntireCostmap, LoadMap
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.qos import DurabilityPolicy, QoSCompatibility, QoSProfile, ReliabilityPolicy, qos_check_compatible
from sensor_msgs.msg import LaserScan
from std_msgs.msg import String
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from lyapnav.ros import convert, decode, qos
from lyapnav.world.geometry import Pose, path_distance, wrap
from lyapnav.world.grid import Grid
from lyapnav.world.mapfile import load_map
from lyapnav.world.paths import share

SUCCEEDED, CANCELED, ABORTED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_CANCELED, GoalStatus.STATUS_ABORTED


@pytest.fixture(scope="module")
def site(site_of, room):
    with site_of("--map", room.with_name("map.yaml"), "--no-slam") as site:
        yield site


def across(site):
    """The x of the room's far end."""
    return 4.2 if site.pose.x < 2.5 else 0.8


def nearby(site, distance=0.6):
    return site.pose.x + math.copysign(distance, 2.5 - site.pose.x)


def test_an_idle_stack_leaves_cmd_vel_to_the_monitor_and_silent(site):
    site.run_for(1.0)
    commands = site.record(Twist, "cmd_vel")
    site.run_for(1.0)
    assert not commands
    assert {info.node_name for info in site.node.get_publishers_info_by_topic("/cmd_vel")} == {"monitor", "supervisor"}
    assert site.bus.neighbours() >= {"planner", "refinement", "controller", "monitor"}


def test_navigate_to_pose_arrives_with_its_yaw_and_gives_feedback(site):
    goal, feedback = Pose(nearby(site, 1.0), 1.3, 2.0), []
    assert site.outcome(site.go(site.at(*goal), feedback)).status == SUCCEEDED
    assert site.pose.distance(goal) < 0.1
    assert abs(wrap(site.pose.yaw - goal.yaw)) < 0.1
    assert feedback[0].distance_remaining > 0.5 > feedback[-1].distance_remaining
    assert decode.seconds(feedback[-1].navigation_time) > 1
    assert decode.from_pose(feedback[-1].current_pose.pose).distance(goal) < 0.1


def test_navigate_through_poses_passes_each(site):
    via, goal, feedback = Pose(site.pose.x, 0.5), Pose(nearby(site), 1.0), []
    poses = [site.at(*via[:2]), site.at(*goal[:2])]
    result = site.send(NavigateThroughPoses, "navigate_through_poses", feedback, poses=poses).get_result_async()
    track = []
    site.until(lambda: track.append(site.pose[:2]) or result.done())
    assert result.result().status == SUCCEEDED
    assert path_distance(via.x, via.y, np.array(track)) < 0.25
    assert site.pose.distance(goal) < 0.1
    assert (feedback[0].number_of_poses_remaining, feedback[-1].number_of_poses_remaining) == (2, 1)


def test_follow_waypoints_lists_the_missed_and_loops(site):
    here, feedback = site.pose, []
    poses = [site.at(nearby(site, 0.4), here.y), site.at(2.5, 2.5), site.at(here.x, here.y)]
    handle = site.send(FollowWaypoints, "follow_waypoints", feedback, poses=poses, number_of_loops=1, goal_index=2)
    outcome = site.outcome(handle, within=60)
    assert outcome.status == SUCCEEDED
    assert [(missed.index, missed.error_code) for missed in outcome.result.missed_waypoints] == [(1, 206)]
    assert list(dict.fromkeys(message.current_waypoint for message in reversed(feedback))) == [2, 0]
    assert site.pose.distance(here) < 0.1


def test_compute_path_goes_round_the_block_and_moves_nothing(site):
    before, ends = site.pose, {"start": site.at(1.0, 2.5), "goal": site.at(3.5, 2.5, 1.0)}
    outcome = site.outcome(site.send(ComputePathToPose, "compute_path_to_pose", use_start=True, **ends))
    path = [decode.from_pose(pose.pose) for pose in outcome.result.path.poses]
    assert outcome.status == SUCCEEDED
    assert path[0][:2] == pytest.approx((1.0, 2.5))
    assert path[-1] == pytest.approx((3.5, 2.5, 1.0))
    assert all(pose.y < 2.1 - 0.17 for pose in path if 2.0 < pose.x < 3.0)
    assert site.pose.distance(before) < 0.01


@pytest.mark.parametrize(
    ("x", "y", "frame", "code"),
    [
        (2.5, 2.5, "map", 206),
        (4.5, 2.5, "map", 208),
        (9, 1, "map", 204),
        (math.nan, 1, "map", 200),
        (1, 1, "moon", 202),
    ],
)
def test_bad_goals_fail_with_nav2s_codes_and_no_motion(site, x, y, frame, code):
    before, pose = site.pose, site.at(x, y, frame=frame)
    outcomes = [
        site.outcome(site.go(pose)),
        site.outcome(site.send(ComputePathToPose, "compute_path_to_pose", goal=pose)),
        site.outcome(site.send(NavigateThroughPoses, "navigate_through_poses", poses=[pose])),
    ]
    assert [outcome.result.error_code for outcome in outcomes] == [code, code, code + 100]
    assert all(outcome.status == ABORTED and outcome.result.error_msg for outcome in outcomes)
    assert site.pose.distance(before) < 0.01


def test_empty_goals_are_aborted(site):
    for kind, name in ((FollowWaypoints, "follow_waypoints"), (NavigateThroughPoses, "navigate_through_poses")):
        assert site.outcome(site.send(kind, name)).status == ABORTED


def test_cancel_stops_the_robot(site):
    handle = site.go(site.at(across(site), 1.0))
    site.until(lambda: site.speed > 0.3)
    handle.cancel_goal_async()
    assert site.outcome(handle).status == CANCELED
    site.until(lambda: site.speed == 0, within=1.5)


def test_a_goal_cancelled_at_once_ends_and_leaves_the_robot_still(site):
    handle = site.go(site.at(across(site), 1.0))
    handle.cancel_goal_async()
    assert site.outcome(handle).status == CANCELED
    site.run_for(1.0)
    assert site.speed == 0


def test_a_goal_pose_in_the_robots_frame_preempts_waypoints(site):
    clicks = site.node.create_publisher(PoseStamped, "goal_pose", 1)
    far = site.at(across(site), 1.0)
    handle = site.send(FollowWaypoints, "follow_waypoints", poses=[far, far])
    site.until(lambda: site.speed > 0.3 and clicks.get_subscription_count())
    behind, results = site.pose.compose(Pose(-0.1, 0.0)), site.record(String, "lyapnav/result")
    clicks.publish(site.at(-0.1, 0.0, frame="base_link"))
    assert site.outcome(handle).status == ABORTED
    site.until(lambda: any("at its goal" in result.data for result in results))
    assert site.pose.distance(behind) < 0.2


def test_a_trip_waits_while_an_outside_localiser_is_silent(site):
    handle = site.go(site.at(across(site), 1.0))
    site.until(lambda: site.speed > 0.3)
    site.plant.filters["correction"] = lambda _: None
    site.run_for(1.5)
    assert site.stops_by(site.plant.sent["correction"] + 2.2)
    site.hears("planner", "map -> odom has stopped")
    site.plant.filters.clear()
    assert site.outcome(handle).status == SUCCEEDED


def test_what_the_commander_waits_for_answers(site):
    assert site.call(GetState, "amcl/get_state").current_state.label == "active"
    assert site.call(GetState, "bt_navigator/get_state").current_state.label == "active"
    assert site.call(Trigger, "lifecycle_manager_navigation/is_active").success
    poses = site.record(PoseWithCovarianceStamped, "amcl_pose", qos.latched())
    site.until(lambda: poses and decode.from_pose(poses[-1].pose.pose).distance(site.pose) < 0.05)


def test_clearing_a_costmap_makes_the_stack_forget(site):
    heard = site.record(String, "lyapnav/forget")
    site.until(lambda: site.call(ClearEntireCostmap, "local_costmap/clear_entirely_local_costmap") and heard)
    assert heard[0].data == "true"


def test_calls_that_we_do_not_offer_fail_promptly(site):
    assert not site.send(Spin, "spin", target_yaw=1.0).accepted
    assert site.call(LoadMap, "map_server/load_map").result == 255


def test_a_garbled_message_is_reported_and_harms_nothing(site):
    diagnostics = site.record(DiagnosticArray, "diagnostics")
    publisher = site.node.create_publisher(String, "lyapnav/verdict", 1)

    def reported():
        publisher.publish(String(data="{"))
        return any("Ignoring lyapnav/verdict" in entry.message for array in diagnostics for entry in array.status)

    site.until(reported)
    assert site.outcome(site.go(site.at(*site.pose[:2]))).status == SUCCEEDED


def test_every_rviz_display_hears_its_topic(site):
    """But for robot_description, which is robot_state_publisher's."""
    kinds = {"Map": OccupancyGrid, "LaserScan": LaserScan, "Path": Path, "MarkerArray": MarkerArray}
    config = yaml.safe_load((share() / "config" / "lyapnav.rviz").read_text())["Visualization Manager"]
    heard = {}
    for display in (display for display in config["Displays"] if "Topic" in display):
        topic = display["Topic"]
        profile = QoSProfile(
            depth=topic["Depth"],
            reliability=ReliabilityPolicy[topic["Reliability Policy"].upper().replace(" ", "_")],
            durability=DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")],
        )
        kind = kinds[display["Class"].split("/")[1]]
        heard[topic["Value"]] = site.record(kind, topic["Value"], profile)
        for publisher in site.node.get_publishers_info_by_topic(f"/{topic['Value']}"):
            assert publisher.topic_type.endswith(f"/msg/{kind.__name__}")
            assert qos_check_compatible(publisher.qos_profile, profile)[0] != QoSCompatibility.ERROR
    del heard["sweep/swept"]  # Silent until there is a sweep.
    handle = site.go(site.at(across(site), 1.0))
    site.until(lambda: all(heard.values()) and heard["refined_plan"][-1].poses and site.speed > 0.3)
    site.until(lambda: all(marker.action == Marker.ADD for marker in heard["markers"][-1].markers))
    markers = {marker.ns: marker for marker in heard["markers"][-1].markers}
    handle.cancel_goal_async()
    site.outcome(handle)
    site.until(lambda: site.speed == 0)
    assert set(heard) == {"map", "scan", "plan", "refined_plan", "markers"}
    assert set(markers) == {"roas", "subgoal", "shield", "reason"}
    assert markers["roas"].points
    assert markers["reason"].text.startswith("Shield: ")
    for tool in config["Tools"]:
        assert "Topic" not in tool or tool["Topic"]["Value"] in ("goal_pose", "initialpose")


@pytest.mark.parametrize("topic", ["map", "keepout_filter_mask"])
def test_a_grid_that_is_not_latched_is_named_with_its_cure(site, topic):
    said = site.record(DiagnosticArray, "diagnostics")
    publisher = site.node.create_publisher(OccupancyGrid, topic, 1)
    site.until(lambda: said and any(f"/{topic} is not heard" in entry.message for entry in said[-1].status), within=8)
    site.node.destroy_publisher(publisher)


def test_scan_steady_keeps_its_size_when_the_lidars_varies(site):
    sizes = itertools.cycle([360, 355, 358])
    site.plant.filters["scan"] = lambda scan: dataclasses.replace(scan, ranges=scan.ranges[: next(sizes)])
    scans = site.record(LaserScan, "scan_steady")
    site.until(lambda: len(scans) >= 6)
    site.plant.filters.clear()
    assert len({len(scan.ranges) for scan in scans}) == 1


def test_updates_of_a_huge_map_on_one_shared_core_never_stop_the_robot(site, room):
    cells = np.pad(load_map(room.with_name("map.yaml")).cells, ((0, 1940), (0, 1900)), constant_values=-1)
    maps, cores = site.publisher(OccupancyGrid, "map", qos.latched()), os.sched_getaffinity(0)
    for pid in site.children().values():
        os.sched_setaffinity(pid, {max(cores)})
    handle, before = site.cruise(), len(site.plant.commands)
    for update in range(3):
        cells[1000 + update] = 100
        maps.publish(convert.to_grid(Grid(cells, 0.05, Pose()), convert.to_header(0.0, "map")))
        site.run_for(0.5)
    assert (0, 0) not in site.plant.commands[before:]
    assert site.outcome(handle).status == GoalStatus.STATUS_SUCCEEDED
