"""From our messages to ROS's. `decode` goes the other way."""

import array
import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, PoseStamped, Quaternion, TransformStamped, Twist, Vector3
from geometry_msgs.msg import Pose as PoseMessage
from nav_msgs.msg import OccupancyGrid, Path
from nav_msgs.msg import Odometry as OdometryMessage
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.messages import Odometry, Scan, Velocity


def to_time(time: float, kind: type = Time) -> Any:
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return kind(sec=sec, nanosec=nanosec)


def to_duration(time: float) -> Duration:
    return to_time(max(time, 0.0), Duration)


def to_header(time: float, frame: str) -> Header:
    return Header(stamp=to_time(time), frame_id=frame)


def to_quaternion(yaw: float) -> Quaternion:
    """NaN, for any heading, becomes the zero quaternion."""
    return Quaternion(w=0.0) if math.isnan(yaw) else Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))


def to_pose(pose: Pose) -> PoseMessage:
    return PoseMessage(position=Point(x=float(pose.x), y=float(pose.y)), orientation=to_quaternion(pose.yaw))


def to_pose_stamped(pose: Pose, header: Header) -> PoseStamped:
    return PoseStamped(header=header, pose=to_pose(pose))


def to_transform(pose: Pose, time: float, parent: str, child: str) -> TransformStamped:
    message = TransformStamped(header=to_header(time, parent), child_frame_id=child)
    message.transform.translation = Vector3(x=float(pose.x), y=float(pose.y))
    message.transform.rotation = to_quaternion(pose.yaw)
    return message


def to_path(points: np.ndarray, header: Header) -> Path:
    """(N, 2) points, each heading as the path arrives at it."""
    steps = np.diff(points, axis=0) if len(points) > 1 else np.zeros((1, 2))
    yaws = np.arctan2(steps[:, 1], steps[:, 0]).tolist()
    poses = (Pose(x, y, yaws[max(i - 1, 0)]) for i, (x, y) in enumerate(points.tolist()))
    return Path(header=header, poses=[to_pose_stamped(pose, header) for pose in poses])


def to_twist(velocity: Velocity) -> Twist:
    return Twist(linear=Vector3(x=float(velocity.v)), angular=Vector3(z=float(velocity.w)))


def to_odometry(odometry: Odometry, frame: str = "odom", child: str = "base_link") -> OdometryMessage:
    message = OdometryMessage(header=to_header(odometry.stamp, frame), child_frame_id=child)
    message.pose.pose = to_pose(odometry.pose)
    message.twist.twist = to_twist(Velocity(odometry.v, odometry.w))
    return message


def to_scan(scan: Scan, frame: str) -> LaserScan:
    return LaserScan(
        header=to_header(scan.stamp, frame),
        angle_min=float(scan.angle_min),
        angle_max=float(scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1)),
        angle_increment=float(scan.angle_increment),
        range_min=float(scan.range_min),
        range_max=float(scan.range_max),
        ranges=array.array("f", scan.ranges.astype(np.float32).tobytes()),
    )


def to_grid(grid: Grid, header: Header) -> OccupancyGrid:
    message = OccupancyGrid(header=header, data=array.array("b", grid.cells.tobytes()))
    message.info.map_load_time = header.stamp
    message.info.height, message.info.width = grid.cells.shape
    message.info.resolution = float(grid.resolution)
    message.info.origin = to_pose(grid.origin)
    return message
