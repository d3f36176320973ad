"""The nodes of one of the stack's processes, built and connected."""

import gc
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import rclpy
from rclpy.node import Node
from rclpy.parameter import Parameter

from lyapnav import stack
from lyapnav.ros import codec
from lyapnav.ros.bringup import Options
from lyapnav.ros.bus import Bus
from lyapnav.ros.lifetime import repeat_until_stopped
from lyapnav.ros.progress import compiling
from lyapnav.ros.pump import Pump
from lyapnav.ros.wires import STANDARD
from lyapnav.ros.wiring import Wiring
from lyapnav.world.settings import Settings


class Process:
    def __init__(self, process: str, encoded_options: str) -> None:
        options = codec.decode(encoded_options, Options)
        settings = options.settings()
        declarations = [node for node in stack.nodes(settings) if node.process == process]
        # Building compiles the kernels. A node joins the graph after that, so to be seen there is to be ready.
        with compiling(process):
            components = {node.name: node.build(settings, ThreadPoolExecutor(1)) for node in declarations}
        self._pump = Pump()
        self._bus = Bus(self._pump.add(Node(declarations[0].name)), _local_topics(settings, process))
        for i, declaration in enumerate(declarations):
            node = self._pump.add(_light_node(declaration.name)) if i else self._bus.node
            Wiring(self._bus, node, declaration, components[declaration.name])
        if stack.PLANNER.name in components:
            self._serve_users(settings, components[stack.PLANNER.name])
            for topic, mask in options.masks().items():
                self._bus.writer(self._bus.node, topic)(mask)

    def spin(self) -> None:
        """Until a signal or a crash."""
        gc.freeze()  # A full collection through all that numba has loaded would stall a callback for 60 ms.
        repeat_until_stopped(self._pump.spin_once, [*self._bus.farewells, self._pump.close, rclpy.try_shutdown])

    def _serve_users(self, settings: Settings, planner: Any) -> None:
        from lyapnav.ros.display import Display  # The monitor's process should not need nav2_msgs.
        from lyapnav.ros.navigator import Navigator
        from lyapnav.ros.standins import StandIns
        from lyapnav.ros.steady_scan import SteadyScan
        from lyapnav.ros.sweep import SweepServices

        node = self._pump.add(_light_node("navigator"))
        navigator = Navigator(self._bus, node, settings, planner.preview)
        SweepServices(self._bus, node, lambda: navigator.active)
        Display(self._bus, node, settings.robot)
        SteadyScan(self._bus, node)
        StandIns(self._bus, self._pump.add(_light_node("nav2_stand_ins")), navigator)
        if settings.map is not None:
            self._bus.writer(node, "map")(settings.map)


def _local_topics(settings: Settings, process: str) -> set[str]:
    """Whatever users say to the stack, they say in the navigation process."""
    if process != stack.PLANNER.process:
        return set()
    elsewhere = {topic for node in stack.nodes(settings) if node.process != process for topic in node.outputs}
    return set(stack.TOPICS) - set(STANDARD) - elsewhere


def _light_node(name: str) -> Node:
    """One that takes its time from the bus, and offers no parameters."""
    return Node(name, start_parameter_services=False, parameter_overrides=[Parameter("use_sim_time", value=False)])
