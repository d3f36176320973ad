"""The robot's frames: their names, and the latest transform of each."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from lyapnav.ros import decode, qos
from lyapnav.ros.tree import Tree
from lyapnav.world.geometry import Pose


class Frames:
    """Names are learned from the headers of `map` and `odom`.

    In a namespace, transforms come from its own tf topics, and from the global ones if their frames are prefixed.
    """

    def __init__(self, node: Node) -> None:
        self.map, self.odom, self.base = "map", "odom", "base_link"
        self.tree = Tree()
        self.static: set[str] = set()
        self.topic = "tf"  # on which the robot publishes
        self.listeners: list[Callable[[TransformStamped], None]] = []  # of transforms that place the odom frame
        namespace = node.get_namespace().strip("/")
        for root, prefix in {"": "", **({"/": f"{namespace}/"} if namespace else {})}.items():
            node.create_subscription(TFMessage, f"{root}tf", partial(self._hear, root, prefix, False), qos.sensor(20))
            static = partial(self._hear, root, prefix, True)
            node.create_subscription(TFMessage, f"{root}tf_static", static, qos.latched(100))

    def learn(self, message: OccupancyGrid | Odometry) -> None:
        frame = message.header.frame_id.lstrip("/")
        if isinstance(message, OccupancyGrid):
            self.map = frame or self.map
        else:
            self.odom, self.base = frame or self.odom, message.child_frame_id.lstrip("/") or self.base

    def in_map(self, frame: str, pose: PoseMessage) -> Pose:
        """Its yaw is NaN if the quaternion is zero, which stands for any heading."""
        turn = pose.orientation
        local = decode.matrix(pose.position, turn)
        if not np.isfinite(local).all():
            return Pose(math.nan, math.nan, math.nan)
        flat = decode.flatten(self.tree.lookup(self.map, frame or self.map) @ local)
        return flat if any((turn.x, turn.y, turn.z, turn.w)) else flat._replace(yaw=math.nan)

    def _hear(self, root: str, prefix: str, static: bool, message: TFMessage) -> None:
        for edge in message.transforms:
            child = edge.child_frame_id.lstrip("/")
            if not child.startswith(prefix):
                continue
            self.tree.add(edge)
            (self.static.add if static else self.static.discard)(child)
            if child == self.base and not static:
                self.topic = f"{root}tf"
            if child == self.odom:
                for listener in self.listeners:
                    listener(edge)
