"""What the nodes of one process share: a clock, the frames, diagnostics and a slow timer for chores."""

from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from lyapnav.ros.diagnostics import Diagnostics
from lyapnav.ros.frames import Frames

CHORE_PERIOD = 0.25  # s of wall time


class Link:
    """rclpy is dear per message, so only `node` listens to /clock and tf."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.frames = Frames(node)
        self.diagnostics = Diagnostics(node)
        self.chores: list[Callable[[], None]] = [self._check_clock, self.diagnostics.repeat]
        self.farewells: list[Callable[[], None]] = []  # run as the process ends
        node.create_timer(CHORE_PERIOD, self._do_chores, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def now(self) -> float:
        return self.node.get_clock().now().nanoseconds / 1e9

    def sees(self, *names: str) -> bool:
        """Whether all these nodes are on the graph, in our namespace."""
        graph = self.node.get_node_names_and_namespaces()
        return all((name, self.node.get_namespace()) in graph for name in names)

    def _do_chores(self) -> None:
        for chore in tuple(self.chores):
            chore()

    def _check_clock(self) -> None:
        silent = "use_sim_time is on but nothing has come on /clock; start the simulator or turn use_sim_time off."
        self.diagnostics.fault("clock", None if self.now() else silent)
