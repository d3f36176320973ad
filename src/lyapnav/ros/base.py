"""Commands to the base, as Twist or TwistStamped: whichever it subscribes to. The supervisor imports this too."""

import time
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped, Vector3
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Header

from lyapnav.ros import qos

TYPES: dict[str, type] = {"geometry_msgs/msg/TwistStamped": TwistStamped, "geometry_msgs/msg/Twist": Twist}


class Base:
    """There is no publisher until something subscribes, because DDS allows a process one type per topic."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher: Publisher | None = None
        self.topic = node.resolve_topic_name("cmd_vel")

    def send(self, v: float, w: float, frame: str = "") -> None:
        if self._publisher is not None:
            message: Any = Twist(linear=Vector3(x=float(v)), angular=Vector3(z=float(w)))
            if self._publisher.msg_type is not Twist:
                header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame)
                message = TwistStamped(header=header, twist=message)
            self._publisher.publish(message)

    def match(self) -> bool:
        """To be called now and then. Returns whether anything subscribes."""
        subscribed = {info.topic_type for info in self._node.get_subscriptions_info_by_topic(self.topic)}
        wanted = [kind for name, kind in TYPES.items() if name in subscribed]
        if wanted and (self._publisher is None or self._publisher.msg_type not in wanted):
            if self._publisher is not None:
                self._node.destroy_publisher(self._publisher)
            self._publisher = self._node.create_publisher(wanted[0], "cmd_vel", qos.NEWEST)
            self._node.get_logger().info(f"The base takes {wanted[0].__name__} on {self.topic}.")
        return bool(wanted)

    def stop(self) -> None:
        """Many bases hold their last command for ever. Best-effort ones acknowledge nothing, so say it thrice."""
        if self._publisher is not None:
            for _ in range(3):
                self.send(0.0, 0.0)
                time.sleep(0.02)
            self._publisher.wait_for_all_acked(Duration(seconds=1))
