"""Giving a running stack's sweeper an order, through the services and topics that anybody may use."""

import time
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Point32, Polygon, PolygonStamped, PoseStamped
from rclpy.node import Node
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from lyapnav.ros import convert, qos
from lyapnav.ros.bus import Bus
from lyapnav.ros.rig import own_node, spin_until
from lyapnav.ros.sweep import AREA, CHARGER, service_name
from lyapnav.world.geometry import Pose
from lyapnav.world.sweep import Order, SweepReport

SETTLE = 0.3  # s for a message to take effect
SILENT = "No sweeper answers; is `lyapnav up` running, on this domain and namespace?"


class Refused(Exception):
    pass


def command(
    order: Order | None, area: Sequence[float] | None, charger: Pose | None, namespace: str, timeout: float
) -> SweepReport:
    """The sweeper's first report after the order, if there is one. `area` is x, y, x, y... Raises Refused."""
    deadline, reports = time.monotonic() + timeout, list[SweepReport]()
    with own_node("lyapnav_sweep", namespace) as node:
        Bus(node).listen(node, "sweep", reports.append)
        if area is not None:
            corners = [Point32(x=x, y=y) for x, y in zip(area[::2], area[1::2], strict=True)]
            _tell(node, AREA, PolygonStamped(polygon=Polygon(points=corners)), deadline)
        if charger is not None:
            _tell(node, CHARGER, convert.to_pose_stamped(charger, Header()), deadline)
        if order is not None:
            _call(node, service_name(order), deadline)
            spin_until(node, time.monotonic() + SETTLE)
            reports.clear()
        spin_until(node, max(deadline, time.monotonic() + 2.0), lambda: reports)
    if not reports:
        raise Refused(SILENT)
    return reports[-1]


def _tell(node: Node, topic: str, message: PolygonStamped | PoseStamped, deadline: float) -> None:
    publisher = node.create_publisher(type(message), topic, qos.latched())
    publisher.publish(message)
    spin_until(node, deadline, publisher.get_subscription_count)
    if not publisher.get_subscription_count():
        raise Refused(SILENT)
    spin_until(node, time.monotonic() + SETTLE)


def _call(node: Node, service: str, deadline: float) -> None:
    client = node.create_client(Trigger, service)
    spin_until(node, deadline, client.service_is_ready)
    if not client.service_is_ready():
        raise Refused(SILENT)
    answer: Any = client.call_async(Trigger.Request())
    spin_until(node, deadline, answer.done)
    if not (answer.done() and answer.result().success):
        raise Refused(answer.result().message if answer.done() else SILENT)
