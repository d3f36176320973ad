"""`lyapnav bench sweep`: whole maps swept, and judged from the true trace."""

import argparse
import math
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lyapnav.bench.campaign import add_cluster, run_all
from lyapnav.bench.courses import CourseSetter
from lyapnav.planning.sweeping.job import Job
from lyapnav.planning.sweeping.rounds import Rounds
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.scenario import Scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.geometry import Pose
from lyapnav.world.mapfile import load_map
from lyapnav.world.reply import Reply, add_json, table
from lyapnav.world.robot import load_robot
from lyapnav.world.zones import KeepOut

COLUMNS = ("outcome", "coverage", "reported_coverage", "distance_ratio", "speed_share", "time", "guard_share")


@dataclass(frozen=True)
class Trial:
    map: Path
    robot: str
    seed: int
    localisation: str
    plan_only: bool


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("sweep", help="sweep whole maps, from a random charger and back")
    parser.add_argument("maps", nargs="+", type=Path, metavar="MAP.yaml")
    parser.add_argument("--robot", default="sweeper")
    parser.add_argument("--localisation", choices=("slam", "simulated"), default="slam")
    parser.add_argument("--plan-only", action="store_true", help="time the planning, and do not drive")
    parser.add_argument("--seed", type=int, default=0)
    add_cluster(parser)
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    trials = [Trial(path, args.robot, args.seed, args.localisation, args.plan_only) for path in args.maps]
    rows = run_all(episode, trials, "sweeps", args.cluster)
    return Reply({"maps": rows}, table(rows), ok=all(row.get("outcome", "reached") == "reached" for row in rows))


def scenario_of(trial: Trial) -> Scenario:
    robot, grid = load_robot(trial.robot), load_map(trial.map)
    start = CourseSetter(grid, robot.footprint.turning_radius).draw(np.random.default_rng(abs(trial.seed)), 0).start
    lanes = np.count_nonzero(grid.free) * grid.resolution**2 / robot.cleaning_width
    scenario = Scenario(robot, grid, grid, start, Pose(start.x, start.y, math.nan), "sweep")
    return replace(scenario, localisation=trial.localisation, timeout=300 + 8 * lanes / robot.drive.max_speed)


def episode(trial: Trial) -> dict[str, Any]:
    scenario = scenario_of(trial)
    row = {"map": str(trial.map), **min((_plan(scenario) for _ in range(2)), key=lambda plan: plan["planning_seconds"])}
    if trial.plan_only:
        return row
    robot, summary = scenario.robot, Lockstep(Simulator(scenario, abs(trial.seed))).run().summary()
    summary["distance_ratio"] = summary["distance"] * robot.cleaning_width / max(summary["swept_area"], 1e-9)
    summary["speed_share"] = summary["distance"] / summary["time"] / robot.drive.max_speed
    return row | {column: summary[column] for column in COLUMNS}


def _plan(scenario: Scenario) -> dict[str, float]:
    """From the map to the first leg, in processor time. The first call compiles."""
    rounds, nothing = Rounds(scenario.robot, Job(scenario.start, scenario.goal, np.empty((0, 2)))), np.empty((0, 2))
    began = time.process_time()
    rounds.next_step(scenario.world, KeepOut(), scenario.start, nothing, 0.0)
    return {"area": rounds.areas()[1], "planning_seconds": time.process_time() - began}
