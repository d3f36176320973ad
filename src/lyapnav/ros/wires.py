"""How each topic of the wiring travels over ROS.

A topic that is not in STANDARD needs no row: it goes through the codec, on `lyapnav/<topic>`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PolygonStamped, PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import BatteryState, LaserScan
from std_msgs.msg import Empty, String

from lyapnav import stack
from lyapnav.ros import codec, convert, decode, inputs, qos, supervisor, sweep
from lyapnav.ros.base import Base
from lyapnav.ros.correction import CorrectionWire
from lyapnav.ros.create3 import Bumps
from lyapnav.ros.link import Link, Sink
from lyapnav.world import messages
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.messages import Reason


class Wire(Protocol):
    def listen(self, link: Link, node: Node, deliver: Sink) -> None: ...

    def writer(self, link: Link, node: Node) -> Sink: ...


@dataclass(frozen=True)
class Topic:
    """`read` raises ValueError for a message that cannot be used, which is dropped and reported."""

    name: str
    type: type
    qos: QoSProfile
    read: Callable[[Any, Link], Any]
    write: Callable[[Any, Link], Any] | None = None  # for those that the stack publishes

    @property
    def _is_latched(self) -> bool:
        return bool(self.qos.durability == DurabilityPolicy.TRANSIENT_LOCAL)

    def listen(self, link: Link, node: Node, deliver: Sink) -> None:
        hear = link.decoding(self.name, lambda message: self.read(message, link), deliver)
        node.create_subscription(self.type, self.name, hear, self.qos)
        if self._is_latched:
            link.expect_latched(self.name)

    def writer(self, link: Link, node: Node) -> Sink:
        if (write := self.write) is None:
            raise TypeError(f"{self.name} is an input only; give its row a way to write")
        publisher = node.create_publisher(self.type, self.name, self.qos)

        def send(message: Any) -> None:
            if self._is_latched or publisher.get_subscription_count():
                publisher.publish(write(message, link))

        return send


def _map(message: OccupancyGrid, link: Link) -> Grid:
    link.frames.learn(message)
    return decode.from_grid(message)


def _to_map(grid: Grid, link: Link) -> OccupancyGrid:
    return convert.to_grid(grid, convert.to_header(link.now(), link.frames.map))


def _odom(message: Odometry, link: Link) -> messages.Odometry:
    link.frames.learn(message)
    return decode.from_odometry(message)


def _scan(message: LaserScan, link: Link) -> messages.Scan:
    return decode.from_scan(message, link.frames.tree.lookup(link.frames.base, message.header.frame_id))


def _initial_pose(message: PoseWithCovarianceStamped, link: Link) -> Pose:
    frame = link.frames.tree.lookup(link.frames.map, message.header.frame_id or link.frames.map)
    return decode.flatten(frame).compose(decode.finite(decode.from_pose(message.pose.pose)))


def _base(link: Link, node: Node) -> Sink:
    base = Base(node)
    deaf = f"Nothing subscribes to {base.topic}; start the base's driver, or remap cmd_vel to its topic."
    link.chores.append(lambda: link.diagnostics.fault("cmd_vel", None if base.match() else deaf))
    link.farewells.append(base.stop)
    return lambda velocity: base.send(velocity.v, velocity.w, link.frames.base)


def _diagnostics(link: Link, _: Node) -> Sink:
    return lambda status: link.diagnostics.say(status.node, _level(status.reason), status.reason.name, status.text)


def _level(reason: Reason) -> bytes:
    if reason >= Reason.STALE_SCAN:
        return DiagnosticStatus.ERROR
    return DiagnosticStatus.WARN if reason >= Reason.BAD_GOAL else DiagnosticStatus.OK


STANDARD: dict[str, Wire] = {
    "map": Topic("map", OccupancyGrid, qos.latched(), _map, _to_map),
    "scan": Topic("scan", LaserScan, qos.sensor(1), _scan),
    "odom": Topic("odom", Odometry, qos.sensor(2), _odom),
    "initialpose": Topic("initialpose", PoseWithCovarianceStamped, qos.RELIABLE, _initial_pose),
    "correction": CorrectionWire(),
    "estop": inputs.Switch("emergency_stop"),
    "pause": inputs.Switch("pause"),
    "teleop": inputs.Teleop(),
    "bump": Bumps(),
    "supervised": Topic(supervisor.HEARTBEAT, Empty, qos.sensor(1), lambda *_: True),
    "keepout": inputs.KEEPOUT_MASK,
    "speed_mask": inputs.SPEED_MASK,
    "battery": Topic("battery_state", BatteryState, qos.sensor(1), sweep.from_battery),
    "sweep_area": Topic(sweep.AREA, PolygonStamped, qos.latched(), sweep.from_area),
    "charger": Topic(sweep.CHARGER, PoseStamped, qos.latched(), sweep.from_charger),
    "swept": Topic("sweep/swept", OccupancyGrid, qos.latched(), _map, _to_map),
}

# Outputs that also go to the outside, in its own types.
COPIES: dict[str, Callable[[Link, Node], Sink]] = {
    "cmd_vel": _base,
    "status": _diagnostics,
}


def wire(topic: str) -> Wire:
    if topic in STANDARD:
        return STANDARD[topic]
    kind = stack.TOPICS[topic]
    return Topic(
        f"lyapnav/{topic}",
        String,
        qos.latched() if topic in stack.LATCHED else qos.RELIABLE,
        read=lambda message, _: codec.decode(message.data, kind),
        write=lambda message, _: String(data=codec.encode(message)),
    )
