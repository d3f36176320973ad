"""What the nodes of one process share: a clock, the frames, diagnostics and a slow timer for chores."""

import importlib
import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy

from lyapnav.ros.diagnostics import Diagnostics
from lyapnav.ros.frames import Frames

CHORE_PERIOD = 0.25  # s of wall time
FREEZE = 1.0  # s without chores after which DDS may have dropped messages for us
RESENT = 3.2  # s within which it sends the reliable ones again; Fast DDS's heartbeat is 3 s

Sink = Callable[[Any], None]


def optional(module: str, name: str) -> Any:
    """An interface type, or None if it is not installed."""
    try:
        return getattr(importlib.import_module(module), name, None)
    except ImportError:
        return None


def unwrapping(deliver: Sink) -> Sink:
    """A callback for one of std_msgs' plain values."""
    return lambda message: deliver(message.data)


class Link:
    """rclpy is dear per message, so only `node` listens to /clock and tf."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.frames = Frames(node)
        self.diagnostics = Diagnostics(node)
        self.chores: list[Callable[[], None]] = [self._check_clock, self.diagnostics.repeat]
        self.farewells: list[Callable[[], None]] = []  # run as the process ends
        self._awake, self._caught_up = math.inf, -math.inf
        node.create_timer(CHORE_PERIOD, self._do_chores, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def now(self) -> float:
        return self.node.get_clock().now().nanoseconds / 1e9

    def neighbours(self) -> set[str]:
        """The nodes on the graph, in our namespace."""
        ours = self.node.get_namespace()
        return {name for name, namespace in self.node.get_node_names_and_namespaces() if namespace == ours}

    def is_catching_up(self) -> bool:
        """Whether the process has only just thawed, so that it may not yet know all that it was told."""
        now = time.monotonic()
        if now - self._awake > FREEZE:
            self._caught_up = now + RESENT
        self._awake = now
        return now < self._caught_up

    def once_published(self, topic: str, subscribe: Callable[[], object]) -> None:
        """For topics that few robots have: every subscription slows each wait, even a silent one."""

        def look() -> None:
            if self.node.count_publishers(resolved):
                self.chores.remove(look)
                subscribe()

        resolved = self.node.resolve_topic_name(topic)
        self.chores.append(look)

    def expect_latched(self, topic: str) -> None:
        """DDS gives a latched subscriber nothing from a publisher that is not, and says nothing either."""

        def look() -> None:
            offers = [info.qos_profile.durability for info in self.node.get_publishers_info_by_topic(resolved)]
            unheard = f"A publisher of {resolved} is not heard; make its durability transient local."
            self.diagnostics.fault(f"{topic} QoS", unheard if DurabilityPolicy.VOLATILE in offers else None)

        resolved = self.node.resolve_topic_name(topic)
        self.once_published(topic, lambda: self.chores.append(look))

    def decoding(self, topic: str, decode: Callable[[Any], Any], deliver: Sink) -> Sink:
        """A callback that drops and reports each message for which `decode` raises ValueError."""

        def hear(message: Any) -> None:
            try:
                decoded = decode(message)
            except ValueError as error:
                return self.diagnostics.fault(topic, f"Ignoring {topic}: {error}.")
            self.diagnostics.fault(topic, None)
            deliver(decoded)

        return hear

    def _do_chores(self) -> None:
        self.is_catching_up()
        for chore in tuple(self.chores):
            chore()

    def _check_clock(self) -> None:
        silent = "use_sim_time is on but nothing has come on /clock; start the simulator or turn use_sim_time off."
        self.diagnostics.fault("clock", None if self.now() else silent)
