"""`correction` is the map -> odom transform on tf."""

import math
import time
from collections import deque
from collections.abc import Callable

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.publisher import Publisher
from tf2_msgs.msg import TFMessage

from lyapnav.ros import convert, decode, qos
from lyapnav.ros.link import Link
from lyapnav.world.messages import Correction

LISTEN_FIRST = 1.5  # s for which the built-in SLAM listens for another localiser before it speaks


class CorrectionWire:
    def listen(self, link: Link, node: Node, deliver: Callable[[Correction], None]) -> None:
        frames = link.frames

        def read(edge: TransformStamped | None = None) -> None:
            """Localisers date it ahead; a static one is always fresh."""
            if edge is None and frames.odom not in frames.static:
                return
            try:
                pose = decode.flatten(frames.tree.lookup(frames.map, frames.odom))
            except ValueError as error:
                return link.diagnostics.fault("tf", f"Localisation is unusable: {error}.")
            link.diagnostics.fault("tf", None)
            now = link.now()
            dated = edge is not None and frames.odom not in frames.static
            deliver(Correction(min(decode.seconds(edge.header.stamp), now) if edge and dated else now, pose))

        frames.listeners.append(read)
        link.chores.append(read)

    def writer(self, link: Link, node: Node) -> "Localiser":
        return Localiser(link, node)


class Localiser:
    """Publishes our map -> odom, and notices anyone else's: two would make the robot's pose flicker."""

    def __init__(self, link: Link, node: Node) -> None:
        self._link, self._node = link, node
        self._publishers: dict[str, Publisher] = {}
        self._sent: deque[tuple[float, float]] = deque(maxlen=256)
        self._quiet_until = time.monotonic() + LISTEN_FIRST
        self._publisher("tf")
        link.frames.listeners.append(self._hear)

    @property
    def may_speak(self) -> bool:
        return time.monotonic() >= self._quiet_until

    @property
    def replaced(self) -> bool:
        """For good, since taking over from a localiser that has died would move the map under the robot."""
        return math.isinf(self._quiet_until)

    def __call__(self, correction: Correction) -> None:
        frames = self._link.frames
        edge = convert.to_transform(correction.pose, correction.stamp, frames.map, frames.odom)
        self._sent.append(_signature(edge))
        self._publisher(frames.topic).publish(TFMessage(transforms=[edge]))

    def _publisher(self, topic: str) -> Publisher:
        if topic not in self._publishers:
            self._publishers[topic] = self._node.create_publisher(TFMessage, topic, qos.RELIABLE)
        return self._publishers[topic]

    def _hear(self, edge: TransformStamped) -> None:
        if _signature(edge) not in self._sent and not self.replaced:
            self._quiet_until = math.inf
            self._node.get_logger().info("Another node publishes map -> odom, so the built-in SLAM stands down.")


def _signature(edge: TransformStamped) -> tuple[float, float]:
    return decode.seconds(edge.header.stamp), edge.transform.translation.x
