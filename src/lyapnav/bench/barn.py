"""`lyapnav bench barn`: the BARN challenge's cluttered worlds, with the jackal and no map."""

import argparse
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from lyapnav.bench.campaign import add_cluster, run_all
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.recording import Recording
from lyapnav.sim.scenario import load_scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.mapfile import save_map
from lyapnav.world.reply import Reply, add_json, positive, table

# The challenge's rules.
SUCCESS_RADIUS = 1.0  # m
CLOCK_STARTS = 0.1  # m from the start
TIME_LIMIT = 100.0  # s
REFERENCE_SPEED = 2.0  # m/s


@dataclass(frozen=True)
class Job:
    world: int
    scenario: Path
    reference_length: float
    seed: int


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("barn", help="the BARN worlds")
    parser.add_argument("data", type=Path, metavar="DATA", help="barn.npz, or the folder that holds it")
    parser.add_argument("--worlds", type=positive, help="only this many, evenly spread")
    parser.add_argument("--backend", choices=("builtin", "gazebo"), default="builtin")
    parser.add_argument("--localisation", choices=("slam", "simulated"), default="slam")
    parser.add_argument("--seed", type=int, default=0)
    add_cluster(parser)
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    is_builtin = args.backend == "builtin"
    if args.cluster and not is_builtin:
        raise InputError("Gazebo runs on this machine only; leave out --cluster")
    with tempfile.TemporaryDirectory() as folder:
        jobs = _write_scenarios(args, Path(folder))
        runs = run_all(episode, jobs, "BARN", args.cluster) if is_builtin else list(map(_gazebo_episode, jobs))
    totals = {
        "worlds": len(runs),
        "successes": sum(run["success"] for run in runs),
        "contacts": sum(run["outcome"] == "contact" for run in runs),
        "score": float(np.mean([run["score"] for run in runs])),
        **{
            key: float(np.average([run[key] for run in runs], weights=[run["time"] for run in runs]))
            for key in ("guard_share", "policy_share")
        },
    }
    return Reply({**totals, "runs": runs}, table([totals]), ok=not totals["contacts"])


def _write_scenarios(args: argparse.Namespace, folder: Path) -> list[Job]:
    path = next(iter(sorted(args.data.rglob("barn.npz"))), args.data)
    try:
        with np.load(path) as archive:
            data = {
                key: archive[key] for key in ("world", "centres", "offsets", "radius", "start", "goal", "path_length")
            }
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not the BARN worlds; give barn.npz as docs/results.md describes it") from error
    save_map(Grid(np.zeros((80, 80), np.int8), 1.0, Pose(-40, -40)), folder / "plain.yaml")
    count, jobs = len(data["world"]), []
    for i in np.unique(np.linspace(0, count - 1, args.worlds or count).round().astype(int)).tolist():
        centres = data["centres"][data["offsets"][i] : data["offsets"][i + 1]].tolist()
        fields = {"robot": "jackal", "world": "plain.yaml", "localisation": args.localisation, "timeout": TIME_LIMIT}
        fields |= {"start": data["start"].tolist(), "goal": data["goal"].tolist()}
        fields["obstacles"] = [{"at": centre, "radius": float(data["radius"])} for centre in centres]
        jobs.append(Job(int(data["world"][i]), folder / f"{i}.yaml", float(data["path_length"][i]), abs(args.seed) + i))
        jobs[-1].scenario.write_text(yaml.dump(fields, Dumper=getattr(yaml, "CDumper", yaml.Dumper)), encoding="utf-8")
    return jobs


def episode(job: Job) -> dict[str, Any]:
    return _score(job, Lockstep(Simulator(load_scenario(job.scenario), job.seed)).run())


def _gazebo_episode(job: Job) -> dict[str, Any]:
    from lyapnav.bench.gazebo import run_apart

    return _score(job, run_apart(job.scenario, job.seed)[0])


def _score(job: Job, recording: Recording) -> dict[str, Any]:
    """The run goes on to the goal itself, and a contact on that last metre still fails it."""
    trace, scenario = np.array(recording.trace), recording.scenario
    moved = trace[np.hypot(*(trace[:, 1:3] - scenario.start[:2]).T) > CLOCK_STARTS, 0]
    there = trace[np.hypot(*(trace[:, 1:3] - scenario.goal[:2]).T) < SUCCESS_RADIUS, 0]
    success = len(there) > 0 and recording.outcome != "contact"
    taken, optimal = float(there[0] - moved[0]) if success else math.inf, job.reference_length / REFERENCE_SPEED
    score = success * optimal / min(max(taken, 2 * optimal), 8 * optimal)
    return {"world": job.world, "success": success, "score": score, **recording.summary()}
