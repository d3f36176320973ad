"""The animation's frames. Chains and commands were recorded in odom, and are moved into the map here."""

from typing import Any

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
    correction = recording.latest("correction", time)
    odom = correction.pose if correction else recording.scenario.start
    chain, command = recording.latest("chain", time, FRESH), recording.latest("command", time, FRESH)
    subgoals = chain.subgoals[spread(len(chain.subgoals), MAX_SUBGOALS)] if chain else []
    steering = command is not None and command.mode in (Mode.ADVANCE, Mode.PULL_BACK)
    return {
        "t": compact(time),
        "pose": compact((x, y, yaw)),
        "actors": compact([actor.position(time) for actor in recording.scenario.actors]),
        "chain": [_roa(odom, *(subgoal[key] for key in ("x", "y", "direction", "level"))) for subgoal in subgoals],
        "target": _roa(odom, command.x, command.y, command.direction, command.level) if steering else None,
        "route": recording.index("route", time),
        "status": recording.index("status", time),
    }


def _roa(odom: Pose, x: float, y: float, direction: float, level: float) -> list[float]:
    return list(compact((*odom.compose(Pose(x, y, direction)), level)))
