"""A plant and the running stack, stepped together."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import rclpy
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from lyapnav.ros.bus import Bus
from lyapnav.ros.plant import Plant, Truth
from lyapnav.world.drive import PERIOD
from lyapnav.world.errors import InputError
from lyapnav.world.messages import Verdict

PATIENCE = 1.0  # s of wall time for which the clock waits for the stack


@contextmanager
def own_node(name: str, namespace: str = "", ros_args: Sequence[str] = ()) -> Iterator[Node]:
    """A node with a context and an executor of its own, on the domain that the environment names now."""
    context = rclpy.Context()
    try:
        rclpy.init(args=["--ros-args", *ros_args], context=context, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS cannot start: {str(error).partition(', at ')[0]}") from error
    node = Node(name, namespace=namespace, context=context, start_parameter_services=False)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield node
    finally:
        executor.shutdown()
        node.destroy_node()
        context.try_shutdown()


def spin_until(node: Node, deadline: float, done: Callable[[], object] = lambda: False) -> None:
    """`deadline` is on time.monotonic."""
    executor = cast(Executor, node.executor)
    while not done() and (left := deadline - time.monotonic()) > 0:
        executor.spin_once(min(left, 0.1))


class Rig:
    """Runs in real time, but the clock waits for the stack's commands: on a busy machine a run slows, not fails."""

    def __init__(self, node: Node, plant: Plant, pace: float = 1.0) -> None:
        """`pace` is the real-time factor to aim at."""
        self.node, self.plant, self._pace = node, plant, pace
        self.truth: Truth = plant.step()
        self.bus = Bus(node)
        self._due = time.monotonic()
        self._answered = math.inf  # the stamp of the latest command, while they flow
        self._backlog = -math.inf  # scans that the built-in SLAM has yet to answer, while it does
        self.bus.listen(node, "verdict", self._on_verdict)
        self.bus.listen(node, "scan", lambda _: setattr(self, "_backlog", self._backlog + 1))
        self.bus.listen(node, "localised", lambda _: setattr(self, "_backlog", 0))

    def step(self) -> Truth:
        spin_until(self.node, self._due)
        spin_until(self.node, time.monotonic() + PATIENCE, self._in_step)
        if not self._in_step():
            self._answered, self._backlog = math.inf, -math.inf
        began, before = max(self._due, time.monotonic() - PERIOD / 4), self.truth.time
        self.truth = self.plant.step()
        self._due = max(began + (self.truth.time - before) / self._pace, time.monotonic() + 0.005)
        return self.truth

    def _in_step(self) -> bool:
        return self._answered > self.truth.time - 1.5 * PERIOD and self._backlog < 2

    def _on_verdict(self, verdict: Verdict) -> None:
        self._answered = verdict.stamp
