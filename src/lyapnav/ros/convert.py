"""Between ROS messages and ours. Decoders raise ValueError, with the cause, for a message that cannot be used."""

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
from transforms3d.quaternions import quat2mat

from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.messages import Odometry, Scan, Velocity

MAX_TILT = math.radians(10)  # of a lidar's plane; shortens ranges by at most 1.5%


def seconds(stamp: Time | Duration) -> float:
    return stamp.sec + stamp.nanosec / 1e9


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


def matrix(translation: Point | Vector3, rotation: Quaternion) -> np.ndarray:
    """The 4 x 4 transform. The quaternion need not be normalised; zero counts as no rotation."""
    transform = np.eye(4)
    transform[:3, :3] = quat2mat([rotation.w, rotation.x, rotation.y, rotation.z])
    transform[:3, 3] = translation.x, translation.y, translation.z
    return transform


def flatten(transform: np.ndarray) -> Pose:
    """A 4 x 4 transform seen from above."""
    return Pose(float(transform[0, 3]), float(transform[1, 3]), math.atan2(transform[1, 0], transform[0, 0]))


def finite(pose: Pose) -> Pose:
    if not math.isfinite(sum(pose)):
        raise ValueError("its pose is not a number; check the node that publishes it")
    return pose


def from_pose(pose: PoseMessage) -> Pose:
    return flatten(matrix(pose.position, pose.orientation))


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


def from_twist(twist: Twist) -> Velocity:
    return Velocity(twist.linear.x, twist.angular.z)


def to_twist(velocity: Velocity) -> Twist:
    return Twist(linear=Vector3(x=float(velocity.v)), angular=Vector3(z=float(velocity.w)))


def from_odometry(message: OdometryMessage) -> Odometry:
    twist = message.twist.twist
    return Odometry(seconds(message.header.stamp), from_pose(message.pose.pose), twist.linear.x, twist.angular.z)


def to_odometry(odometry: Odometry, frame: str = "odom", child: str = "base_link") -> OdometryMessage:
    message = OdometryMessage(header=to_header(odometry.stamp, frame), child_frame_id=child)
    message.pose.pose = to_pose(odometry.pose)
    message.twist.twist = to_twist(Velocity(odometry.v, odometry.w))
    return message


def from_scan(message: LaserScan, mount: np.ndarray) -> Scan:
    """`mount` is the lidar's 4 x 4 transform in the body frame. One that is upside down sweeps the other way."""
    if not abs(mount[2, 2]) >= math.cos(MAX_TILT):
        raise ValueError(f"tf tilts the lidar by more than {math.degrees(MAX_TILT):.0f} degrees; mount it level")
    if not math.isfinite(message.angle_min + message.angle_increment):
        raise ValueError("its angles are not numbers; check the lidar's driver")
    sense = math.copysign(1.0, mount[2, 2])
    ranges = np.frombuffer(message.ranges, np.float32).astype(float)
    angles = sense * message.angle_min, sense * message.angle_increment
    return Scan(seconds(message.header.stamp), ranges, *angles, message.range_min, message.range_max, flatten(mount))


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


def from_grid(message: OccupancyGrid) -> Grid:
    info = message.info
    if not len(message.data):  # SLAM may start with nothing at all.
        return Grid(np.full((1, 1), -1, np.int8), 0.05, Pose())
    origin = finite(from_pose(info.origin))
    if len(message.data) != info.width * info.height or not 0 < info.resolution < math.inf:
        raise ValueError("its size or resolution does not fit its data; check the node that publishes it")
    cells = np.frombuffer(message.data, np.int8).reshape(info.height, info.width)
    return Grid(cells, float(str(np.float32(info.resolution))), origin)  # 0.05 again, not float32's 0.0500000007


def to_grid(grid: Grid, header: Header) -> OccupancyGrid:
    message = OccupancyGrid(header=header, data=array.array("b", grid.cells.tobytes()))
    message.info.map_load_time = header.stamp
    message.info.height, message.info.width = grid.cells.shape
    message.info.resolution = float(grid.resolution)
    message.info.origin = to_pose(grid.origin)
    return message
