"""What happened in a run, on any back end: the truth, what the stack said, and the figures made from both."""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lyapnav.sim import coverage
from lyapnav.sim.scenario import Scenario
from lyapnav.world.drive import State
from lyapnav.world.geometry import path_distance
from lyapnav.world.messages import GOAL_TOLERANCE, Mode, Reason, positions
from lyapnav.world.sweep import Phase

RECORDED = ("odom", "correction", "route", "chain", "command", "verdict", "status", "result", "sweep")


@dataclass
class Recording:
    """A back end calls `hear` and `observe` until `outcome` is set. Times count from when the goal was sent."""

    scenario: Scenario
    backend: str = "builtin"
    trace: list[tuple[float, ...]] = field(default_factory=list)  # true t, x, y, yaw, v, w
    heard: dict[str, list[tuple[float, Any]]] = field(default_factory=lambda: defaultdict(list))  # by topic
    outcome: str | None = None  # reached, contact, timeout or refused
    reason: str = ""

    def hear(self, topic: str, message: Any, time: float) -> None:
        if topic in RECORDED:
            self.heard[topic].append((time, message))

    def index(self, topic: str, time: float) -> int:
        """Of the last message heard by `time`; -1 if there is none."""
        return bisect_right(self.heard[topic], time, key=lambda heard: heard[0]) - 1

    def latest(self, topic: str, time: float, max_age: float = math.inf) -> Any:
        """The last message heard by `time`, or None."""
        if (index := self.index(topic, time)) < 0:
            return None
        heard_at, message = self.heard[topic][index]
        return message if time - heard_at <= max_age else None

    def observe(self, time: float, state: State, contact: bool) -> None:
        """Note the true state, and judge the run by it."""
        self.trace.append((time, *state))
        if contact:
            self.outcome, self.reason = "contact", f"The robot touched something at ({state[0]:.2f}, {state[1]:.2f})."
        elif (ending := self._ending()) and abs(state[3]) < 0.01:
            self._judge(*ending, state)
        elif time >= self.scenario.timeout:
            last = self.heard["status"][-1][1].text if self.heard["status"] else ""
            self.outcome, self.reason = "timeout", f"Not there after {self.scenario.timeout:g} s. {last}".strip()

    def _ending(self) -> tuple[bool, str] | None:
        """Whether the stack says that it succeeded, and its words, once the task is over."""
        if self.scenario.task == "sweep":
            report = self.heard["sweep"][-1][1] if self.heard["sweep"] else None
            has_ended = report and report.phase >= Phase.PAUSED and not report.phase.is_under_way
            return (report.phase == Phase.DONE, report.text) if report and has_ended else None
        result = self.heard["result"][-1][1] if self.heard["result"] else None
        return (result.reason == Reason.REACHED, result.text) if result else None

    def _judge(self, succeeded: bool, text: str, state: State) -> None:
        miss = math.dist(state[:2], self.scenario.goal[:2])
        self.outcome, self.reason = "reached" if succeeded else "refused", text
        if self.outcome == "reached" and miss > GOAL_TOLERANCE:
            self.outcome, self.reason = "refused", f"The robot stopped {miss:.2f} m from the goal: its pose is off."

    def deviations(self) -> np.ndarray:
        """At each step of the trace, the true distance from the planner's route in force."""
        routes = [(time, positions(route.subgoals)) for time, route in self.heard["route"]]
        in_force = np.searchsorted([time for time, _ in routes], [row[0] for row in self.trace], side="right") - 1
        rows = zip(self.trace, in_force, strict=True)
        return np.array([path_distance(row[1], row[2], routes[i][1]) if i >= 0 else 0.0 for row, i in rows])

    def pose_error(self) -> float | None:
        """The root mean square distance from the position that the stack believed to the true one, if it had any."""
        times, xs, ys = np.array(self.trace)[:, :3].T.copy()
        misses = [
            math.dist(correction.pose.compose(odom.pose)[:2], [np.interp(odom.stamp, times, true) for true in (xs, ys)])
            for time, odom in self.heard["odom"]
            if (correction := self.latest("correction", time))
        ]
        return float(np.sqrt(np.mean(np.square(misses)))) if misses else None

    def shares(self) -> tuple[float, float]:
        """Of the commands that asked for motion, the shares altered by the guard, and sent just as the policy gave."""
        moving = {command.stamp: command for _, command in self.heard["command"] if command.v or command.w}
        verdicts = [verdict for _, verdict in self.heard["verdict"] if verdict.stamp in moving]
        altered = sum(verdict.altered for verdict in verdicts)
        own = sum(moving[v.stamp].mode in (Mode.ADVANCE, Mode.PULL_BACK) and not v.altered for v in verdicts)
        return altered / max(len(verdicts), 1), own / max(len(verdicts), 1)

    def summary(self) -> dict[str, Any]:
        guard_share, policy_share = self.shares()
        return {
            "outcome": self.outcome,
            "reason": self.reason,
            "time": round(self.trace[-1][0], 3),
            "max_deviation": float(self.deviations().max()),
            "guard_share": guard_share,
            "policy_share": policy_share,
            "pose_error": self.pose_error(),
            "replans": max(len(self.heard["route"]) - 1, 0),
            "localisation": self.scenario.localisation,
            "backend": self.backend,
            "task": self.scenario.task,
            **(self._sweep_figures() if self.scenario.task == "sweep" else {}),
        }

    def _sweep_figures(self) -> dict[str, Any]:
        truth = coverage.measure(self.scenario, np.array(self.trace)[:, 1:3])
        report = self.heard["sweep"][-1][1].as_dict() if self.heard["sweep"] else {}
        return {
            "coverage": truth.share,
            "swept_area": truth.area,
            "distance": truth.distance,
            "reported_coverage": report.get("share", 0.0),
            "missed": report.get("missed", []),
        }

    def write_trace(self, path: Path) -> None:
        np.savetxt(path, self.trace, fmt="%.6f", delimiter=",", header="t,x,y,yaw,v,w", comments="")
