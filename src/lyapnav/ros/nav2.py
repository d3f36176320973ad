"""Filling Nav2's messages, whose fields differ between Humble, Jazzy and Kilted, and Nav2's error codes."""

from typing import Any

import nav2_msgs.msg
from geometry_msgs.msg import PoseStamped

from lyapnav.world.messages import Reason, Result

UNKNOWN, NO_VALID_WAYPOINTS, WAYPOINT_FAILED = 200, 602, 3
_PLANNER_CODES = {  # ComputePathToPose's; ComputePathThroughPoses has the same, 100 higher.
    Reason.NOT_LOCALISED: 202,
    Reason.START_OFF_MAP: 203,
    Reason.GOAL_OFF_MAP: 204,
    Reason.START_OCCUPIED: 205,
    Reason.GOAL_OCCUPIED: 206,
    Reason.NO_ROUTE: 208,
}
_OTHER_CODES = {  # Nav2 has none for success, cancelling and pre-emption; 105 is FollowPath's.
    Reason.REACHED: 0,
    Reason.CANCELLED: 0,
    Reason.PREEMPTED: 0,
    Reason.NO_PROGRESS: 105,
}


def error_code(reason: Reason, through_poses: bool = False) -> int:
    return _OTHER_CODES.get(reason, _PLANNER_CODES.get(reason, UNKNOWN) + 100 * through_poses)


def fill(message: Any, **values: Any) -> Any:
    """Set those fields that this distribution's message has."""
    for name, value in values.items():
        if hasattr(message, name):
            setattr(message, name, value)
    return message


def explain(message: Any, result: Result, through_poses: bool = False) -> Any:
    text = "" if result.reason == Reason.REACHED else result.text
    return fill(message, error_code=error_code(result.reason, through_poses), error_msg=text)


def poses_of(goal: Any) -> list[PoseStamped]:
    """From Kilted on, NavigateThroughPoses wraps them in nav_msgs/Goals."""
    return list(getattr(goal.poses, "goals", goal.poses))


def missed_waypoint(index: int, pose: PoseStamped, result: Result) -> Any:
    if hasattr(nav2_msgs.msg, "WaypointStatus"):
        status = nav2_msgs.msg.WaypointStatus(waypoint_status=WAYPOINT_FAILED, waypoint_index=index, waypoint_pose=pose)
        return explain(status, result)
    if hasattr(nav2_msgs.msg, "MissedWaypoint"):
        return explain(nav2_msgs.msg.MissedWaypoint(index=index, goal=pose), result)
    return index
