"""How each topic of the wiring travels over ROS.

A topic that is not in STANDARD needs no row: it goes through the codec, on `lyapnav/<topic>`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from geometry_msgs.msg import PolygonStamped, PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import BatteryState, LaserScan
from std_msgs.msg import String

from lyapnav import stack
from lyapnav.ros import codec, convert, qos, sweep
from lyapnav.ros.base import Base
from lyapnav.ros.correction import CorrectionWire
from lyapnav.ros.link import Link
from lyapnav.world import messages
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid

Sink = Callable[[Any], None]


class Wire(Protocol):
    def listen(self, link: Link, node: Node, deliver: Sink) -> None: ...

    def writer(self, link: Link, node: Node) -> Sink: ...


@dataclass(frozen=True)
class Topic:
    """`decode` raises ValueError for a message that cannot be used, which is dropped and reported."""

    name: str
    type: type
    qos: QoSProfile
    decode: Callable[[Any, Link], Any]
    encode: Callable[[Any, Link], Any] | None = None  # for those that the stack publishes

    def listen(self, link: Link, node: Node, deliver: Sink) -> None:
        def hear(message: Any) -> None:
            try:
                decoded = self.decode(message, link)
            except ValueError as error:
                return link.diagnostics.fault(self.name, f"Ignoring {self.name}: {error}.")
            link.diagnostics.fault(self.name, None)
            deliver(decoded)

        node.create_subscription(self.type, self.name, hear, self.qos)

    def writer(self, link: Link, node: Node) -> Sink:
        if (encode := self.encode) is None:
            raise TypeError(f"{self.name} is an input only; give its row an encoder")
        publisher = node.create_publisher(self.type, self.name, self.qos)
        return lambda message: publisher.publish(encode(message, link))


def _map(message: OccupancyGrid, link: Link) -> Grid:
    link.frames.map = message.header.frame_id.lstrip("/") or link.frames.map
    return convert.from_grid(message)


def _to_map(grid: Grid, link: Link) -> OccupancyGrid:
    return convert.to_grid(grid, convert.to_header(link.now(), link.frames.map))


def _odom(message: Odometry, link: Link) -> messages.Odometry:
    link.frames.odom = message.header.frame_id.lstrip("/") or link.frames.odom
    link.frames.base = message.child_frame_id.lstrip("/") or link.frames.base
    return convert.from_odometry(message)


def _scan(message: LaserScan, link: Link) -> messages.Scan:
    return convert.from_scan(message, link.frames.tree.lookup(link.frames.base, message.header.frame_id))


def _initial_pose(message: PoseWithCovarianceStamped, link: Link) -> Pose:
    frame = link.frames.tree.lookup(link.frames.map, message.header.frame_id or link.frames.map)
    return convert.flatten(frame).compose(convert.finite(convert.from_pose(message.pose.pose)))


STANDARD: dict[str, Wire] = {
    "map": Topic("map", OccupancyGrid, qos.latched(), _map, _to_map),
    "scan": Topic("scan", LaserScan, qos.sensor(1), _scan),
    "odom": Topic("odom", Odometry, qos.sensor(2), _odom),
    "initialpose": Topic("initialpose", PoseWithCovarianceStamped, qos.RELIABLE, _initial_pose),
    "correction": CorrectionWire(),
    "battery": Topic("battery_state", BatteryState, qos.sensor(1), sweep.from_battery),
    "sweep_area": Topic(sweep.AREA, PolygonStamped, qos.latched(), sweep.from_area),
    "charger": Topic(sweep.CHARGER, PoseStamped, qos.latched(), sweep.from_charger),
    "swept": Topic("sweep/swept", OccupancyGrid, qos.latched(), _map, _to_map),
}

# Outputs that also go to the outside, in its own types.
COPIES: dict[str, Callable[[Link, Node], Sink]] = {
    "cmd_vel": Base,
    "undock": sweep.undocker,
    "status": lambda link, _: link.diagnostics.status,
}


def wire(topic: str) -> Wire:
    if topic in STANDARD:
        return STANDARD[topic]
    kind = stack.TOPICS[topic]
    return Topic(
        f"lyapnav/{topic}",
        String,
        qos.latched() if topic in stack.LATCHED else qos.RELIABLE,
        decode=lambda message, _: codec.decode(message.data, kind),
        encode=lambda message, _: String(data=codec.encode(message)),
    )
