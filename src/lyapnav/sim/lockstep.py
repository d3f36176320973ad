"""The `builtin` back end: the wiring and the simulator in one process, in lockstep and deterministically."""

from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

from lyapnav import stack
from lyapnav.sim.recording import Recording
from lyapnav.sim.simulator import Simulator
from lyapnav.world.messages import Goal, Outbox
from lyapnav.world.settings import Settings
from lyapnav.world.sweep import Order


class InlineExecutor(Executor):
    """Does slow work at once, since simulated time waits for it."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(function(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


class Lockstep:
    """`tamper(topic, message)` may change a message in flight, or drop it by returning None: faults and attacks."""

    def __init__(
        self, simulator: Simulator, settings: Settings | None = None, tamper: Callable[[str, Any], Any] | None = None
    ) -> None:
        settings = settings or simulator.scenario.settings()
        self.simulator = simulator
        self.recording = Recording(simulator.scenario)
        self._tamper = tamper
        self._nodes = stack.nodes(settings)
        self.components = {node.name: node.build(settings, InlineExecutor()) for node in self._nodes}
        self._due = {node.name: 0.0 for node in self._nodes}
        self._listeners: dict[str, list[str]] = defaultdict(list)
        for node in self._nodes:
            for topic in node.inputs:
                self._listeners[topic].append(node.name)
        if settings.map is not None:
            self.publish({"map": settings.map})

    def publish(self, outbox: Outbox | None) -> None:
        """Deliver these messages, and all that they cause."""
        now = self.simulator.time
        queue = deque((outbox or {}).items())
        while queue:
            topic, message = queue.popleft()
            if self._tamper and (message := self._tamper(topic, message)) is None:
                continue
            self.recording.hear(topic, message, now)
            if topic == "cmd_vel":
                self.simulator.command(message)
            for name in self._listeners[topic]:
                queue.extend((getattr(self.components[name], f"on_{topic}")(message, now) or {}).items())

    def step(self) -> None:
        simulator = self.simulator
        self.publish(simulator.sense())
        for node in self._nodes:
            if node.period is not None and simulator.time >= self._due[node.name] - 1e-9:
                self._due[node.name] = simulator.time + node.period
                self.publish(self.components[node.name].tick(simulator.time))
        simulator.step()
        self.recording.observe(simulator.time, simulator.state, simulator.contact)

    def run(self, watch: Callable[[Recording], None] = lambda _: None) -> Recording:
        """Send the scenario's goal or start its sweep, and step until the run has an outcome."""
        simulator = self.simulator
        self.recording.observe(simulator.time, simulator.state, simulator.contact)
        scenario = simulator.scenario
        self.publish({"sweep_order": Order.START} if scenario.task == "sweep" else {"goal": Goal(1, (scenario.goal,))})
        while self.recording.outcome is None:
            self.step()
            watch(self.recording)
        return self.recording
