"""Listening to a live graph for `lyapnav doctor`. It publishes nothing, so it cannot move the robot."""

import time
from collections import defaultdict, deque
from functools import partial
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from lyapnav.ros import qos
from lyapnav.ros.frames import Frames
from lyapnav.ros.rig import spin_until

INPUTS: dict[str, tuple[type, Any]] = {
    "scan": (LaserScan, qos.sensor(20)),
    "odom": (Odometry, qos.sensor(50)),
    "map": (OccupancyGrid, qos.latched()),
    "diagnostics": (DiagnosticArray, qos.sensor(50)),
}


class Heard(NamedTuple):
    time: float  # on the clock that the stack would use
    message: Any


class Survey:
    def __init__(self, node: Node, seconds: float) -> None:
        self.node, self.frames = node, Frames(node)
        self.heard: dict[str, deque[Heard]] = defaultdict(lambda: deque(maxlen=1000))
        self.corrected = 0  # times that map -> odom came
        self.frames.listeners.append(self._count_correction)
        for name, (kind, profile) in INPUTS.items():
            node.create_subscription(kind, name, partial(self._hear, name), profile)
        spin_until(node, time.monotonic() + seconds)
        self.now = self._clock()
        self.topics: dict[str, list[str]] = dict(node.get_topic_names_and_types())

    def resolve(self, name: str) -> str:
        return str(self.node.resolve_topic_name(name))

    def publishers(self, name: str) -> list[Any]:
        return list(self.node.get_publishers_info_by_topic(self.resolve(name)))

    def subscribers(self, name: str) -> list[Any]:
        return list(self.node.get_subscriptions_info_by_topic(self.resolve(name)))

    def others(self, name: str, *kinds: str) -> list[str]:
        """Topics of these types, besides `name`."""
        return sorted(
            topic for topic, types in self.topics.items() if {*types} & {*kinds} and topic != self.resolve(name)
        )

    def last(self, name: str) -> Any:
        return self.heard[name][-1].message if self.heard[name] else None

    def _clock(self) -> float:
        return float(self.node.get_clock().now().nanoseconds / 1e9)

    def _count_correction(self, _: object) -> None:
        self.corrected += 1

    def _hear(self, name: str, message: Any) -> None:
        self.heard[name].append(Heard(self._clock(), message))
        if name in ("odom", "map"):
            self.frames.learn(message)
