"""The sweeper's face to ROS: four Trigger services and its standard messages."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from geometry_msgs.msg import Point, PolygonStamped, PoseStamped
from geometry_msgs.msg import Pose as PoseMessage
from rclpy.node import Node
from sensor_msgs.msg import BatteryState
from std_srvs.srv import Trigger

from lyapnav.ros import decode
from lyapnav.ros.link import Link
from lyapnav.world.geometry import Pose
from lyapnav.world.sweep import Area, Battery, Order, Phase, SweepReport

if TYPE_CHECKING:
    from lyapnav.ros.bus import Bus

AREA, CHARGER = "sweep/area", "sweep/charger"
CHARGING, FULL = BatteryState.POWER_SUPPLY_STATUS_CHARGING, BatteryState.POWER_SUPPLY_STATUS_FULL


def service_name(order: Order) -> str:
    return f"sweep/{order.name.lower()}"


class SweepServices:
    def __init__(self, bus: "Bus", node: Node, is_ready: Callable[[], bool]) -> None:
        self._send, self._is_ready = bus.writer(node, "sweep_order"), is_ready
        self._report = SweepReport(Phase.IDLE, "")
        bus.listen(node, "sweep", lambda report: setattr(self, "_report", report))
        for order in Order:
            node.create_service(Trigger, service_name(order), partial(self._serve, order))

    def _serve(self, order: Order, _: Any, response: Any) -> Any:
        if not self._is_ready():
            response.message = "The stack is still starting; ask again in a moment."
        elif order != Order.START and not self._report.phase.has_job:
            response.message = f"There is no sweep to {order.name.lower()}; start one."
        else:
            self._send(order)
            response.success, response.message = True, f"Told the sweeper to {order.name.lower()}."
        return response


def from_battery(message: BatteryState, link: Link) -> Battery:
    """Some bases give a percentage where the message asks for a fraction, and some no level at all."""
    if message.power_supply_status == FULL:
        return Battery(1.0, True)  # Also where charging is limited, to spare the battery.
    level = message.percentage / (100 if message.percentage > 1.5 else 1)
    is_known = level > 0 or (level == 0 and message.present)
    return Battery(level if is_known else math.nan, message.power_supply_status == CHARGING)


def from_area(message: PolygonStamped, link: Link) -> Area:
    places = [PoseMessage(position=Point(x=corner.x, y=corner.y)) for corner in message.polygon.points]
    corners = np.array([link.frames.in_map(message.header.frame_id, place)[:2] for place in places]).reshape(-1, 2)
    if len(corners) in (1, 2) or not np.isfinite(corners).all():
        raise ValueError("an area needs three or more finite corners, or none for the whole map")
    return Area(corners)


def from_charger(message: PoseStamped, link: Link) -> Pose:
    pose = link.frames.in_map(message.header.frame_id, message.pose)
    decode.finite(pose._replace(yaw=0.0))
    return pose
