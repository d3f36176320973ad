"""One process of the stack: `python -m lyapnav.ros.host PROCESS OPTIONS [--ros-args ...]`, started by `bringup`."""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from lyapnav import stack
from lyapnav.ros import codec
from lyapnav.ros.bringup import Options
from lyapnav.ros.bus import Bus
from lyapnav.ros.correction import Localiser
from lyapnav.ros.lifetime import end_with_parent, repeat_until_stopped
from lyapnav.ros.progress import compiling
from lyapnav.world.errors import InputError
from lyapnav.world.messages import NO_GOAL, Lease, Outbox
from lyapnav.world.settings import Settings

CATCHING_UP = "This process was frozen, and waits 3 s for any cancel or emergency stop that it missed."


class Wiring:
    """Connects one component to ROS, as its declaration says."""

    def __init__(self, bus: Bus, node: Node, declaration: stack.Node, component: Any) -> None:
        self._bus, self._component = bus, component
        self._writers = {topic: bus.writer(node, topic) for topic in declaration.outputs}
        self._localiser = next((sink for sink in self._writers.values() if isinstance(sink, Localiser)), None)
        self._held: Outbox = {}
        for topic in declaration.inputs:
            bus.listen(node, topic, partial(self._call, f"on_{topic}"))
        if declaration.period is not None:
            node.create_timer(declaration.period, partial(self._call, "tick"), clock=bus.node.get_clock())

    def _call(self, method: str, *message: Any) -> None:
        if self._localiser and self._localiser.replaced:
            return
        if method == "on_lease" and self._withholds(*message):
            return
        self._held.update(getattr(self._component, method)(*message, self._bus.now()) or {})
        if self._localiser is None or self._localiser.may_speak:
            outbox, self._held = self._held, {}
            for topic, output in outbox.items():
                self._writers[topic](output)

    def _withholds(self, lease: Lease) -> bool:
        """A goal is not driven on after a freeze until it is sure that nobody has called it off."""
        withholds = lease.goal_id != NO_GOAL and self._bus.is_catching_up()
        self._bus.diagnostics.fault("process", CATCHING_UP if withholds else None, patience=0.0)
        return withholds


class Host:
    def __init__(self, process: str, options: Options) -> None:
        settings = options.settings()
        declarations = [node for node in stack.nodes(settings) if node.process == process]
        # Building compiles the kernels. A node joins the graph after that, so to be seen there is to be ready.
        with compiling(process):
            components = {node.name: node.build(settings, ThreadPoolExecutor(1)) for node in declarations}
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # rclpy's handlers leave no time for a last zero.
        self._executor = SingleThreadedExecutor()
        self._bus = Bus(Node(declarations[0].name))
        self._executor.add_node(self._bus.node)
        for i, declaration in enumerate(declarations):
            node = self._add_node(declaration.name) if i else self._bus.node
            Wiring(self._bus, node, declaration, components[declaration.name])
        if stack.PLANNER.name in components:
            self._serve_users(settings, components[stack.PLANNER.name])
            for topic, mask in options.masks().items():
                self._bus.writer(self._bus.node, topic)(mask)

    def spin(self) -> None:
        """Until a signal or a crash."""
        gc.freeze()  # A full collection through all that numba has loaded would stall a callback for 60 ms.
        repeat_until_stopped(self._executor.spin_once, [*self._bus.farewells, rclpy.try_shutdown])

    def _add_node(self, name: str) -> Node:
        node = _light_node(name)
        self._executor.add_node(node)
        return node

    def _serve_users(self, settings: Settings, planner: Any) -> None:
        from lyapnav.ros.display import Display  # The monitor's process should not need nav2_msgs.
        from lyapnav.ros.navigator import Navigator
        from lyapnav.ros.standins import StandIns
        from lyapnav.ros.sweep import SweepServices

        node = self._add_node("navigator")
        navigator = Navigator(self._bus, node, settings, planner.preview)
        SweepServices(self._bus, node, lambda: navigator.active)
        Display(self._bus, node, settings.robot)
        StandIns(self._bus, _light_node("nav2_stand_ins"), navigator)
        if settings.map is not None:
            self._bus.writer(node, "map")(settings.map)


def _light_node(name: str) -> Node:
    """One that takes its time from the bus, and adds as little as it can to the executor's wait set."""
    return Node(name, start_parameter_services=False, parameter_overrides=[Parameter("use_sim_time", value=False)])


def main(process: str, options: str, *_ros_args: str) -> int:
    end_with_parent()
    try:
        host = Host(process, codec.decode(options, Options))
    except InputError as error:
        print(f"lyapnav: {error}", file=sys.stderr)
        return 2
    host.spin()
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
