"""Running a process's callbacks, one at a time. The supervisor imports this too.

rclpy's executor builds a wait set of all that it serves, twice for each message, which costs more than our own work.
So messages and timers go through one lasting wait set, and the executor sleeps in a thread until a request comes.
"""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from rclpy.action import ActionClient, ActionServer
from rclpy.client import Client
from rclpy.exceptions import InvalidHandle
from rclpy.executors import ShutdownException, SingleThreadedExecutor
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.service import Service

PATIENCE = 250_000_000  # ns after which a wait ends anyway, so that signals are heard


class Requests(SingleThreadedExecutor):
    """Serves services and actions alone."""

    def can_execute(self, entity: Any) -> bool:
        is_ours = isinstance(entity, (Service, Client, ActionServer, ActionClient, GuardCondition))
        return is_ours and super().can_execute(entity)

    def serve(self, turn: "threading.RLock") -> None:
        with suppress(ShutdownException):
            while True:
                handler, _, _ = self.wait_for_ready_callbacks()
                with turn:
                    handler()
                if error := handler.exception():
                    raise error


class Pump:
    def __init__(self) -> None:
        self._turn = threading.RLock()  # held by whichever callback runs
        self._requests = Requests()
        self._serving: Future[None] | None = None
        self._nodes: list[Node] = []
        self._sizes = (0, 0)
        self._wait_set: Any = None

    def add(self, node: Node) -> Node:
        self._nodes.append(node)
        self._requests.add_node(node)
        return node

    def spin_once(self) -> None:
        """Wait, and run all that is ready: messages first, so that timers find fresh inputs."""
        self._serving = self._serving or ThreadPoolExecutor(1).submit(self._requests.serve, self._turn)
        if self._serving.done():
            self._serving.result()
        subscriptions = [subscription for node in self._nodes for subscription in node.subscriptions]
        timers = [timer for node in self._nodes for timer in node.timers]
        ready = self._wait(subscriptions, timers)
        with self._turn:
            for subscription in ready:
                _take(subscription)
            for timer in timers:
                if timer.handle.is_timer_ready():
                    timer.handle.call_timer()
                    timer.callback()

    def close(self) -> None:
        self._requests.shutdown()
        if self._serving:
            self._serving.exception()  # Waits for the thread.

    def _wait(self, subscriptions: list[Any], timers: list[Any]) -> list[Any]:
        if self._sizes != (sizes := (len(subscriptions), len(timers))):
            context = self._requests.context.handle
            self._sizes, self._wait_set = sizes, rclpy_implementation.WaitSet(sizes[0], 0, sizes[1], 0, 0, 0, context)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for subscription in subscriptions:
            wait_set.add_subscription(subscription.handle)
        for timer in timers:
            wait_set.add_timer(timer.handle)
        wait_set.wait(PATIENCE)
        ready = wait_set.get_ready_entities("subscription")
        return [subscription for subscription in subscriptions if subscription.handle.pointer in ready]


def _take(subscription: Any) -> None:
    taken = None
    with suppress(InvalidHandle), subscription.handle:  # An earlier callback may have destroyed it.
        taken = subscription.handle.take_message(subscription.msg_type, False)
    if taken:
        subscription.callback(taken[0])
