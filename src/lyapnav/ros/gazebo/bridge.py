"""What ros_gz_bridge does with config/bridge.yaml, for a Gazebo that is stepped from outside."""

import queue
from collections import deque
from functools import partial
from typing import Any

import yaml
from gz.msgs11.clock_pb2 import Clock
from gz.transport14 import Node as GazeboNode
from rclpy.node import Node

from lyapnav.ros import qos
from lyapnav.ros.gazebo.convert import PAIRS, Pair
from lyapnav.world.paths import share


class Bridge:
    """Messages wait in both directions until they are let through. Topics go by their ROS names."""

    def __init__(self, node: Node) -> None:
        self.gazebo = GazeboNode()
        self.latest: dict[str, Any] = {}  # Gazebo's last message on each topic
        self._time = 0.0
        self._arrivals: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._for_ros: list[tuple[str, Any]] = []
        self._for_gazebo: deque[tuple[float, Any, Any]] = deque()
        self._publishers: dict[str, tuple[Any, Pair]] = {}
        self._gazebo_publishers: list[Any] = []
        for entry in yaml.safe_load((share() / "config" / "bridge.yaml").read_bytes()):
            connect = {"GZ_TO_ROS": self._to_ros, "ROS_TO_GZ": self._to_gazebo}[entry["direction"]]
            pair = PAIRS[entry["gz_type_name"], entry["ros_type_name"]]
            connect(node, entry["ros_topic_name"], entry["gz_topic_name"], pair)

    @property
    def connected(self) -> bool:
        return all(publisher.has_connections() for publisher in self._gazebo_publishers)

    def receive(self, timeout: float) -> None:
        """Take in what Gazebo has sent, waiting up to `timeout` for the first message."""
        try:
            while True:
                topic, message = self._arrivals.get(timeout=timeout)
                self.latest[topic], timeout = message, 0
                self._for_ros.append((topic, message))
        except queue.Empty:
            return

    def pass_to_ros(self, time: float) -> None:
        """Publish all that was received, and then the clock, so that timers find fresh inputs."""
        self._time = time
        sec, nsec = divmod(round(time * 1e9), 10**9)
        messages, self._for_ros = [*self._for_ros, ("/clock", Clock(sim={"sec": sec, "nsec": nsec}))], []
        for topic, message in messages:
            if topic in self._publishers:
                publisher, pair = self._publishers[topic]
                publisher.publish(pair.convert(message))

    def pass_to_gazebo(self, until: float) -> None:
        """Send what ROS published up to the simulated time `until`."""
        while self._for_gazebo and self._for_gazebo[0][0] <= until:
            _, publisher, message = self._for_gazebo.popleft()
            publisher.publish(message)

    def close(self) -> None:
        """A callback from Gazebo's thread would crash an interpreter that is shutting down."""
        for topic in self.gazebo.subscribed_topics():
            self.gazebo.unsubscribe(topic)

    def _to_ros(self, node: Node, topic: str, gazebo_topic: str, pair: Pair) -> None:
        if pair.ros is not None:
            self._publishers[topic] = node.create_publisher(pair.ros, topic, qos.RELIABLE), pair
        if pair.gazebo is not Clock:  # It comes a thousand times a second, even when paused; once a step is enough.
            self.gazebo.subscribe(pair.gazebo, gazebo_topic, lambda message: self._arrivals.put((topic, message)))

    def _to_gazebo(self, node: Node, topic: str, gazebo_topic: str, pair: Pair) -> None:
        publisher = self.gazebo.advertise(gazebo_topic, pair.gazebo)
        self._gazebo_publishers.append(publisher)
        node.create_subscription(pair.ros, topic, partial(self._hold, publisher, pair), qos.RELIABLE)

    def _hold(self, publisher: Any, pair: Pair, message: Any) -> None:
        self._for_gazebo.append((self._time, publisher, pair.convert(message)))
