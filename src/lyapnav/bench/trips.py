"""`lyapnav bench trips`: random trips on real maps, judged on the true geometry."""

import argparse
import statistics
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from lyapnav.bench.campaign import add_cluster, run_all
from lyapnav.bench.courses import CourseSetter
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.scenario import Scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.grid import Grid
from lyapnav.world.mapfile import load_map
from lyapnav.world.reply import Reply, add_json, positive, table
from lyapnav.world.robot import load_robot


@dataclass(frozen=True)
class Job:
    map: Path
    robot: str
    seed: tuple[int, int]
    obstacles: int
    localisation: str
    guard: bool


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("trips", help="random trips on maps")
    parser.add_argument("maps", nargs="+", type=Path, metavar="MAP.yaml")
    parser.add_argument("--robot", default="sweeper")
    parser.add_argument("--runs", type=positive, default=30, help="trips on each map")
    parser.add_argument("--obstacles", type=int, default=0, help="unmapped obstacles to drop on each route")
    parser.add_argument("--localisation", choices=("slam", "simulated"), default="slam")
    parser.add_argument("--no-guard", action="store_true", help="leave the driving to the shielded policy alone")
    parser.add_argument("--seed", type=int, default=0)
    add_cluster(parser)
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:

    jobs = [
        Job(path, args.robot, (args.seed, i), args.obstacles, args.localisation, not args.no_guard)
        for path in args.maps
        for i in range(args.runs)
    ]
    runs = run_all(episode, jobs, "trips", args.cluster)
    rows = [_summarise(str(path), [run for run in runs if run["map"] == str(path)]) for path in args.maps]
    rows.append(_summarise("all", runs))
    return Reply({"maps": rows, "runs": runs}, table(rows), ok=not rows[-1]["contacts"])


@lru_cache(1)
def _load(path: Path, radius: float) -> tuple[Grid, CourseSetter]:

    grid = load_map(path)
    return grid, CourseSetter(grid, radius)


def episode(job: Job) -> dict[str, Any]:

    robot, rng = load_robot(job.robot), np.random.default_rng(job.seed)
    grid, setter = _load(job.map, robot.footprint.turning_radius)
    course = setter.draw(rng, job.obstacles)
    fastest = course.shortest / robot.drive.max_speed
    scenario = Scenario(robot, grid, grid, course.start, course.goal, obstacles=course.obstacles)
    scenario = replace(scenario, localisation=job.localisation, timeout=60 + 4 * fastest)
    simulator = Simulator(scenario, int(rng.integers(2**31)))
    summary = Lockstep(simulator, replace(scenario.settings(), guard=job.guard)).run().summary()
    return {"map": str(job.map), "seed": job.seed, "allowed": 1.2 * fastest + 2, **summary}


def _summarise(name: str, runs: list[dict[str, Any]]) -> dict[str, Any]:
    times = [run["time"] for run in runs]
    return {
        "map": name,
        "runs": len(runs),
        "arrivals": sum(run["outcome"] == "reached" for run in runs),
        "contacts": sum(run["outcome"] == "contact" for run in runs),
        "median_time_over_allowed": statistics.median(
            run["time"] / run["allowed"] if run["outcome"] == "reached" else 99.0 for run in runs
        ),
        **{
            share: sum(run[share] * run["time"] for run in runs) / sum(times)
            for share in ("policy_share", "guard_share")
        },
    }
