"""Between Gazebo's messages and ROS's, for the types in config/bridge.yaml."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import Twist
from gz.msgs11 import clock_pb2, contacts_pb2, laserscan_pb2, odometry_pb2, pose_v_pb2, twist_pb2
from nav_msgs.msg import Odometry as OdometryMessage
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from lyapnav.ros import convert, decode
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import Odometry, Scan


def stamp(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nsec / 1e9)


def from_odometry(message: Any) -> Odometry:
    return Odometry(stamp(message), decode.from_pose(message.pose), message.twist.linear.x, message.twist.angular.z)


def _frames(message: Any) -> tuple[str, str]:
    data = {entry.key: entry.value[0] for entry in message.header.data}
    return data["frame_id"], data.get("child_frame_id", "")


def _clock(message: Any) -> Clock:
    return Clock(clock=convert.to_time(message.sim.sec + message.sim.nsec / 1e9))


def _odometry(message: Any) -> OdometryMessage:
    return convert.to_odometry(from_odometry(message), *_frames(message))


def _scan(message: Any) -> LaserScan:
    limits = message.angle_min, message.angle_step, message.range_min, message.range_max
    return convert.to_scan(Scan(stamp(message), np.array(message.ranges), *limits, Pose()), _frames(message)[0])


def _transforms(message: Any) -> TFMessage:
    edges = [convert.to_transform(decode.from_pose(pose), stamp(pose), *_frames(pose)) for pose in message.pose]
    return TFMessage(transforms=edges)


def _twist(message: Twist) -> Any:
    return twist_pb2.Twist(linear={"x": message.linear.x}, angular={"z": message.angular.z})


class Pair(NamedTuple):
    gazebo: Any
    ros: Any = None  # None for a type that only ros_gz's own interface package has
    convert: Callable[[Any], Any] = lambda message: message  # in the direction in which the bridge file uses it


PAIRS = {
    ("gz.msgs.Clock", "rosgraph_msgs/msg/Clock"): Pair(clock_pb2.Clock, Clock, _clock),
    ("gz.msgs.LaserScan", "sensor_msgs/msg/LaserScan"): Pair(laserscan_pb2.LaserScan, LaserScan, _scan),
    ("gz.msgs.Odometry", "nav_msgs/msg/Odometry"): Pair(odometry_pb2.Odometry, OdometryMessage, _odometry),
    ("gz.msgs.Pose_V", "tf2_msgs/msg/TFMessage"): Pair(pose_v_pb2.Pose_V, TFMessage, _transforms),
    ("gz.msgs.Contacts", "ros_gz_interfaces/msg/Contacts"): Pair(contacts_pb2.Contacts),
    ("gz.msgs.Twist", "geometry_msgs/msg/Twist"): Pair(twist_pb2.Twist, Twist, _twist),
}
