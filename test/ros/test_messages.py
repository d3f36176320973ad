"""Conversions, the codec, the tf buffer and our interface definitions."""

import json
import math
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from geometry_msgs.msg import Quaternion
from nav_msgs.msg import OccupancyGrid
from rclpy.serialization import deserialize_message, serialize_message
from scipy.spatial.transform import Rotation

from lyapnav.ros import codec, convert, decode, nav2
from lyapnav.ros.bringup import Options
from lyapnav.ros.steady_scan import resampled
from lyapnav.ros.tree import Tree
from lyapnav.world import messages
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.messages import SUBGOAL, Mode, Reason, Scan

JAZZY_HASHES = {
    "tf2_msgs/msg/TFMessage": "e369d0f05a23",
    "nav2_msgs/msg/CostmapFilterInfo": "61ce391bf769",
    "nav2_msgs/action/NavigateToPose": "a56dba8a3234",
    "nav2_msgs/action/NavigateThroughPoses": "4e680a34fd27",
    "nav2_msgs/action/FollowWaypoints": "09e36a19e037",
    "nav2_msgs/action/ComputePathToPose": "b11d50c91479",
}


@pytest.mark.parametrize("name", JAZZY_HASHES)
def test_our_interfaces_have_jazzys_hashes(name):
    description = json.loads((Path(sys.prefix) / "share" / f"{name}.json").read_text())
    hashes = {entry["type_name"]: entry["hash_string"] for entry in description["type_hashes"]}
    assert hashes[name].startswith(f"RIHS01_{JAZZY_HASHES[name]}")


@pytest.mark.parametrize(
    "message",
    [
        7,
        True,
        messages.Goal(2**40, (Pose(1.0, 2.0, 3.0), Pose(0.1, 0.2, math.nan))),
        messages.Command(0.1, 1, 0.2, -math.inf, Mode.ALIGN),
        messages.Status("planner", Reason.NO_ROUTE, 'Un "café".'),
        Options("sweeper", start=Pose(1.0, 2.0, 3.0)),
    ],
)
def test_the_codec_keeps_values_and_types(message):
    assert repr(codec.decode(codec.encode(message), type(message))) == repr(message)


@pytest.mark.parametrize("count", [0, 5])
def test_the_codec_gives_arrays_as_the_kernels_were_compiled_for(count):
    subgoals = np.zeros(2 * count, SUBGOAL)[::2]
    subgoals["x"], subgoals["pinned"] = np.arange(count) / 3, True
    decoded = codec.decode(codec.encode(messages.Route(np.int64(1), 2, subgoals)), messages.Route).subgoals
    assert decoded.tolist() == subgoals.tolist()
    assert decoded.dtype == SUBGOAL
    assert decoded.dtype.isalignedstruct
    assert decoded.flags.writeable


@pytest.mark.parametrize("text", ["", "null", "{}", '{"stamp": "soon", "goal_id": 1}', '{"stamp": 1, "goal_id": NaN}'])
def test_the_codec_refuses_what_is_not_the_message(text):
    with pytest.raises(ValueError, match=r"."):
        codec.decode(text, messages.Lease)


def edge(parent, child, position, rotation):
    message = convert.to_transform(Pose(*position[:2]), 0.0, parent, child)
    message.transform.translation.z = position[2]
    message.transform.rotation = Quaternion(**dict(zip("xyzw", rotation.as_quat().tolist(), strict=True)))
    return message


def test_the_tree_joins_frames_on_different_branches():
    tree, point = Tree(), np.array([1.0, 2.0, 3.0])
    a, b = Rotation.from_euler("xyz", [0.3, -1.0, 2.0]), Rotation.from_euler("xyz", [2.5, 0.2, -0.7])
    tree.add(edge("root", "a", (1.0, 0.0, 0.5), a))
    tree.add(edge("/root", "/b", (0.0, -2.0, 0.1), b))
    expected = a.inv().apply(b.apply(point) + np.array([0.0, -2.0, 0.1]) - [1.0, 0.0, 0.5])
    assert (tree.lookup("a", "b") @ [*point, 1])[:3] == pytest.approx(expected)


def test_the_tree_names_what_it_cannot_join_even_in_a_loop():
    tree = Tree()
    tree.add(convert.to_transform(Pose(), 0.0, "a", "b"))
    tree.add(convert.to_transform(Pose(), 0.0, "b", "a"))
    with pytest.raises(ValueError, match="'a' and 'laser'"):
        tree.lookup("a", "laser")


def mounted(roll, pitch, yaw):
    mount = np.eye(4)
    mount[:3, :3], mount[:3, 3] = Rotation.from_euler("xyz", [roll, pitch, yaw]).as_matrix(), (0.1, -0.05, 0.3)
    return mount


@pytest.mark.parametrize("increment", [0.5, -0.5])
@pytest.mark.parametrize("turn", [(0, 0, 0), (0, 0, math.pi / 2), (math.pi, 0, 0.4), (0, math.pi, -2)])
def test_beams_point_where_the_3d_transform_says(turn, increment):
    ranges, mount = np.array([1.0, 2.0, 3.0]), mounted(*turn)
    message = convert.to_scan(messages.Scan(1.5, ranges, -0.25, increment, 0.1, 9.0, Pose()), "laser")
    scan = decode.from_scan(message, mount)

    def points(first, step):
        angles = first + step * np.arange(3)
        return ranges[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])

    expected = points(-0.25, increment) @ mount[:2, :2].T + mount[:2, 3]
    assert scan.mount.apply(points(scan.angle_min, scan.angle_increment)) == pytest.approx(expected)


def test_a_tilted_lidar_is_refused():
    message = convert.to_scan(messages.Scan(0.0, np.ones(3), 0.0, 0.1, 0.1, 9.0, Pose()), "laser")
    with pytest.raises(ValueError, match="level"):
        decode.from_scan(message, mounted(0, 0.5, 0))


def test_a_grid_survives_the_wire():
    grid = Grid(np.array([[0, 100, -1], [30, 0, 0]], np.int8), 0.05, Pose(-1.0, 2.0, 1.5))
    sent = serialize_message(convert.to_grid(grid, convert.to_header(1.0, "map")))
    heard = decode.from_grid(deserialize_message(sent, OccupancyGrid))
    assert heard.cells.tolist() == grid.cells.tolist()
    assert (heard.resolution, heard.origin) == (0.05, pytest.approx(grid.origin))


def test_an_empty_grid_is_unknown_and_a_short_one_is_refused():
    assert not decode.from_grid(OccupancyGrid()).free.any()
    with pytest.raises(ValueError, match="size"):
        decode.from_grid(OccupancyGrid(data=[0, 0]))


def test_results_and_goals_fit_the_fields_of_each_distribution():
    failure = messages.Result(1, Reason.NO_ROUTE, "No way.")
    humble, jazzy = SimpleNamespace(result=None), SimpleNamespace(error_code=0, error_msg="")
    assert vars(nav2.explain(humble, failure)) == {"result": None}
    assert vars(nav2.explain(jazzy, failure)) == {"error_code": 208, "error_msg": "No way."}
    kilted_goal = SimpleNamespace(poses=SimpleNamespace(goals=["a", "b"]))
    assert nav2.poses_of(kilted_goal) == nav2.poses_of(SimpleNamespace(poses=["a", "b"])) == ["a", "b"]


@pytest.mark.parametrize(("beams", "first", "sense"), [(450, 0.0, 1), (457, 0.0, 1), (460, math.pi, -1)])
def test_a_steady_scan_has_the_first_scans_beams_and_the_latest_ranges(beams, first, sense):
    def scan(beams, first, sense):
        angles = first + sense * np.linspace(0, math.tau, beams)
        return convert.to_scan(Scan(1.0, 2 + np.sin(angles), first, angles[1] - first, 0.0, 9.0, Pose()), "lidar")

    model = scan(455, 0.0, 1)
    steady = resampled(scan(beams, first, sense), model)
    assert (steady.angle_min, steady.angle_increment) == (model.angle_min, model.angle_increment)
    assert list(steady.ranges) == pytest.approx(list(model.ranges), abs=0.008)
