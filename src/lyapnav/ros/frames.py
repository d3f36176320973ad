"""The robot's frames: their names, and the latest transform of each."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from lyapnav.ros import convert, qos
from lyapnav.world.geometry import Pose


class Tree:
    """A tf buffer without history. Mounts are rigid and map -> odom is wanted as it is now, so none is needed."""

    def __init__(self) -> None:
        self.edges: dict[str, TransformStamped] = {}  # by child frame

    def add(self, edge: TransformStamped) -> None:
        self.edges[edge.child_frame_id.lstrip("/")] = edge

    def lookup(self, target: str, source: str) -> np.ndarray:
        """`source` as seen from `target`, 4 x 4. Raises ValueError if nothing usable joins them."""
        up, down = self._ancestors(source.lstrip("/")), self._ancestors(target.lstrip("/"))
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            raise ValueError(f"no transform joins the frames {target!r} and {source!r}; publish it on tf or tf_static")
        transform = self._chain(up[: up.index(common)])
        if down[0] != common:
            transform = np.linalg.inv(self._chain(down[: down.index(common)])) @ transform
        if not np.isfinite(transform).all():
            raise ValueError(f"the transform from {target!r} to {source!r} is not a number; check its publisher")
        return transform

    def _ancestors(self, frame: str) -> list[str]:
        frames = [frame]
        while frame in self.edges and (frame := self.edges[frame].header.frame_id.lstrip("/")) not in frames:
            frames.append(frame)
        return frames

    def _chain(self, children: list[str]) -> np.ndarray:
        transform = np.eye(4)
        for child in children:
            edge = self.edges[child].transform
            transform = convert.matrix(edge.translation, edge.rotation) @ transform
        return transform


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

    def in_map(self, frame: str, pose: PoseMessage) -> Pose:
        """Its yaw is NaN if the quaternion is zero, which stands for any heading."""
        turn = pose.orientation
        local = convert.matrix(pose.position, turn)
        if not np.isfinite(local).all():
            return Pose(math.nan, math.nan, math.nan)
        flat = convert.flatten(self.tree.lookup(self.map, frame or self.map) @ local)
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
