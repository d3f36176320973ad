"""What a Create 3 or TurtleBot 4 offers beyond cmd_vel: hazards, and leaving and finding its dock by itself."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import Float32

from lyapnav.ros import qos
from lyapnav.ros.link import Link, Sink, optional, unwrapping

BUMP, CLIFF = 1, 2  # HazardDetection's types
ZONE = math.pi / 5  # rad; five of them span the bumper
ACTIONS = {"dock": "Dock", "undock": "Undock"}


class Bumps:
    """A bearing on `bump` from any base, and each new bump or cliff on `hazard_detection`."""

    def listen(self, link: Link, node: Node, deliver: Sink) -> None:
        node.create_subscription(Float32, "bump", unwrapping(deliver), qos.sensor(5))
        pressed: set[str] = set()

        def hear(hazards: Any) -> None:
            sensors = {hazard.header.frame_id for hazard in hazards.detections if hazard.type in (BUMP, CLIFF)}
            for sensor in sensors - pressed:
                deliver(bearing(sensor))
            pressed.clear()
            pressed.update(sensors)

        if kind := optional("irobot_create_msgs.msg", "HazardDetectionVector"):
            name = "hazard_detection"
            link.once_published(name, partial(node.create_subscription, kind, name, hear, qos.sensor(10)))

    def writer(self, link: Link, node: Node) -> Sink:
        publisher = node.create_publisher(Float32, "bump", qos.RELIABLE)
        return lambda angle: publisher.publish(Float32(data=angle))


def bearing(sensor: str) -> float:
    """Of a sensor such as `bump_front_left` or `cliff_side_right`."""
    words = sensor.rpartition("/")[2].split("_")
    return (("left" in words) - ("right" in words)) * ZONE * (1 if "front" in words else 2)


class Dock:
    """The base's `dock` and `undock` actions, one at a time. It has them if it publishes `dock_status`."""

    def __init__(self, link: Link, node: Node) -> None:
        self._node = node
        self._clients: dict[str, ActionClient] = {}
        self._handle: Any = None
        self._is_wanted = False
        self._request: Future | None = None
        self.is_docked = False
        self.action: str | None = None  # under way
        if kind := optional("irobot_create_msgs.msg", "DockStatus"):
            node.create_subscription(kind, "dock_status", self._on_status, qos.sensor(1))
        link.farewells.append(self._leave)

    @property
    def exists(self) -> bool:
        return bool(self._clients)

    def start(self, action: str, done: Callable[[bool], None]) -> bool:
        """Returns whether the base could be asked. `done` learns if it worked, unless the action is cancelled."""
        if self.action or not self._clients[action].server_is_ready():
            return False
        self.action, self._is_wanted = action, True
        goal = optional("irobot_create_msgs.action", ACTIONS[action]).Goal()
        self._request = self._clients[action].send_goal_async(goal)
        self._request.add_done_callback(partial(self._on_answer, done))
        return True

    def cancel(self) -> None:
        if self._is_wanted and self._handle:
            self._handle.cancel_goal_async()
        self._is_wanted = False

    def abandon(self) -> None:
        """For a base that has stopped answering."""
        self.cancel()
        self.action = self._handle = None

    def _on_status(self, status: Any) -> None:
        self.is_docked = status.is_docked
        for name, kind in ACTIONS.items():
            if name not in self._clients:
                self._clients[name] = ActionClient(self._node, optional("irobot_create_msgs.action", kind), name)

    def _on_answer(self, done: Callable[[bool], None], request: Future) -> None:
        handle, is_current = request.result(), request is self._request and self.action is not None
        if handle.accepted and not (is_current and self._is_wanted):
            handle.cancel_goal_async()
        if is_current and handle.accepted:
            self._handle = handle
            handle.get_result_async().add_done_callback(partial(self._on_result, done, handle))
        elif is_current:
            self._finish(done)

    def _on_result(self, done: Callable[[bool], None], handle: Any, outcome: Future) -> None:
        if handle is self._handle:
            if outcome.result().status == GoalStatus.STATUS_SUCCEEDED:
                self.is_docked = outcome.result().result.is_docked
            self._finish(done)

    def _finish(self, done: Callable[[bool], None]) -> None:
        worked, was_wanted = self.is_docked == (self.action == "dock"), self._is_wanted
        self.action, self._handle, self._is_wanted = None, None, False
        if was_wanted:
            done(worked)

    def _leave(self) -> None:
        """The base would carry on without us."""
        if self.action:
            self.cancel()
            time.sleep(0.1)
