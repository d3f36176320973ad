"""Connecting one component to ROS, as its declaration says."""

import math
from functools import partial
from typing import Any

from rclpy.node import Node

from lyapnav import stack
from lyapnav.ros.bus import Bus
from lyapnav.ros.correction import Localiser
from lyapnav.world.messages import NO_GOAL, Lease, Outbox, Status

CATCHING_UP = "This process was frozen, and waits 3 s for any cancel or emergency stop that it missed."
REPEAT = 0.9  # s within which the same status is not sent again


class Wiring:
    def __init__(self, bus: Bus, node: Node, declaration: stack.Node, component: Any) -> None:
        self._bus, self._component, self._period = bus, component, declaration.period or 0.0
        self._writers = {topic: bus.writer(node, topic) for topic in declaration.outputs}
        self._localiser = next((sink for sink in self._writers.values() if isinstance(sink, Localiser)), None)
        self._held: Outbox = {}
        self._status: Status | None = None
        self._told = self._hurried = -math.inf
        for topic in declaration.inputs:
            bus.listen(node, topic, partial(self._call, f"on_{topic}"))
        if self._period:
            self._timer = node.create_timer(self._period, partial(self._call, "tick"), clock=bus.node.get_clock())
        if declaration.urgent:
            bus.listen(node, declaration.urgent, self._hurry)

    def _hurry(self, _: Any) -> None:
        """Tick now, and a period from now; but not much more often than the period says."""
        if not 0 <= (now := self._bus.now()) - self._hurried < 0.75 * self._period:
            self._hurried = now
            self._timer.reset()
            self._call("tick")

    def _call(self, method: str, *message: Any) -> None:
        if self._localiser and self._localiser.replaced:
            return
        if method == "on_lease" and self._withholds(*message):
            return
        now = self._bus.now()
        self._held.update(getattr(self._component, method)(*message, now) or {})
        if self._held and (self._localiser is None or self._localiser.may_speak):
            outbox, self._held = self._held, {}
            for topic, output in outbox.items():
                if topic != "status" or self._is_news(output, now):
                    self._writers[topic](output)

    def _is_news(self, status: Status, now: float) -> bool:
        if status == self._status and 0 <= now - self._told < REPEAT:
            return False
        self._status, self._told = status, now
        return True

    def _withholds(self, lease: Lease) -> bool:
        """A goal is not driven on after a freeze until it is sure that nobody has called it off."""
        withholds = lease.goal_id != NO_GOAL and self._bus.is_catching_up()
        self._bus.diagnostics.fault("process", CATCHING_UP if withholds else None, patience=0.0)
        return withholds
