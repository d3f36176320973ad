"""What Nav2's clients expect of Nav2's other nodes. They wait for ever for a missing server, so each gets an answer."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import nav2_msgs.action
import nav2_msgs.srv
from geometry_msgs.msg import PoseWithCovarianceStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.action import ActionServer, GoalResponse
from rclpy.node import Node
from std_srvs.srv import Trigger

from lyapnav.ros import convert, decode, nav2, qos
from lyapnav.ros.bus import Bus
from lyapnav.ros.navigator import Navigator

UNDEFINED_FAILURE = 255  # of LoadMap

# By the Nav2 node that serves them: (name, type).
REFUSED_ACTIONS = {
    "behavior_server": (
        ("spin", "Spin"),
        ("backup", "BackUp"),
        ("drive_on_heading", "DriveOnHeading"),
        ("assisted_teleop", "AssistedTeleop"),
    ),
    "controller_server": (("follow_path", "FollowPath"),),
    "planner_server": (("compute_path_through_poses", "ComputePathThroughPoses"),),
    "smoother_server": (("smooth_path", "SmoothPath"),),
    "waypoint_follower": (("follow_gps_waypoints", "FollowGPSWaypoints"),),
    "docking_server": (("dock_robot", "DockRobot"), ("undock_robot", "UndockRobot")),
    "route_server": (("compute_route", "ComputeRoute"), ("compute_and_track_route", "ComputeAndTrackRoute")),
}
REFUSED_SERVICES = {
    "map_server": (("map_server/load_map", "LoadMap"),),
    "planner_server": (("global_costmap/get_costmap", "GetCostmap"),),
    "controller_server": (
        ("local_costmap/get_costmap", "GetCostmap"),
        ("local_costmap/clear_costmap_except_region", "ClearCostmapExceptRegion"),
        ("local_costmap/clear_costmap_around_robot", "ClearCostmapAroundRobot"),
        ("local_costmap/clear_costmap_around_pose", "ClearCostmapAroundPose"),
    ),
}


class StandIns:
    """Each stands in only while the real node is absent."""

    def __init__(self, bus: Bus, node: Node, navigator: Navigator) -> None:
        self._bus, self._node, self._navigator = bus, node, navigator
        self._undo: dict[str, contextlib.ExitStack] = {}  # by the node stood in for
        self._forget = bus.writer(node, "forget")
        self._pose: Any = None
        node.create_service(GetState, "bt_navigator/get_state", self._state)
        node.create_service(Trigger, "lifecycle_manager_navigation/is_active", self._is_active)
        for costmap in ("global_costmap", "local_costmap"):
            node.create_service(nav2_msgs.srv.ClearEntireCostmap, f"{costmap}/clear_entirely_{costmap}", self._clear)
        bus.chores.append(self._review)

    def _review(self) -> None:
        if not self._navigator.active:  # By then the graph is known.
            return
        neighbours = self._bus.neighbours()
        for name in {"amcl", *REFUSED_ACTIONS, *REFUSED_SERVICES}:
            present = name in neighbours
            if present and name in self._undo:
                self._undo.pop(name).close()
            elif not present and name not in self._undo:
                self._undo[name] = self._stand_in(name)
        if "amcl" in self._undo and self._pose.get_subscription_count():
            self._publish_pose()

    def _stand_in(self, absent: str) -> contextlib.ExitStack:
        undo = contextlib.ExitStack()
        for name, kind in REFUSED_ACTIONS.get(absent, ()):
            if action := getattr(nav2_msgs.action, kind, None):
                server = ActionServer(
                    self._node, action, name, lambda _: None, goal_callback=partial(self._reject, name)
                )
                undo.callback(server.destroy)
        for name, kind in REFUSED_SERVICES.get(absent, ()):
            if service := getattr(nav2_msgs.srv, kind, None):
                self._serve(undo, service, name, partial(self._fail, name))
        if absent == "amcl":
            self._serve(undo, GetState, "amcl/get_state", self._state)
            self._pose = self._node.create_publisher(PoseWithCovarianceStamped, "amcl_pose", qos.latched())
            undo.callback(self._node.destroy_publisher, self._pose)
        return undo

    def _serve(self, undo: contextlib.ExitStack, kind: type, name: str, answer: Callable[[Any, Any], Any]) -> None:
        undo.callback(self._node.destroy_service, self._node.create_service(kind, name, answer))

    def _publish_pose(self) -> None:
        frames = self._bus.frames
        with contextlib.suppress(ValueError):  # Not localised yet.
            message = PoseWithCovarianceStamped(header=convert.to_header(self._bus.now(), frames.map))
            message.pose.pose = convert.to_pose(decode.flatten(frames.tree.lookup(frames.map, frames.base)))
            self._pose.publish(message)

    def _state(self, _: Any, response: Any) -> Any:
        active, inactive = (State.PRIMARY_STATE_ACTIVE, "active"), (State.PRIMARY_STATE_INACTIVE, "inactive")
        response.current_state.id, response.current_state.label = active if self._navigator.active else inactive
        return response

    def _is_active(self, _: Any, response: Any) -> Any:
        return nav2.fill(response, success=self._navigator.active)

    def _clear(self, _: Any, response: Any) -> Any:
        self._forget(True)
        return response

    def _reject(self, name: str, _: Any) -> GoalResponse:
        self._warn(name)
        return GoalResponse.REJECT

    def _fail(self, name: str, _: Any, response: Any) -> Any:
        self._warn(name)
        return nav2.fill(response, result=UNDEFINED_FAILURE)

    def _warn(self, name: str) -> None:
        self._node.get_logger().warning(f"lyapnav does not offer {name}; docs/interfaces.md lists what it does.")
