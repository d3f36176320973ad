"""The real stack on the wall clock, driven from stop to stop. Unlike a simulation, nothing here waits for it."""

import dataclasses
import itertools
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticArray
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from rclpy.node import Node
from std_msgs.msg import String

from lyapnav.ros import codec, convert, qos
from lyapnav.ros.bringup import Options, interruptible
from lyapnav.ros.bus import Bus
from lyapnav.ros.flatland import FlatPlant
from lyapnav.ros.isolation import isolated
from lyapnav.ros.rig import own_node, spin_until
from lyapnav.ros.simulation import START_UP
from lyapnav.sim.scenario import Scenario, load_scenario
from lyapnav.world.drive import PERIOD
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import GOAL_TOLERANCE, Chain, Outbox, Verdict

WATCHDOGS = ("STALE_", "LEASE_EXPIRED", "NOT_LOCALISED")  # how their reasons begin
TRIP_TIMEOUT = 300.0  # s


class WallPlant(FlatPlant):
    """Stamps its messages with the time of day, as a robot does."""

    def __init__(self, node: Node, scenario: Scenario, seed: int) -> None:
        super().__init__(node, scenario, seed)
        self.simulator.sense()  # Loads the kernels before the clock runs.
        self.simulator.step()
        self.epoch = time.time() - self.simulator.time
        self.scans: deque[float] = deque(maxlen=50)  # when each was published

    def _publish(self, sensed: Outbox) -> None:
        stamp = self.epoch + self.simulator.time
        stamped = {topic: dataclasses.replace(message, stamp=stamp) for topic, message in sensed.items()}
        scan = stamped.pop("scan", None)
        super()._publish(stamped)
        if scan:
            self.scans.append(time.time())
            super()._publish({"scan": scan})


@dataclasses.dataclass
class Log:
    reached: int = 0
    lost: list[str] = dataclasses.field(default_factory=list)  # why, for each goal
    stops: Counter[str] = dataclasses.field(default_factory=Counter)  # by watchdog
    latencies: list[float] = dataclasses.field(default_factory=list)  # s from a scan to the first command made from it
    distance: float = 0.0  # m
    lateness: float = 0.0  # s by which the simulator itself was late, at worst
    contact: bool = False


class Patrol:
    def __init__(self, node: Node, plant: WallPlant, up: "subprocess.Popen[bytes]") -> None:
        self._node, self._plant, self.up = node, plant, up
        self._client = ActionClient(node, NavigateToPose, "navigate_to_pose")
        self._reasons: dict[str, str] = {}  # by node
        self._chains: deque[tuple[int, float, float]] = deque(maxlen=50)  # goal, when scanned, and when made
        self._verdicts: deque[tuple[int, float, float]] = deque(maxlen=50)  # goal, when commanded, and when sent
        self._is_localised = self._is_ready = False
        self.log = Log()
        bus = Bus(node)
        bus.listen(node, "chain", self._on_chain)
        hear: Any = self._on_verdict  # rclpy also takes callbacks of two arguments.
        node.create_subscription(String, "lyapnav/verdict", hear, qos.RELIABLE)
        bus.listen(node, "correction", lambda _: setattr(self, "_is_localised", True))
        node.create_subscription(DiagnosticArray, "diagnostics", self._on_diagnostics, qos.RELIABLE)

    def wait_until_ready(self) -> float:
        """Returns how long that took."""
        began = time.monotonic()
        if not self._run(self._could_drive, START_UP, lambda: None):
            raise RuntimeError(f"The stack was not ready after {START_UP:.0f} s.")
        ready = time.monotonic() - began
        self._run(lambda: False, 1.0, lambda: None)  # Meeting the stack's many topics can stall the simulator itself.
        self.log, self._is_ready = Log(), True
        self._plant.restart_actors()
        return ready

    def drive(self, stops: Sequence[Pose], seconds: float, watch: Callable[[], None]) -> None:
        """The last trip is driven to its end. Raises RuntimeError if one of the stack's processes ends."""
        end = time.monotonic() + seconds
        for stop in itertools.takewhile(lambda _: time.monotonic() < end, itertools.cycle(stops)):
            if failure := self._visit(stop, watch):
                self.log.lost.append(failure)
                self._run(lambda: False, 1.0, watch)
            else:
                self.log.reached += 1

    def close(self) -> None:
        self._client.destroy()

    def _could_drive(self) -> bool:
        """DDS may take seconds longer to connect the monitor to the robot than to open the actions."""
        is_commanded = self._node.count_publishers("cmd_vel") > 1 and self._reasons.get("monitor") == "IDLE"
        return is_commanded and self._is_localised and self._client.server_is_ready()

    def _visit(self, stop: Pose, watch: Callable[[], None]) -> str | None:
        goal = NavigateToPose.Goal(pose=convert.to_pose_stamped(stop, convert.to_header(0.0, "map")))
        answer = self._client.send_goal_async(goal)
        if not self._run(answer.done, 10.0, watch) or not answer.result().accepted:
            return "The goal was not accepted."
        outcome = answer.result().get_result_async()
        if not self._run(outcome.done, TRIP_TIMEOUT, watch):
            return f"There was no result after {TRIP_TIMEOUT:.0f} s."
        if outcome.result().status != GoalStatus.STATUS_SUCCEEDED:
            return str(getattr(outcome.result().result, "error_msg", "") or "The goal was aborted.")
        miss = self._plant.simulator.pose.distance(stop)
        return None if miss <= GOAL_TOLERANCE else f"The robot stopped {miss:.2f} m from the goal."

    def _run(self, done: Callable[[], object], within: float, watch: Callable[[], None]) -> bool:
        plant, log, deadline = self._plant, self.log, time.monotonic() + within
        while not done() and time.monotonic() < deadline:
            due = plant.epoch + plant.simulator.time + PERIOD
            spin_until(self._node, time.monotonic() + max(due - time.time(), 0.001))
            log.lateness = max(log.lateness, time.time() - due)
            truth = plant.step()
            log.distance, log.contact = log.distance + abs(truth.state[3]) * PERIOD, truth.contact
            if self.up.poll() is not None:
                raise RuntimeError("The stack has ended.")
            watch()
        return bool(done())

    def _on_chain(self, chain: Chain) -> None:
        if scans := [sent for sent in self._plant.scans if sent <= chain.stamp]:
            self._chains.append((chain.goal_id, scans[-1], chain.stamp))

    def _on_verdict(self, message: String, info: Any) -> None:
        """The monitor sends it just after cmd_vel, stamped with the time at which the controller made the command."""
        verdict = codec.decode(message.data, Verdict)
        self._verdicts.append((verdict.goal_id, verdict.stamp, info["source_timestamp"] / 1e9))
        while self._chains and self._chains[0][2] < verdict.stamp - 2 * PERIOD:
            goal_id, scanned, refined = self._chains.popleft()
            answers = (sent for goal, made, sent in self._verdicts if goal == goal_id and made >= refined)
            self.log.latencies += [sent - scanned for sent in itertools.islice(answers, 1)]

    def _on_diagnostics(self, array: Any) -> None:
        for entry in array.status:
            name, reason = entry.name.removeprefix("lyapnav: "), entry.values[0].value
            is_new, self._reasons[name] = reason != self._reasons.get(name), reason
            if is_new and self._is_ready and name in ("monitor", "supervisor") and reason.startswith(WATCHDOGS):
                self.log.stops[reason] += 1
                print(f"{name}: {entry.message} (simulator late by up to {self.log.lateness:.2f} s)", flush=True)


@contextmanager
def patrol(scenario_path: Path, seed: int, slam: bool) -> Iterator[Patrol]:
    """The scenario's robot, and `lyapnav up` just started, on a domain of their own."""
    scenario = dataclasses.replace(load_scenario(scenario_path), localisation="slam" if slam else "simulated")
    told = Options.of(scenario, scenario_path)
    command = [
        sys.executable,
        "-m",
        "lyapnav",
        "up",
        "--robot",
        told.robot,
        "--start",
        *map("{:f}".format, scenario.start),
    ]
    command += [*(["--map", told.map] if told.map else []), *["--no-slam"] * (not slam)]
    with ExitStack() as cleanup:
        cleanup.enter_context(interruptible())
        cleanup.enter_context(isolated())
        node = cleanup.enter_context(own_node("simulator"))
        plant = WallPlant(node, scenario, seed)
        up = cleanup.enter_context(subprocess.Popen([*command, "--ros-args", "--log-level", "error"], stdout=2))
        cleanup.callback(up.terminate)
        yield cleanup.enter_context(closing(Patrol(node, plant, up)))
