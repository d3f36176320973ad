"""Commands to the base, as Twist or TwistStamped: whichever it subscribes to."""

import time

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher

from lyapnav.ros import convert, qos
from lyapnav.ros.link import Link
from lyapnav.world.messages import Velocity

TYPES: dict[str, type] = {"geometry_msgs/msg/TwistStamped": TwistStamped, "geometry_msgs/msg/Twist": Twist}


class Base:
    """There is no publisher until something subscribes, because DDS allows a process one type per topic."""

    def __init__(self, link: Link, node: Node) -> None:
        self._link, self._node = link, node
        self._publisher: Publisher | None = None
        link.chores.append(self._match)
        link.farewells.append(self._stop)

    def __call__(self, velocity: Velocity) -> None:
        if self._publisher is not None:
            twist, header = convert.to_twist(velocity), convert.to_header(self._link.now(), self._link.frames.base)
            is_plain = self._publisher.msg_type is Twist
            self._publisher.publish(twist if is_plain else TwistStamped(header=header, twist=twist))

    def _match(self) -> None:
        topic = self._node.resolve_topic_name("cmd_vel")
        subscribed = {info.topic_type for info in self._node.get_subscriptions_info_by_topic(topic)}
        wanted = [kind for name, kind in TYPES.items() if name in subscribed]
        deaf = f"Nothing subscribes to {topic}; start the base's driver, or remap cmd_vel to its topic."
        self._link.diagnostics.fault("cmd_vel", None if wanted else deaf)
        if wanted and (self._publisher is None or self._publisher.msg_type not in wanted):
            if self._publisher is not None:
                self._node.destroy_publisher(self._publisher)
            self._publisher = self._node.create_publisher(wanted[0], "cmd_vel", qos.NEWEST)
            self._node.get_logger().info(f"Sending {wanted[0].__name__} on {topic}.")

    def _stop(self) -> None:
        """Many bases hold their last command for ever. Best-effort ones acknowledge nothing, so say it thrice."""
        if self._publisher is not None:
            for _ in range(3):
                self(Velocity(0.0, 0.0))
                time.sleep(0.02)
            self._publisher.wait_for_all_acked(Duration(seconds=1))
