"""`lyapnav bench gazebo`: seeded trips in Gazebo that start with no map."""

import argparse
import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from lyapnav.bench.courses import CourseSetter
from lyapnav.report.page import write_report
from lyapnav.ros.gazebo import require_gazebo
from lyapnav.sim.recording import Recording
from lyapnav.sim.scenario import find_scenario
from lyapnav.world.mapfile import load_map
from lyapnav.world.reply import Reply, add_json, positive, table
from lyapnav.world.robot import load_robot

PACE = 2.0  # times real time, if the machine keeps up
COLUMNS = ("seed", "outcome", "time", "real_time_factor", "pose_error", "guard_share")


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("gazebo", help="trips in Gazebo, starting with no map")
    parser.add_argument("world", nargs="?", type=Path, metavar="MAP.yaml", help="random trips here, not the home's")
    parser.add_argument("--runs", type=positive, default=20)
    parser.add_argument("--seed", type=int, default=0, help="of the first run")
    parser.add_argument("--reports", type=Path, metavar="FOLDER", help="gets each run's report")
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(abs(args.seed), abs(args.seed) + args.runs):
            scenario = _random_trip(args.world, seed, Path(folder)) if args.world else find_scenario("home_unmapped")
            recording, factor = run_apart(scenario, seed)
            runs.append({"seed": seed, "real_time_factor": factor, **recording.summary()})
            if args.reports:
                write_report(recording, args.reports / f"{scenario.stem}_{seed}.html")
            print(f"Run {len(runs)} of {args.runs}: {runs[-1]['reason']}", flush=True)
    totals = {
        "arrivals": sum(run["outcome"] == "reached" for run in runs),
        "contacts": sum(run["outcome"] == "contact" for run in runs),
        "least_real_time_factor": min(run["real_time_factor"] for run in runs),
        "worst_pose_error": max(run["pose_error"] or 0.0 for run in runs),
    }
    text = table([{column: run[column] for column in COLUMNS} for run in runs]) + "\n\n" + table([totals])
    return Reply({**totals, "runs": runs}, text, ok=totals["arrivals"] == len(runs))


def _random_trip(world: Path, seed: int, folder: Path) -> Path:
    setter = CourseSetter(load_map(world), load_robot("sweeper").footprint.turning_radius)
    course = setter.draw(np.random.default_rng(seed), 0)
    fields = {"world": str(world.resolve()), "start": list(course.start), "goal": list(course.goal[:2])}
    path = folder / f"{world.stem}.yaml"
    path.write_text(yaml.safe_dump({**fields, "localisation": "slam", "timeout": 300}), encoding="utf-8")
    return path


def run_apart(scenario: Path, seed: int) -> tuple[Recording, float]:
    """A headless run and its real-time factor. Gazebo's transport starts only once, so each run gets a new process."""
    require_gazebo()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_episode, scenario, seed).result()


def _episode(scenario: Path, seed: int) -> tuple[Recording, float]:
    from lyapnav.ros import simulation

    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        os.environ.pop(name, None)
    steps: list[float] = []
    recording = simulation.run(scenario, seed, "gazebo", lambda _: steps.append(time.monotonic()), PACE)
    if len(steps) < 2:
        return recording, 0.0
    return recording, (recording.trace[-1][0] - recording.trace[1][0]) / (steps[-1] - steps[0])
