"""A recorded drive, shown to the guard: where would it have stepped in?"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lyapnav.control.gate import Gate
from lyapnav.mapping.slam import Slam
from lyapnav.sim.lockstep import InlineExecutor
from lyapnav.sim.recording import Recording
from lyapnav.sim.scenario import Scenario
from lyapnav.world.drive import PERIOD
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import FREE, Grid
from lyapnav.world.messages import NO_GOAL, Odometry, Outbox, Reason, Scan, Status, Velocity, Verdict
from lyapnav.world.odometry import OdometryTrail
from lyapnav.world.robot import Robot
from lyapnav.world.settings import Settings

HOLD = 0.5  # s for which a base keeps a command
APART = 0.5  # s between two interventions that count separately
STALE = (Reason.STALE_SCAN, Reason.STALE_ODOMETRY)
PASSED = Status("monitor", Reason.DRIVING, "The guard lets the recorded command pass.")
STILL = Status("monitor", Reason.IDLE, "No motion is asked for.")


@dataclass
class Replayed(Recording):
    """Its trace is the robot's own estimate, and its world the map that the scans make."""

    def summary(self) -> dict[str, Any]:
        verdicts = [verdict for _, verdict in self.heard["verdict"]]
        guarded = self._spans(verdict.stamp for verdict in verdicts if verdict.altered)
        stale = self._spans(verdict.stamp for verdict in verdicts if verdict.reason in STALE)
        causes = sorted({status.text for _, status in self.heard["status"] if status.reason in STALE}, key=len)
        reason = f"The guard would have stepped in {_times(guarded)}, and a watchdog {_times(stale)}."
        return {
            "outcome": "replayed",
            "reason": " ".join(
                filter(None, [reason, *(f"It would have said: {cause}" for cause in causes[-1:]), self.reason])
            ),
            "time": round(self.trace[-1][0], 3),
            "guard_share": sum(verdict.altered for verdict in verdicts) / max(len(verdicts), 1),
            "interventions": guarded,
            "stale": stale,
            "backend": self.backend,
        }

    def _spans(self, moments: Iterable[float]) -> list[dict[str, float]]:
        times, trace = np.fromiter(moments, float), np.array(self.trace)
        bunches = [bunch for bunch in np.split(times, np.flatnonzero(np.diff(times) > APART) + 1) if len(bunch)]
        rows = [(b[0], b[-1], *(np.interp(b[0], trace[:, 0], trace[:, i]) for i in (1, 2))) for b in bunches]
        return [dict(zip(("from", "to", "x", "y"), np.round(row, 2).tolist(), strict=True)) for row in rows]


class Hindsight:
    """The guard's answers move nothing: the robot goes on as it did. Without commands, odometry's speed is judged."""

    def __init__(self, robot: Robot, name: str, has_commands: bool) -> None:
        self._gate, self._slam = Gate(Settings(robot, monitor_only=True)), Slam(Settings(robot), InlineExecutor())
        self._trail, self._has_commands = OdometryTrail(robot.drive), has_commands
        empty = Grid(np.zeros((1, 1), np.int8), 0.05, Pose())
        self._recording = Replayed(Scenario(robot, None, empty, Pose(), Pose(), name=name), "bag")
        self._world, self._status = empty, STILL
        self._correction: Pose | None = None
        self._wanted, self._commanded = Velocity(0.0, 0.0), -math.inf
        self._began = self._due = math.inf  # on the recorder's clock
        self._offset = 0.0  # of the robot's clock from the recorder's

    def run(self, messages: Iterable[tuple[float, str, Any]]) -> Replayed:
        for time, topic, message in messages:
            self._judge_until(time)
            getattr(self, f"_on_{topic}")(message, time)
        recording = self._recording
        if not recording.trace:
            raise InputError("no scan can be placed by the bag's odometry; their stamps must come from one clock")
        world = replace(self._world, cells=np.maximum(self._world.cells, FREE))  # Unseen floor is not drawn as solid.
        start, goal = (Pose(*recording.trace[i][1:4]) for i in (0, -1))
        recording.scenario = replace(recording.scenario, map=world, world=world, start=start, goal=goal)
        return recording

    def _on_odom(self, odometry: Odometry, time: float) -> None:
        self._offset = odometry.stamp - time
        self._trail.add(odometry)
        self._gate.on_odom(odometry, odometry.stamp)
        self._map(self._slam.on_odom(odometry, odometry.stamp))
        if not self._has_commands:
            self._on_cmd_vel(
                Velocity(odometry.v * (abs(odometry.v) > 0.01), odometry.w * (abs(odometry.w) > 0.05)), time
            )

    def _on_scan(self, scan: Scan, time: float) -> None:
        self._gate.on_scan(scan, time + self._offset)
        self._map(self._slam.on_scan(scan, time + self._offset))
        if self._correction and math.isinf(self._began):
            self._began = self._due = time

    def _on_cmd_vel(self, velocity: Velocity, time: float) -> None:
        self._wanted, self._commanded = velocity, time

    def _map(self, outbox: Outbox | None) -> None:
        outbox = outbox or {}
        self._world = outbox.get("map", self._world)
        self._correction = outbox["correction"].pose if "correction" in outbox else self._correction

    def _judge_until(self, time: float) -> None:
        while self._due < time:
            self._judge(self._due)
            is_gap = time - self._due > 60 and self._due - self._commanded > HOLD
            self._due = time if is_gap else self._due + PERIOD

    def _judge(self, time: float) -> None:
        recording, odometry, elapsed = self._recording, self._trail.latest, time - self._began
        assert odometry and self._correction
        recording.trace.append((elapsed, *self._correction.compose(odometry.pose), odometry.v, odometry.w))
        wanted = self._wanted if time - self._commanded < HOLD else Velocity(0.0, 0.0)
        outbox = self._gate.on_teleop(wanted, time + self._offset) or {}
        self._status = outbox.get("status", self._status)
        status = self._status if self._status.reason in (Reason.GUARD, *STALE) else PASSED
        if wanted.v or wanted.w:
            recording.hear(
                "verdict", Verdict(elapsed, NO_GOAL, status.reason, 0.0, status.reason == Reason.GUARD), elapsed
            )
        recording.hear("status", status if wanted.v or wanted.w else STILL, elapsed)
        recording.heard["cmd_vel"].append((elapsed, outbox.get("cmd_vel", Velocity(0.0, 0.0))))


def _times(spans: list[Any]) -> str:
    return {0: "nowhere", 1: "once"}.get(len(spans), f"{len(spans)} times")
