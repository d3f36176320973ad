"""The wiring, declared once. The lockstep runner and the ROS layer both execute it.

A component is a plain class that knows nothing of ROS. For each input it has a method `on_<topic>(message, now)`, and
if it has a period, `tick(now)`. Each returns the messages to publish, by topic, or None.
"""

import pkgutil
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

from lyapnav.world import messages, sweep
from lyapnav.world.drive import PERIOD
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.passages import Forecasts
from lyapnav.world.settings import Settings
from lyapnav.world.zones import SpeedMask

TOPICS: dict[str, type] = {
    # From the robot and its localisation.
    "map": Grid,
    "scan": messages.Scan,
    "odom": messages.Odometry,
    "correction": messages.Correction,
    "initialpose": Pose,
    "bump": float,  # the bearing at which the bumper was pressed
    # From the user to the monitor.
    "estop": bool,
    "teleop": messages.Velocity,  # or any other source to be guarded
    # Between the user and the planner.
    "goal": messages.Goal,
    "cancel": int,
    "forget": bool,
    "pause": bool,
    "keepout": Grid,
    "speed_mask": SpeedMask,
    "feedback": messages.Feedback,
    "result": messages.Result,
    # Between the user, the base and the sweeper.
    "sweep_order": sweep.Order,
    "sweep_area": sweep.Area,
    "charger": Pose,
    "battery": sweep.Battery,
    "undock": bool,
    "sweep": sweep.SweepReport,
    "swept": Grid,
    # Between our nodes.
    "localised": bool,  # the built-in SLAM's answer to each scan
    "supervised": bool,  # the heartbeat of the supervisor, which exists only under ROS
    "lease": messages.Lease,
    "route": messages.Route,
    "progress": messages.Progress,
    "obstacles": messages.Obstacles,
    "felt": messages.Obstacles,
    "forecasts": Forecasts,
    "chain": messages.Chain,
    "command": messages.Command,
    "verdict": messages.Verdict,
    # To the robot and whoever watches.
    "cmd_vel": messages.Velocity,
    "status": messages.Status,
}
LATCHED = frozenset({"estop", "map", "route", "keepout", "speed_mask"})


@dataclass(frozen=True)
class Node:
    name: str
    component: str  # MODULE:CLASS, so that a process imports only its own
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    period: float | None
    process: str
    urgent: str | None = None  # an input that brings the next tick forward; in lockstep, ticks follow inputs anyway
    has_slow_work: bool = False  # Too slow for a callback, it goes to an executor.

    def build(self, settings: Settings, executor: Executor) -> Any:
        kind = pkgutil.resolve_name(f"lyapnav.{self.component}")
        return kind(settings, executor) if self.has_slow_work else kind(settings)


SLAM = Node(
    "slam",
    "mapping.slam:Slam",
    inputs=("odom", "scan", "initialpose"),
    outputs=("map", "correction", "localised", "status"),
    period=None,
    process="slam",
    has_slow_work=True,
)
SWEEPER = Node(
    "sweeper",
    "planning.sweeping.sweeper:Sweeper",
    inputs=(
        *("map", "odom", "correction", "keepout", "obstacles", "felt", "goal", "progress", "result"),
        *("sweep_order", "sweep_area", "charger", "battery"),
    ),
    outputs=("goal", "cancel", "undock", "sweep", "swept"),
    period=0.1,
    process="navigation",
    has_slow_work=True,
)
ROUTINES = Node(
    "routines",
    "routines.watcher:Watcher",
    inputs=("map", "odom", "correction", "scan", "command", "verdict"),
    outputs=("forecasts", "status"),
    period=None,
    process="navigation",
)
PLANNER = Node(
    "planner",
    "planning.planner:Planner",
    inputs=(
        "map",
        "odom",
        "correction",
        "scan",
        "localised",
        "goal",
        "cancel",
        "progress",
        "obstacles",
        "forget",
        "pause",
        "keepout",
        "bump",
        "verdict",
        "forecasts",
    ),
    outputs=("route", "felt", "lease", "feedback", "result", "status"),
    period=0.1,
    process="navigation",
    has_slow_work=True,
)
REFINEMENT = Node(
    "refinement",
    "refinement.refiner:Refiner",
    inputs=("map", "odom", "correction", "scan", "route", "lease", "forget", "keepout", "speed_mask", "felt"),
    outputs=("chain", "progress", "obstacles"),
    period=None,
    process="navigation",
)
CONTROLLER = Node(
    "controller",
    "control.controller:Controller",
    inputs=("odom", "chain", "lease", "cmd_vel", "verdict"),
    outputs=("command",),
    period=PERIOD,
    process="navigation",
    urgent="chain",
)
MONITOR = Node(
    "monitor",
    "control.monitor:Monitor",
    inputs=("odom", "scan", "estop", "teleop", "supervised", "lease", "command"),
    outputs=("cmd_vel", "verdict", "status"),
    period=PERIOD / 2,
    process="monitor",
)
MONITOR_ALONE = replace(
    MONITOR, component="control.gate:Gate", inputs=MONITOR.inputs[:5], outputs=("cmd_vel", "status")
)


def nodes(settings: Settings) -> list[Node]:
    """The nodes to run, in the order in which data flows."""
    if settings.monitor_only:
        return [MONITOR_ALONE]
    return [*([SLAM] if settings.slam else []), SWEEPER, PLANNER, REFINEMENT, CONTROLLER, MONITOR, ROUTINES]
