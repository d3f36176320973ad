"""The wiring's topics, as one process sees them."""

from collections import defaultdict

from rclpy.node import Node

from lyapnav.ros.link import Link, Sink
from lyapnav.ros.wires import COPIES, wire


class Bus(Link):
    """Each topic is subscribed to and decoded once, by the first node that wants it."""

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._listeners: dict[str, list[Sink]] = defaultdict(list)

    def listen(self, node: Node, topic: str, listener: Sink) -> None:
        listeners = self._listeners[topic]
        if not listeners:
            wire(topic).listen(self, node, _to_all(listeners))
        listeners.append(listener)

    def writer(self, node: Node, topic: str) -> Sink:
        sink = wire(topic).writer(self, node)
        return _to_all([COPIES[topic](self, node), sink]) if topic in COPIES else sink


def _to_all(sinks: list[Sink]) -> Sink:
    def send(message: object) -> None:
        for sink in sinks:
            sink(message)

    return send
