"""`lyapnav bench crowd`: crossing the flow of recorded pedestrians, who ignore the robot."""

import argparse
import math
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lyapnav.bench.campaign import add_cluster, run_all
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.scenario import Actor, Scenario
from lyapnav.sim.simulator import STEP, Simulator
from lyapnav.world.errors import InputError
from lyapnav.world.footprint import body_distance
from lyapnav.world.geometry import Pose, segment_distance, wrap
from lyapnav.world.grid import Grid
from lyapnav.world.messages import GOAL_TOLERANCE, Goal, Reason
from lyapnav.world.reply import Reply, add_json, positive, table
from lyapnav.world.robot import Robot, load_robot

SCENES = ("zara01", "zara02")
FRAME_RATE = 25.0
RADIUS = 0.25  # m, of a person
CLEAR = 1.0  # m between the robot and everyone at the start
TIME_LIMIT = 60.0  # s
TOWARDS = 0.05  # m/s of the touching point, above which a contact is the robot's fault ...
IN_VIEW = 1.0  # ... if the lidar had shown the person for this many seconds
AWAY = (1e3, 1e3)  # where people are before and after their recording


@dataclass(frozen=True, eq=False)
class Walker(Actor):
    times: np.ndarray

    def position(self, time: float) -> tuple[float, float]:
        if not self.times[0] <= time <= self.times[-1]:
            return AWAY
        return float(np.interp(time, self.times, self.route[:, 0])), float(
            np.interp(time, self.times, self.route[:, 1])
        )


@dataclass(frozen=True)
class Job:
    scene: Path
    robot: str
    seed: tuple[int, int]


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("crowd", help="cross the UCY pedestrians' main flow")
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder with zara01.csv and zara02.csv")
    parser.add_argument("--robots", nargs="+", default=["sweeper", "jackal"])
    parser.add_argument("--scenes", nargs="+", default=SCENES)
    parser.add_argument("--runs", type=positive, default=200, help="crossings of each scene by each robot")
    parser.add_argument("--seed", type=int, default=0)
    add_cluster(parser)
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    scenes = [next(args.data.rglob(f"{scene}.csv"), args.data / f"{scene}.csv") for scene in args.scenes]
    cells = [(scene, robot) for robot in args.robots for scene in scenes]
    runs = run_all(
        episode, [Job(*cell, (abs(args.seed), i)) for cell in cells for i in range(args.runs)], "crowd", args.cluster
    )
    rows = []
    for index, (scene, robot) in enumerate(cells):
        ours = runs[index * args.runs : (index + 1) * args.runs]
        counts = {key: sum(run[key] for run in ours) for key in ("arrived", "touched", "at_fault")}
        median = float(np.median([run["time"] for run in ours]))
        rows.append({"robot": robot, "scene": scene.stem, "runs": args.runs, **counts, "median_time": median})
    return Reply({"cells": rows, "runs": runs}, table(rows))


@cache
def _people(path: Path) -> list[Walker]:
    try:
        frame, person, x, y = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True, encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}; expected a CSV file with the columns frame,id,x,y") from error
    rows = [np.flatnonzero(person == one) for one in np.unique(person)]
    return [Walker(RADIUS, 0.0, np.column_stack([x[own], y[own]]), frame[own] / FRAME_RATE) for own in rows]


def _crossing(people: list[Walker], robot: Robot, rng: np.random.Generator) -> Scenario:
    """Square across the main flow, at a random place and time, from a metre before 96% of it to a metre beyond."""
    points = np.vstack([person.route for person in people])
    along, across = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2]
    sides = np.percentile(points @ across, [2, 98]) + np.array([-1.0, 1.0])
    while True:
        start, goal = np.outer(rng.permutation(sides), across) + along * rng.uniform(
            *np.percentile(points @ along, [10, 90])
        )
        begin = rng.uniform(0, max(person.times[-1] for person in people) - TIME_LIMIT)
        present = [person for person in people if person.times[-1] >= begin and person.times[0] <= begin + TIME_LIMIT]
        actors = tuple(replace(person, times=person.times - begin) for person in present)
        if all(math.dist(a.position(0.0), start) >= CLEAR + RADIUS + robot.footprint.turning_radius for a in actors):
            break
    plain = Grid(np.zeros((80, 80), np.int8), 1.0, Pose(*(start - 40).tolist()))
    pose = Pose(*start.tolist())._replace(yaw=math.atan2(*(goal - start)[::-1]))
    # The scene has nothing fixed to localise by.
    return Scenario(
        robot, None, plain, pose, Pose(*goal.tolist())._replace(yaw=math.nan), actors=actors, localisation="simulated"
    )


def episode(job: Job) -> dict[str, Any]:
    rng = np.random.default_rng(job.seed)
    scenario = _crossing(_people(job.scene), load_robot(job.robot), rng)
    simulator = Simulator(scenario, int(rng.integers(2**31)))
    lockstep, referee = Lockstep(simulator), Referee(simulator)
    lockstep.publish({"goal": Goal(1, (scenario.goal,))})
    while simulator.time < TIME_LIMIT and not lockstep.recording.heard["result"]:
        lockstep.step()
        referee.watch()
    reached = any(result.reason == Reason.REACHED for _, result in lockstep.recording.heard["result"])
    arrived = reached and simulator.pose.distance(scenario.goal) <= GOAL_TOLERANCE
    return {"seed": job.seed, "arrived": arrived, "time": simulator.time, **referee.verdict}


class Referee:
    """Judges each contact as it begins. The run goes on, since the people walk through the robot."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._robot = simulator, simulator.scenario.robot
        self._seen_for = np.zeros(len(simulator.scenario.actors))
        self._touching: set[int] = set()
        self.verdict = {"touched": False, "at_fault": False}

    def watch(self) -> None:
        simulator, body = self._simulator, self._robot.footprint
        people = simulator.pose.inverse().apply(simulator.actor_positions)
        present = np.flatnonzero(np.hypot(*people.T) < self._robot.lidar.range_max).tolist()
        touching = {i for i in present if body_distance(people[i, 0], people[i, 1], *body) <= RADIUS}
        for i in touching - self._touching:
            self.verdict["touched"], is_towards = True, approach(simulator, *people[i]) > TOWARDS
            self.verdict["at_fault"] |= bool(self._seen_for[i] >= IN_VIEW and is_towards)
        self._touching, places = touching, people[present].tolist()
        self._seen_for[present] += [STEP * self._in_view(x, y, places) for x, y in places]

    def _in_view(self, x: float, y: float, everyone: list[list[float]]) -> bool:
        """Whether the line to the person's centre is free, so that at least half of them shows."""
        mount, lidar = self._robot.lidar.mount, self._robot.lidar
        ahead = abs(wrap(math.atan2(y - mount.y, x - mount.x) - mount.yaw)) <= lidar.field_of_view / 2
        others = (other for other in everyone if other != [x, y] and math.hypot(*other) < math.hypot(x, y))
        return ahead and all(segment_distance(px, py, mount.x, mount.y, x, y) > RADIUS for px, py in others)


def approach(simulator: Simulator, x: float, y: float) -> float:
    """The speed towards a walker at body-frame (x, y) of the body's nearest point: how fast that gap closes."""
    body, v, w, dt = simulator.scenario.robot.footprint, *simulator.state[3:], 1e-4
    return (body_distance(x, y, *body) - body_distance(x - (v - w * y) * dt, y - w * x * dt, *body)) / dt
