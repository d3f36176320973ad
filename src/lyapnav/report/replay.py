"""The animation's frames. Chains and commands were recorded in odom, and are moved into the map here."""

from bisect import bisect_right
from typing import Any

import numpy as np

from lyapnav.report.thinning import compact, spread
from lyapnav.sim.recording import Recording
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import Mode, positions

MAX_FRAMES = 900
MAX_SUBGOALS = 16  # drawn of each chain
MAX_ROUTE_POINTS = 12_000  # of all routes together
MAX_PATH_POINTS = 4000
FRESH = 0.5  # s for which a chain or a command is shown


def describe(recording: Recording) -> dict[str, Any]:
    trace = recording.trace
    frames = [_frame(recording, *trace[i][:4]) for i in spread(len(trace), MAX_FRAMES)]
    shown = {topic: {frame[topic] for frame in frames} - {-1} for topic in ("route", "status")}
    routes = {i: positions(recording.heard["route"][i][1].subgoals) for i in shown["route"]}
    allowance = MAX_ROUTE_POINTS // max(len(routes), 1)
    return {
        "frames": frames,
        "path": compact([trace[i][:3] for i in spread(len(trace), MAX_PATH_POINTS)]),
        "routes": {i: compact(route[spread(len(route), allowance)]) for i, route in routes.items()},
        "statuses": {i: recording.heard["status"][i][1].text for i in shown["status"]},
    }


def _frame(recording: Recording, time: float, x: float, y: float, yaw: float) -> dict[str, Any]:
    correction = _latest(recording, "correction", time, np.inf)
    odom = correction.pose if correction else recording.scenario.start
    chain, command = _latest(recording, "chain", time, FRESH), _latest(recording, "command", time, FRESH)
    subgoals = chain.subgoals[spread(len(chain.subgoals), MAX_SUBGOALS)] if chain else []
    steering = command is not None and command.mode in (Mode.ADVANCE, Mode.PULL_BACK)
    return {
        "t": compact(time),
        "pose": compact((x, y, yaw)),
        "actors": compact([actor.position(time) for actor in recording.scenario.actors]),
        "chain": [_roa(odom, *(subgoal[key] for key in ("x", "y", "direction", "level"))) for subgoal in subgoals],
        "target": _roa(odom, command.x, command.y, command.direction, command.level) if steering else None,
        "route": _index(recording, "route", time),
        "status": _index(recording, "status", time),
    }


def _roa(odom: Pose, x: float, y: float, direction: float, level: float) -> list[float]:
    return list(compact((*odom.compose(Pose(x, y, direction)), level)))


def _index(recording: Recording, topic: str, time: float) -> int:
    """Of the last message heard by `time`; -1 if there is none."""
    return bisect_right(recording.heard[topic], time, key=lambda heard: heard[0]) - 1


def _latest(recording: Recording, topic: str, time: float, max_age: float) -> Any:
    if (index := _index(recording, topic, time)) < 0:
        return None
    heard_at, message = recording.heard[topic][index]
    return message if time - heard_at <= max_age else None
