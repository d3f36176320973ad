"""The curves under the map, and the events marked on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lyapnav.report.thinning import compact, extremes
from lyapnav.sim.recording import Recording
from lyapnav.world.drive import PERIOD
from lyapnav.world.messages import Mode, Reason

BUCKETS = 500
_STEERING = (Mode.ADVANCE, Mode.PULL_BACK)
_STALE = (Reason.STALE_SCAN, Reason.STALE_ODOMETRY, Reason.STALE_COMMAND, Reason.LEASE_EXPIRED)


def describe(recording: Recording) -> dict[str, Any]:
    trace, heard = np.array(recording.trace), recording.heard
    steering = {command.stamp: command for _, command in heard["command"] if command.mode in _STEERING}
    judged = [(time, verdict) for time, verdict in heard["verdict"] if verdict.stamp in steering]
    curves = {
        "value": [(time, verdict.value) for time, verdict in judged],
        "level": [(time, steering[verdict.stamp].level) for time, verdict in judged],
        "speed": trace[:, [0, 4]],
        "allowed": [(time, velocity.v) for time, velocity in heard["cmd_vel"]],  # in a bag's replay only
        "deviation": np.column_stack([trace[:, 0], recording.deviations()]),
    }
    moments = {
        "shield": [time for time, command in heard["command"] if command.mode == Mode.PULL_BACK],
        "guard": [time for time, verdict in heard["verdict"] if verdict.altered],
        "alarm": [time for time, verdict in heard["verdict"] if verdict.reason in (Reason.ROA_EXIT, Reason.V_GROWS)],
        "stale": [time for time, status in heard["status"] if status.reason in _STALE],
        "escape": [time for time, command in heard["command"] if command.mode == Mode.ESCAPE],
        "replan": [time for time, _ in heard["route"][1:]],
    }
    gap = max(2.5 * PERIOD, trace[-1, 0] / BUCKETS)
    return {
        "curves": {name: _curve(points) for name, points in curves.items()},
        "events": {kind: _spans(times, gap) for kind, times in moments.items()},
    }


def _curve(points: Any) -> list[list[float]]:
    rows = np.reshape(points, (-1, 2))
    rows = rows[np.isfinite(rows[:, 1])]
    return list(compact(rows[extremes(rows[:, 1], BUCKETS)])) if len(rows) else []


def _spans(times: Sequence[float], gap: float) -> list[list[float]]:
    """[first, last] of each bunch of `times` that follow one another within `gap`."""
    bunches = np.split(np.array(times), np.flatnonzero(np.diff(times) > gap) + 1)
    return list(compact([(bunch[0], bunch[-1]) for bunch in bunches if len(bunch)]))
