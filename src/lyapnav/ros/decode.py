"""From ROS messages to ours. Each raises ValueError, with the cause, for a message that cannot be used.

They read fields and import no ROS, so they serve for a bag's messages too.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from transforms3d.quaternions import quat2mat

from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.messages import Odometry, Scan, Velocity

if TYPE_CHECKING:
    from builtin_interfaces.msg import Duration, Time
    from geometry_msgs.msg import Point, Quaternion, Twist, Vector3
    from geometry_msgs.msg import Pose as PoseMessage
    from nav_msgs.msg import OccupancyGrid
    from nav_msgs.msg import Odometry as OdometryMessage
    from sensor_msgs.msg import LaserScan

MAX_TILT = math.radians(10)  # of a lidar's plane; shortens ranges by at most 1.5%


def seconds(stamp: Time | Duration) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def matrix(translation: Point | Vector3, rotation: Quaternion) -> np.ndarray:
    """The 4 x 4 transform. The quaternion need not be normalised; zero counts as no rotation."""
    transform = np.eye(4)
    transform[:3, :3] = quat2mat([rotation.w, rotation.x, rotation.y, rotation.z])
    transform[:3, 3] = translation.x, translation.y, translation.z
    return transform


def flatten(transform: np.ndarray) -> Pose:
    """A 4 x 4 transform seen from above."""
    return Pose(float(transform[0, 3]), float(transform[1, 3]), math.atan2(transform[1, 0], transform[0, 0]))


def unflatten(pose: Pose) -> np.ndarray:
    cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
    return np.array([[cos, -sin, 0, pose.x], [sin, cos, 0, pose.y], [0, 0, 1, 0], [0, 0, 0, 1]])


def finite(pose: Pose) -> Pose:
    if not math.isfinite(sum(pose)):
        raise ValueError("its pose is not a number; check the node that publishes it")
    return pose


def from_pose(pose: PoseMessage) -> Pose:
    return flatten(matrix(pose.position, pose.orientation))


def from_twist(twist: Twist) -> Velocity:
    return Velocity(twist.linear.x, twist.angular.z)


def from_odometry(message: OdometryMessage) -> Odometry:
    twist = message.twist.twist
    return Odometry(seconds(message.header.stamp), from_pose(message.pose.pose), twist.linear.x, twist.angular.z)


def from_scan(message: LaserScan, mount: np.ndarray) -> Scan:
    """`mount` is the lidar's 4 x 4 transform in the body frame. One that is upside down sweeps the other way."""
    if not abs(mount[2, 2]) >= math.cos(MAX_TILT):
        raise ValueError(f"tf tilts the lidar by more than {math.degrees(MAX_TILT):.0f} degrees; mount it level")
    if not math.isfinite(message.angle_min + message.angle_increment):
        raise ValueError("its angles are not numbers; check the lidar's driver")
    sense = math.copysign(1.0, mount[2, 2])
    ranges = np.frombuffer(message.ranges, np.float32).astype(float)
    angles = sense * message.angle_min, sense * message.angle_increment
    limits, duration = (message.range_min, message.range_max), abs(message.time_increment) * (len(ranges) - 1)
    return Scan(seconds(message.header.stamp), ranges, *angles, *limits, flatten(mount), duration)


def from_grid(message: OccupancyGrid) -> Grid:
    info = message.info
    if not len(message.data):  # SLAM may start with nothing at all.
        return Grid(np.full((1, 1), -1, np.int8), 0.05, Pose())
    origin = finite(from_pose(info.origin))
    if len(message.data) != info.width * info.height or not 0 < info.resolution < math.inf:
        raise ValueError("its size or resolution does not fit its data; check the node that publishes it")
    cells = np.frombuffer(message.data, np.int8).reshape(info.height, info.width)
    return Grid(cells, float(str(np.float32(info.resolution))), origin)  # 0.05 again, not float32's 0.0500000007
