"""The wiring's topics, as one process sees them."""

from collections import defaultdict, deque
from collections.abc import Collection
from functools import partial

from rclpy.node import Node

from lyapnav.ros.link import Link, Sink
from lyapnav.ros.wires import COPIES, wire


class Bus(Link):
    """Each topic is subscribed to and decoded once, by the first node that wants it.

    The `local` ones, which no other process writes, are handed over directly, and published only for onlookers.
    """

    def __init__(self, node: Node, local: Collection[str] = ()) -> None:
        super().__init__(node)
        self._local = local
        self._listeners: dict[str, list[Sink]] = defaultdict(list)
        self._queue: deque[tuple[str, object]] = deque()

    def listen(self, node: Node, topic: str, listener: Sink) -> None:
        listeners = self._listeners[topic]
        if not listeners and topic not in self._local:
            wire(topic).listen(self, node, _to_all(listeners))
        listeners.append(listener)

    def writer(self, node: Node, topic: str) -> Sink:
        sinks: list[Sink] = [
            *([partial(self._hand_over, topic)] if topic in self._local else []),
            *([COPIES[topic](self, node)] if topic in COPIES else []),
            wire(topic).writer(self, node),
        ]
        return _to_all(sinks) if len(sinks) > 1 else sinks[0]

    def _hand_over(self, topic: str, message: object) -> None:
        """What a listener writes in answer waits until all have heard this."""
        self._queue.append((topic, message))
        if len(self._queue) > 1:
            return
        try:
            while self._queue:
                topic, message = self._queue[0]
                for listener in self._listeners[topic]:
                    listener(message)
                self._queue.popleft()
        except Exception as error:
            self.chores.append(partial(_raise, error))  # In an action's callback, rclpy would only log it.
            raise


def _raise(error: Exception) -> None:
    raise error


def _to_all(sinks: list[Sink]) -> Sink:
    def send(message: object) -> None:
        for sink in sinks:
            sink(message)

    return send
