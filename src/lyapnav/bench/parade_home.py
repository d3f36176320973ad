"""A home whose short way crosses a hall, down which cats file from a flap to the cupboard under the stairs."""

import math
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from lyapnav.sim.scenario import Actor, Scenario
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import FREE, OCCUPIED, Grid
from lyapnav.world.robot import Robot

RESOLUTION = 0.05  # m
SIZE = (9.0, 8.0)
FLOOR = (  # left, bottom, right, top
    (0.1, 0.1, 3.0, 3.0),  # kitchen
    (3.1, 0.1, 4.1, 3.0),  # hall
    (4.2, 0.1, 8.9, 3.0),  # living room
    (0.1, 3.1, 3.0, 7.9),  # dining room
    (4.2, 3.1, 8.9, 7.9),  # study
    (3.0, 1.1, 4.2, 1.9),  # the hall's two doors
    (0.3, 3.0, 1.1, 3.1),  # the doors of the way round
    (3.0, 7.0, 4.2, 7.8),
    (7.9, 3.0, 8.7, 3.1),
)
DOCK, GOAL = Pose(1.5, 1.5), Pose(6.0, 1.5, math.nan)
LANE = np.array([[3.6, -0.1], [3.6, 3.2]])  # Both ends are inside walls.
RADIUS, SPEED, HEADWAY = 0.12, 0.3, 1.8  # m, m/s, and s from one cat to the next
CATS = 8  # discs, each of which is out of the hall before its turn comes again
USUAL, CHANGED = (60.0, 30.0), (30.0, 45.0)  # s of parade, then of quiet
JITTER = 0.1  # of each, either way
SCHEDULES = ("regular", "changed", "random")


@dataclass(frozen=True, eq=False)
class Cat(Actor):
    entries: list[float]  # when it comes through the flap

    def position(self, time: float) -> tuple[float, float]:
        turn = bisect_right(self.entries, time)
        walked = self.speed * (time - self.entries[turn - 1]) if turn else 0.0
        return float(LANE[0, 0]), float(min(LANE[0, 1] + walked, LANE[1, 1]))


def parade_home(robot: Robot, entries: list[float]) -> Scenario:
    cells = np.full((round(SIZE[1] / RESOLUTION), round(SIZE[0] / RESOLUTION)), OCCUPIED, np.int8)
    for left, bottom, right, top in np.rint(np.array(FLOOR) / RESOLUTION).astype(int):
        cells[bottom:top, left:right] = FREE
    grid = Grid(cells, RESOLUTION, Pose())
    cats = tuple(Cat(RADIUS, SPEED, LANE, entries[i::CATS]) for i in range(CATS))
    return Scenario(robot, grid, grid, DOCK, GOAL, actors=cats, localisation="simulated", timeout=math.inf)


def entries(schedule: str, change: float, end: float, rng: np.random.Generator) -> list[float]:
    """When cats come through the flap. Those of the `changed` schedule keep to another from time `change`."""
    times, now = [], rng.uniform(0, USUAL[1])
    while now < end:
        means = np.array(CHANGED if schedule == "changed" and now >= change else USUAL)
        parade, quiet = (
            rng.exponential(means) if schedule == "random" else means * rng.uniform(1 - JITTER, 1 + JITTER, 2)
        )
        times += np.arange(now, now + parade, HEADWAY).tolist()
        now = times[-1] + max(quiet, HEADWAY)
    return times
