"""The `ros` and `gazebo` back ends: the real nodes, in their processes and over DDS, against a simulated robot."""

import dataclasses
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from std_srvs.srv import Trigger

from lyapnav.ros import convert
from lyapnav.ros.bringup import Options, Processes, interruptible, ros_arguments
from lyapnav.ros.flatland import FlatPlant
from lyapnav.ros.gazebo import require_gazebo
from lyapnav.ros.isolation import isolated
from lyapnav.ros.plant import Plant
from lyapnav.ros.rig import Rig, own_node
from lyapnav.sim.recording import RECORDED, Recording
from lyapnav.sim.scenario import load_scenario

START_UP = 600.0  # s of wall time; a first run compiles the kernels, perhaps on a slow machine


def run(
    scenario_path: Path, seed: int, backend: str, watch: Callable[[Recording], None], pace: float = 1.0, **choices: Any
) -> Recording:
    """`choices` replace fields of the stack's Options."""
    scenario, plant_type = load_scenario(scenario_path), _plant(backend)
    options = dataclasses.replace(Options.of(scenario, scenario_path), **choices)
    with ExitStack() as cleanup:
        cleanup.enter_context(interruptible())
        print(cleanup.enter_context(isolated()).invitation, file=sys.stderr)
        ros_args = [*ros_arguments(use_sim_time=True), "--log-level", "error"]
        processes = cleanup.enter_context(closing(Processes(options, ros_args)))
        print("Starting the nodes.", file=sys.stderr)
        node = cleanup.enter_context(own_node("simulator"))
        plant = cleanup.enter_context(closing(plant_type(node, scenario, seed)))
        episode = Episode(Rig(node, plant, pace), processes, Recording(scenario, backend))
        return episode.run(watch)


def _plant(backend: str) -> type[Plant]:
    if backend != "gazebo":
        return FlatPlant
    require_gazebo()
    from lyapnav.ros.gazebo.plant import GazeboPlant

    return GazeboPlant


class Episode:
    """Sends the goal as any Nav2 client would, and records what follows."""

    def __init__(self, rig: Rig, processes: Processes, recording: Recording) -> None:
        self._rig, self._processes, self._recording = rig, processes, recording
        self._client = ActionClient(rig.node, NavigateToPose, "navigate_to_pose")
        self._sweep = rig.node.create_client(Trigger, "sweep/start")
        self._began: float | None = None
        self._before: dict[str, Any] = {}  # the latest of each topic until then
        for topic in RECORDED:
            rig.bus.listen(rig.node, topic, partial(self._hear, topic))

    def run(self, watch: Callable[[Recording], None]) -> Recording:
        rig, recording = self._rig, self._recording
        try:
            problem = self._wait_until_ready()
            began = self._begin(send=problem is None)
            while recording.outcome is None and not (problem := problem or self._processes.failure()):
                now, state, contact = rig.step()
                recording.observe(round(now - began, 9), state, contact)
                watch(recording)
        finally:
            self._client.destroy()
        if recording.outcome is None:
            recording.outcome, recording.reason = "refused", str(problem)
        return recording

    def _wait_until_ready(self) -> str | None:
        deadline = time.monotonic() + START_UP
        while not self._is_ready():
            self._rig.step()
            if failure := self._processes.failure():
                return failure
            if time.monotonic() > deadline:
                return f"The stack was not ready after {START_UP:.0f} s."
        return None

    def _is_ready(self) -> bool:
        commanded = self._rig.node.count_publishers("cmd_vel") > 1  # the monitor and its supervisor
        served = self._client.server_is_ready() and self._sweep.service_is_ready()
        return served and commanded and "correction" in self._before

    def _begin(self, send: bool) -> float:
        rig = self._rig
        self._began = rig.truth.time
        for topic, message in self._before.items():
            self._hear(topic, message)
        self._recording.observe(0.0, rig.truth.state, rig.truth.contact)
        rig.plant.restart_actors()
        if send and self._recording.scenario.task == "sweep":
            self._sweep.call_async(Trigger.Request())
        elif send:
            pose = convert.to_pose_stamped(self._recording.scenario.goal, convert.to_header(self._began, "map"))
            self._client.send_goal_async(NavigateToPose.Goal(pose=pose))
        return self._began

    def _hear(self, topic: str, message: Any) -> None:
        if self._began is None:
            self._before[topic] = message
            return
        if hasattr(message, "stamp"):
            message = dataclasses.replace(message, stamp=message.stamp - self._began)
        self._recording.hear(topic, message, round(self._rig.truth.time - self._began, 9))
