"""What components tell one another. Stamps are seconds on the stack's clock.

Messages are immutable once sent. Those that travel between our own nodes hold scalars, enums and at most one record
array, so that one codec can carry them all in a standard ROS message.
"""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from lyapnav.world.geometry import Pose

Outbox = dict[str, Any]  # topic -> message

NO_GOAL = 0
GOAL_TOLERANCE = 0.10  # m
ARRIVAL_RADIUS = 0.03  # m from the end of the last chain at which the controller stops

SUBGOAL = np.dtype(
    [
        ("x", float),
        ("y", float),
        ("direction", float),  # rad, in which the plan arrives here
        ("level", float),  # m, of the ROA; 0 until refinement has fitted one
        ("speed", float),  # m/s, the limit on the way here
        ("pinned", bool),  # the band never moves it
    ],
    align=True,
)
SIGHTING = np.dtype([("x", float), ("y", float), ("solid", bool)], align=True)


def positions(records: np.ndarray) -> np.ndarray:
    """The (N, 2) positions of subgoals or sightings."""
    points = np.empty((len(records), 2))
    points[:, 0], points[:, 1] = records["x"], records["y"]
    return points


class Reason(IntEnum):
    """Why the robot is doing what it does, or why a goal ended."""

    IDLE = 0
    DRIVING = 1
    REACHED = 2
    CANCELLED = 3
    PREEMPTED = 4
    PAUSED = 5
    PLANNING = 6
    TELEOP = 7
    HELD = 8
    HIDDEN_SECTORS = 9
    BAD_GOAL = 10
    START_OFF_MAP = 11
    GOAL_OFF_MAP = 12
    START_OCCUPIED = 13
    GOAL_OCCUPIED = 14
    NO_ROUTE = 15
    NO_PROGRESS = 16
    NO_MAP = 17
    NOT_LOCALISED = 18
    CLOCK_RESET = 19
    BLOCKED = 20
    ROA_EXIT = 21
    V_GROWS = 22
    GUARD = 23
    NO_MOTION = 24
    OFF_ROUTINE = 25
    PUSHED = 26
    STALE_SCAN = 30
    STALE_ODOMETRY = 31
    STALE_COMMAND = 32
    LEASE_EXPIRED = 33
    EMERGENCY_STOP = 34
    STALE_CHAIN = 35
    STALE_SUPERVISOR = 36


class Mode(IntEnum):
    """What made a command."""

    STOP = 0
    ADVANCE = 1  # the policy, inside the ROA of the subgoal that it steers to
    PULL_BACK = 2  # the policy, outside every ROA, steering back into the chain
    ALIGN = 3  # the turn on the spot to the final yaw
    ESCAPE = 4  # a short move to gain room


@dataclass(frozen=True, eq=False)
class Scan:
    """Beam i points at angle_min + i * angle_increment from `mount`, seen from above; the increment may be negative."""

    stamp: float
    ranges: np.ndarray  # float64, as the driver gave them
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    mount: Pose  # the lidar in the body frame
    duration: float = 0.0  # s from the first range to the last

    def sweep_time(self, rate: float) -> float:
        """The duration, as far as it is credible for a lidar with that many scans a second."""
        return min(self.duration, 1 / rate) if self.duration > 0 else 0.0


@dataclass(frozen=True)
class Odometry:
    stamp: float
    pose: Pose  # the body in odom
    v: float
    w: float


@dataclass(frozen=True)
class Correction:
    """The map -> odom transform."""

    stamp: float
    pose: Pose  # odom in the map


@dataclass(frozen=True)
class Velocity:
    v: float  # m/s
    w: float  # rad/s


@dataclass(frozen=True)
class Goal:
    """Drive through `poses` in the map frame. Only the last one's yaw counts, and NaN leaves it free."""

    id: int  # never NO_GOAL
    poses: tuple[Pose, ...]
    route: np.ndarray | None = field(default=None, compare=False)  # SUBGOAL, to drive as it is in place of a search


@dataclass(frozen=True)
class Feedback:
    goal_id: int
    pose: Pose  # in the map
    distance_remaining: float
    poses_remaining: int
    replans: int


@dataclass(frozen=True)
class Result:
    """Every goal gets exactly one."""

    goal_id: int
    reason: Reason
    text: str


@dataclass(frozen=True)
class Lease:
    """The planner's word that a goal is still wanted; NO_GOAL ends it."""

    stamp: float
    goal_id: int
    reason: Reason = Reason.IDLE  # what the monitor should say if the robot has nowhere to drive


@dataclass(frozen=True, eq=False)
class Route:
    goal_id: int
    revision: int
    subgoals: np.ndarray  # SUBGOAL, in the map frame
    final_yaw: float = math.nan


@dataclass(frozen=True, eq=False)
class Chain:
    """The stretch of a route just ahead, as far as it is clear."""

    stamp: float
    goal_id: int
    subgoals: np.ndarray  # SUBGOAL, in odom; the first is beside the robot
    is_last: bool  # it ends where the route does
    final_yaw: float  # in odom


@dataclass(frozen=True)
class Progress:
    goal_id: int
    revision: int
    remaining: float  # m along the refined route
    pins_ahead: int  # pinned subgoals not yet passed
    clear: float  # m that the chain reaches
    blocked: bool  # the band cannot mend the route
    giving_way: bool = False  # to something that moves


@dataclass(frozen=True, eq=False)
class Obstacles:
    """How the surroundings differ from the map: solid points that it lacks, and points of it that were seen free."""

    sightings: np.ndarray  # SIGHTING, in the map frame


@dataclass(frozen=True)
class Command:
    """A velocity for the monitor to check, and the subgoal (in odom) that it steers to."""

    stamp: float
    goal_id: int
    v: float
    w: float
    mode: Mode
    x: float = 0.0
    y: float = 0.0
    direction: float = 0.0
    level: float = 0.0
    is_pushed: bool = False  # by something other than the commands


@dataclass(frozen=True)
class Verdict:
    """What the monitor made of one command."""

    stamp: float
    goal_id: int
    reason: Reason  # DRIVING if it found nothing
    value: float  # V, on the monitor's own inputs
    altered: bool  # by the guard


@dataclass(frozen=True)
class Status:
    node: str
    reason: Reason
    text: str  # one plain sentence
