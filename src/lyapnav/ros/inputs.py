"""What a user tells the stack: switches, teleoperation and masks, from publishers of whatever type or QoS."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import Twist
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from std_msgs.msg import Bool

from lyapnav.ros import convert, decode, qos
from lyapnav.ros.base import TYPES
from lyapnav.ros.link import Link, Sink, optional, unwrapping
from lyapnav.world.grid import Grid
from lyapnav.world.zones import SpeedMask

KEEPOUT, SPEED_PERCENT, SPEED_ABSOLUTE = 0, 1, 2  # CostmapFilterInfo's types
FILTER_INFO = ("costmap_filter_info", "keepout_costmap_filter_info", "speed_costmap_filter_info")


class Switch:
    """A Bool that stands until the next. A latched one counts even if it was sent before the stack started."""

    def __init__(self, name: str) -> None:
        self._name = name

    def listen(self, link: Link, node: Node, deliver: Sink) -> None:
        topic = node.resolve_topic_name(self._name)
        heard: set[tuple[ReliabilityPolicy, DurabilityPolicy]] = set()

        def subscribe(offer: QoSProfile) -> None:
            if (offer.reliability, offer.durability) not in heard:
                heard.add((offer.reliability, offer.durability))
                profile = QoSProfile(depth=10, reliability=offer.reliability, durability=offer.durability)
                node.create_subscription(Bool, self._name, unwrapping(deliver), profile)

        def match() -> None:
            publishers = node.get_publishers_info_by_topic(topic)
            is_garbled = any(publisher.topic_type != "std_msgs/msg/Bool" for publisher in publishers)
            link.diagnostics.fault(self._name, f"{topic} is not heard; send std_msgs/Bool." if is_garbled else None)
            for publisher in publishers:
                subscribe(publisher.qos_profile)

        subscribe(QoSProfile(depth=10, reliability=ReliabilityPolicy.RELIABLE, durability=DurabilityPolicy.VOLATILE))
        link.chores.append(match)

    def writer(self, link: Link, node: Node) -> Sink:
        publisher = node.create_publisher(Bool, self._name, qos.latched())
        return lambda is_on: publisher.publish(Bool(data=is_on))


class Teleop:
    """Twist or TwistStamped, whichever is published. Stamps are ignored, since a remote's clock may be off."""

    def listen(self, link: Link, node: Node, deliver: Sink) -> None:
        topic = node.resolve_topic_name("teleop")

        def hear(message: Any) -> None:
            deliver(decode.from_twist(getattr(message, "twist", message)))

        # A source may wait for a subscriber before it publishes, as our own monitor does.
        subscription: Subscription = node.create_subscription(Twist, "teleop", hear, qos.sensor(1))

        def match() -> None:
            nonlocal subscription
            offered = {publisher.topic_type for publisher in node.get_publishers_info_by_topic(topic)}
            usable = [kind for name, kind in TYPES.items() if name in offered]
            mixed = f"{topic} carries {' and '.join(sorted(offered))}; send either Twist or TwistStamped."
            link.diagnostics.fault("teleop", mixed if len(offered) > min(len(usable), 1) else None)
            if usable and subscription.msg_type not in usable:
                node.destroy_subscription(subscription)
                subscription = node.create_subscription(usable[0], "teleop", hear, qos.sensor(1))

        link.chores.append(match)

    def writer(self, link: Link, node: Node) -> Sink:
        publisher = node.create_publisher(Twist, "teleop", qos.NEWEST)
        return lambda velocity: publisher.publish(convert.to_twist(velocity))


@dataclasses.dataclass(frozen=True)
class Mask:
    """A latched grid in the map frame. A CostmapFilterInfo of one of `kinds` may name another topic, and a scale."""

    name: str
    kinds: tuple[int, ...]
    build: Callable[[Grid, Any], Any]  # from the grid, and the info if there is one

    def listen(self, link: Link, node: Node, deliver: Sink) -> None:
        listener = _MaskListener(self, link, node, deliver)
        link.expect_latched(self.name)
        if kind := optional("nav2_msgs.msg", "CostmapFilterInfo"):
            for name in FILTER_INFO:
                link.once_published(
                    name, partial(node.create_subscription, kind, name, listener.on_info, qos.latched(2))
                )

    def writer(self, link: Link, node: Node) -> Sink:
        """It takes the grid alone."""
        publisher = node.create_publisher(OccupancyGrid, self.name, qos.latched())
        return lambda grid: publisher.publish(convert.to_grid(grid, convert.to_header(link.now(), link.frames.map)))


class _MaskListener:
    def __init__(self, mask: Mask, link: Link, node: Node, deliver: Sink) -> None:
        self._mask, self._node, self._deliver = mask, node, deliver
        self._hear = link.decoding(mask.name, decode.from_grid, self._on_grid)
        self._info: Any = None
        self._subscription = node.create_subscription(OccupancyGrid, mask.name, self._hear, qos.latched())

    def on_info(self, info: Any) -> None:
        """Subscribing afresh brings the latched grid again, to be read by the new scale."""
        if info.type in self._mask.kinds:
            self._info, name = info, info.filter_mask_topic or self._mask.name
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._node.create_subscription(OccupancyGrid, name, self._hear, qos.latched())

    def _on_grid(self, grid: Grid) -> None:
        self._deliver(self._mask.build(grid, self._info))


def _speed_mask(grid: Grid, info: Any) -> SpeedMask:
    return SpeedMask(grid, info.base, info.multiplier, info.type == SPEED_PERCENT) if info else SpeedMask(grid)


KEEPOUT_MASK = Mask("keepout_filter_mask", (KEEPOUT,), lambda grid, _: grid)
SPEED_MASK = Mask("speed_filter_mask", (SPEED_PERCENT, SPEED_ABSOLUTE), _speed_mask)
