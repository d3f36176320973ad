"""Scenario files: a robot, a world, and a job to do in it."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lyapnav.world.errors import InputError
from lyapnav.world.fields import Fields, suggestion
from lyapnav.world.geometry import Pose, arc_lengths
from lyapnav.world.grid import Grid
from lyapnav.world.mapfile import load_map
from lyapnav.world.paths import share
from lyapnav.world.robot import Robot, load_robot
from lyapnav.world.settings import Settings

SWEEP_TIMEOUT = 14_400.0  # s
_KEYS = ("version", "robot", "map", "world", "start", "goal", "task", "obstacles", "actors", "localisation", "timeout")


@dataclass(frozen=True)
class Obstacle:
    x: float
    y: float
    radius: float


@dataclass(frozen=True, eq=False)
class Actor:
    """A disc that walks its route and back, over and over, and minds nobody."""

    radius: float
    speed: float
    route: np.ndarray  # (N, 2)

    @cached_property
    def _arcs(self) -> np.ndarray:
        return arc_lengths(self.route)

    def position(self, time: float) -> tuple[float, float]:
        length = max(self._arcs[-1], 1e-9)
        arc = length - abs(self.speed * time % (2 * length) - length)
        return float(np.interp(arc, self._arcs, self.route[:, 0])), float(np.interp(arc, self._arcs, self.route[:, 1]))


@dataclass(frozen=True)
class Scenario:
    robot: Robot
    map: Grid | None  # what the robot is told
    world: Grid  # what is really there; cells that are not free are solid
    start: Pose
    goal: Pose  # its yaw is NaN if any will do
    task: str = "goto"
    obstacles: tuple[Obstacle, ...] = ()
    actors: tuple[Actor, ...] = ()
    localisation: str = "slam"
    timeout: float = 120.0  # s
    name: str = "scenario"

    def settings(self) -> Settings:
        """What the stack is told."""
        return Settings(self.robot, self.map, slam=self.localisation == "slam", start=self.start, charger=self.goal)


def find_scenario(name: str) -> Path:
    """A scenario file's path, or that of the shipped one called `name`."""
    shipped = {path.stem: path for path in (share() / "config" / "scenarios").glob("*.yaml")}
    if Path(name).is_file() or Path(name).suffix:
        return Path(name)
    if name not in shipped:
        raise InputError(f"{name!r} is neither a file nor a shipped scenario; {suggestion(name, shipped)}")
    return shipped[name]


def load_scenario(path: Path) -> Scenario:
    fields = Fields.read(path)
    fields.require_version(1)
    if "image" in fields and "resolution" in fields:
        raise InputError(f"{path} is a map; write a scenario that names it as 'map', with 'start' and 'goal'")
    fields.allow_only(*_KEYS)
    if "map" not in fields and "world" not in fields:
        raise InputError(f"{path}: there is nothing to drive in; give 'map', 'world' or both")
    files = {key: path.parent / os.path.expanduser(fields.text(key)) for key in ("map", "world") if key in fields}
    grids = {key: load_map(file) for key, file in files.items()}
    task = fields.choice("task", ("goto", "sweep"), Scenario.task)
    return Scenario(
        robot=load_robot(fields.text("robot", "sweeper"), path.parent),
        map=grids.get("map"),
        world=grids.get("world") or grids["map"],
        start=Pose(*fields.numbers("start", "x, y, yaw", "x, y")),
        goal=Pose(*(*fields.numbers("goal", "x, y", "x, y, yaw"), math.nan)[:3]),
        task=task,
        obstacles=tuple(map(_obstacle, fields.sections("obstacles"))),
        actors=tuple(map(_actor, fields.sections("actors"))),
        localisation=fields.choice("localisation", ("slam", "simulated"), Scenario.localisation),
        timeout=fields.number("timeout", SWEEP_TIMEOUT if task == "sweep" else Scenario.timeout, low=0.1, high=86_400),
        name=path.stem,
    )


def _obstacle(fields: Fields) -> Obstacle:
    fields.allow_only("at", "radius")
    x, y = fields.numbers("at", "x, y")
    return Obstacle(x, y, fields.number("radius", low=0.001, high=100))


def _actor(fields: Fields) -> Actor:
    fields.allow_only("radius", "speed", "route")
    radius, speed = fields.number("radius", low=0.001, high=100), fields.number("speed", low=0, high=20)
    return Actor(radius, speed, np.array(fields.points("route", 1)))
