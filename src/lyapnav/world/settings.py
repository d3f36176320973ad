"""What a user chooses when starting the stack."""

import math
from dataclasses import dataclass
from pathlib import Path

from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.robot import Robot

REFINEMENTS = ("none", "band", "learned")


@dataclass(frozen=True)
class Settings:
    robot: Robot
    map: Grid | None = None  # a saved map; without one the stack explores, and may plan through unknown space
    slam: bool = True  # run the built-in SLAM; otherwise `map` and `correction` come from outside
    start: Pose | None = None  # localisation's initial pose
    planner: str = "astar"
    max_speed: float = math.inf  # m/s, below the profile's
    guard: bool = True  # off only for experiments in simulation
    monitor_only: bool = False  # only guard the velocities on `teleop`; this needs no weights
    charger: Pose | None = None  # where a sweep ends; by default, where it starts
    sweep_file: Path | None = None  # keeps a sweep's progress across restarts
    weights: Path | None = None  # instead of those that lyapnav finds for the robot
    refinement: str = "band"  # one of REFINEMENTS

    @property
    def explores(self) -> bool:
        return self.map is None
