"""Copies of what the stack thinks, for RViz: `plan`, `refined_plan` and `markers`."""

import numpy as np
from geometry_msgs.msg import Point, Vector3
from nav_msgs.msg import Path
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from lyapnav.roa.region import outline
from lyapnav.ros import convert, qos
from lyapnav.ros.bus import Bus
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import Chain, Command, Mode, Reason, Route, Status, positions
from lyapnav.world.robot import Robot
from lyapnav.world.sweep import SweepReport

GREEN, AMBER, RED, BLUE, GREY = (0.1, 0.7, 0.3), (1.0, 0.65, 0.0), (0.9, 0.1, 0.1), (0.2, 0.5, 1.0), (0.55, 0.55, 0.55)
SHIELD = {
    Mode.STOP: (GREY, "stopped"),
    Mode.ADVANCE: (GREEN, "advancing"),
    Mode.PULL_BACK: (AMBER, "pulling back"),
    Mode.ALIGN: (GREEN, "turning to the final yaw"),
    Mode.ESCAPE: (AMBER, "making room"),
}
FRESH = 0.5  # s for which a chain or a command is shown
ROAS_SHOWN = 16

Colour = tuple[float, float, float]


class Display:
    """All but `plan` are drawn as a chore, and only while somebody looks."""

    def __init__(self, bus: Bus, node: Node, robot: Robot) -> None:
        self._bus, self._body = bus, robot.footprint.outline()
        self._chain: Chain | None = None
        self._command: Command | None = None
        self._statuses: dict[str, Status] = {}  # by node, the latest last
        self._sweep = ""
        self._plan = node.create_publisher(Path, "plan", qos.latched())
        self._refined = node.create_publisher(Path, "refined_plan", qos.NEWEST)
        self._markers = node.create_publisher(MarkerArray, "markers", qos.NEWEST)
        bus.listen(node, "route", self._on_route)
        bus.listen(node, "chain", lambda chain: setattr(self, "_chain", chain))
        bus.listen(node, "command", lambda command: setattr(self, "_command", command))
        bus.listen(node, "status", self._on_status)
        bus.listen(node, "sweep", self._on_sweep)
        bus.chores.append(self._draw)

    def _on_route(self, route: Route) -> None:
        header = convert.to_header(self._bus.now(), self._bus.frames.map)
        self._plan.publish(convert.to_path(_corners(positions(route.subgoals)), header))

    def _on_sweep(self, report: SweepReport) -> None:
        self._sweep = f"\n{report.share:.0%} swept. {report.text}" if report.sweepable else ""

    def _on_status(self, status: Status) -> None:
        if self._statuses.get(status.node) != status:
            self._statuses.pop(status.node, None)
            self._statuses[status.node] = status

    def _draw(self) -> None:
        now, frames = self._bus.now(), self._bus.frames
        chain = self._chain if self._chain and abs(now - self._chain.stamp) < FRESH else None
        command = self._command if self._command and abs(now - self._command.stamp) < FRESH else None
        odom = Header(frame_id=frames.odom)  # A zero stamp asks RViz for the latest transform.
        if self._refined.get_subscription_count():
            self._refined.publish(convert.to_path(positions(chain.subgoals) if chain else np.zeros((0, 2)), odom))
        if self._markers.get_subscription_count():
            colour, words = self._shield(command)
            base = Header(frame_id=frames.base)
            markers = [_roas(chain, odom), _subgoal(command, odom, colour), _words(words + self._sweep, base, colour)]
            self._markers.publish(MarkerArray(markers=[*markers, _lines("shield", base, colour, [self._body], 0.03)]))

    def _shield(self, command: Command | None) -> tuple[Colour, str]:
        """Its state, and the most pressing thing that a node has to say."""
        colour, state = SHIELD[command.mode if command else Mode.STOP]
        status = max(reversed(self._statuses.values()), key=_urgency, default=None)
        if status is None:
            return colour, f"Shield: {state}"
        return {3: RED, 2: AMBER}.get(_urgency(status), colour), f"Shield: {state}\n{status.text}"


def _corners(path: np.ndarray) -> np.ndarray:
    """The same line without the points on its straight stretches; a message for each would hold up the robot."""
    bends = np.abs(np.diff(path, 2, axis=0)).max(axis=1, initial=0) > 1e-6
    return path[np.concatenate([[True], bends, [True]])[: len(path)]]


def _urgency(status: Status) -> int:
    return sum(status.reason >= floor for floor in (Reason.DRIVING, Reason.BAD_GOAL, Reason.STALE_SCAN))


def _marker(name: str, kind: int, header: Header, colour: Colour, size: float) -> Marker:
    red, green, blue = colour
    paint = ColorRGBA(r=red, g=green, b=blue, a=1.0)
    return Marker(header=header, ns=name, type=kind, color=paint, scale=Vector3(x=size), frame_locked=True)


def _lines(name: str, header: Header, colour: Colour, polygons: list[np.ndarray], width: float) -> Marker:
    marker = _marker(name, Marker.LINE_LIST, header, colour, width)
    for polygon in polygons:
        corners = [Point(x=x, y=y, z=0.02) for x, y in polygon.tolist()]
        marker.points.extend(end for i, corner in enumerate(corners) for end in (corners[i - 1], corner))
    marker.action = Marker.ADD if polygons else Marker.DELETE
    return marker


def _roas(chain: Chain | None, header: Header) -> Marker:
    subgoals = chain.subgoals[:: 1 + len(chain.subgoals) // ROAS_SHOWN] if chain else ()
    shapes = [outline(*(float(subgoal[name]) for name in ("x", "y", "direction", "level"))) for subgoal in subgoals]
    return _lines("roas", header, BLUE, shapes, 0.008)


def _subgoal(command: Command | None, header: Header, colour: Colour) -> Marker:
    marker = _marker("subgoal", Marker.SPHERE, header, colour, 0.08)
    marker.scale.y = marker.scale.z = marker.scale.x
    if command is None or command.mode == Mode.STOP:
        marker.action = Marker.DELETE
    else:
        marker.pose = convert.to_pose(Pose(command.x, command.y))
    return marker


def _words(text: str, header: Header, colour: Colour) -> Marker:
    marker = _marker("reason", Marker.TEXT_VIEW_FACING, header, colour, 0.0)
    marker.text, marker.scale.z, marker.pose.position.z = text, 0.15, 0.6
    return marker
