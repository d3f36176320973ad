"""`lyapnav bench refinement`: no refinement, the measured band and the learned one, on the same trips."""

import argparse
import math
import statistics
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lyapnav.bench.campaign import add_cluster, run_all
from lyapnav.bench.crowd import TOWARDS, approach
from lyapnav.roa.region import outline
from lyapnav.sim.homes import drop_returns, outdated_trip
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.scenario import Scenario, find_scenario, load_scenario
from lyapnav.sim.simulator import Noise, Simulator
from lyapnav.world.geometry import Pose, resample
from lyapnav.world.messages import positions
from lyapnav.world.reply import Reply, add_json, positive, table
from lyapnav.world.robot import load_robot
from lyapnav.world.settings import REFINEMENTS

NOISE = Noise(range=0.02)
DROPOUTS = 0.1
CATS = 2
AHEAD = 5  # The refined plan is where this subgoal of each chain lay, just before the robot got there.


class Job(NamedTuple):
    refinement: str
    robot: str
    seed: tuple[int, ...]


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("refinement", help="the kinds of refinement, on outdated maps and in the U-maze")
    parser.add_argument("--robot", default="sweeper", help="for the homes; the U-maze is the sweeper's")
    parser.add_argument("--runs", type=positive, default=30, help="homes, each driven with every kind")
    parser.add_argument("--seed", type=int, default=0)
    add_cluster(parser)
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    seed = args.seed % 2**32
    # The 2 keeps these homes apart from training's, whose seeds end in 0 and 1.
    jobs = [Job(kind, args.robot, (seed, 2, i)) for i in range(args.runs) for kind in REFINEMENTS]
    runs = run_all(home_trip, jobs, "refinement", args.cluster)
    homes, maze = summarise(runs), [u_maze(kind, seed) for kind in REFINEMENTS]
    text = f"Outdated homes (simulated localisation)\n{table(homes)}\n\nU-maze\n{table(maze)}"
    is_safe = not any(row["other_contacts"] for row in homes) and all(row["least_roa_gap"] > 0 for row in maze)
    return Reply({"homes": homes, "u_maze": maze, "runs": runs}, text, ok=is_safe)


def home_trip(job: Job) -> dict[str, Any]:
    rng = np.random.default_rng(job.seed)
    scenario = outdated_trip(load_robot(job.robot), CATS, rng)
    simulator = Simulator(scenario, int(rng.integers(2**31)), NOISE)
    settings = replace(scenario.settings(), refinement=job.refinement)
    lockstep = Lockstep(simulator, settings, lambda topic, m: drop_returns(m, DROPOUTS, rng) if topic == "scan" else m)
    summary = lockstep.run().summary()
    without_cats = Simulator(replace(scenario, actors=(), start=simulator.pose))
    if summary["outcome"] == "contact" and not without_cats.contact:
        cats = simulator.pose.inverse().apply(simulator.actor_positions)
        summary["outcome"] = "cat"
        summary["at_fault"] = approach(simulator, *cats[np.hypot(*cats.T).argmin()].tolist()) > TOWARDS
    return {"refinement": job.refinement, "seed": job.seed, **summary}


def summarise(runs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for each kind. Times are those of the trips that every kind finished."""
    unfinished = {run["seed"] for run in runs if run["outcome"] != "reached"}
    own = {kind: [run for run in runs if run["refinement"] == kind] for kind in REFINEMENTS}
    times = {kind: np.array([run["time"] for run in own[kind] if run["seed"] not in unfinished]) for kind in own}
    rows = []
    for kind in own:
        outcomes, paired = Counter(run["outcome"] for run in own[kind]), len(times[kind])
        error = float((times[kind] - times["band"]).std(ddof=1)) / math.sqrt(paired) if paired > 1 else None
        rows.append(
            {
                "refinement": kind,
                "runs": len(own[kind]),
                "arrivals": outcomes["reached"],
                "cat_contacts": outcomes["cat"],
                "driving_at_it": sum(run.get("at_fault", False) for run in own[kind]),
                "other_contacts": outcomes["contact"],
                "paired": paired,
                "time": float(times[kind].mean()) if paired else None,
                "standard_error_to_band": error,
                "replans": statistics.fmean(run["replans"] for run in own[kind]),
            }
        )
    return rows


def u_maze(refinement: str, seed: int) -> dict[str, Any]:
    """The plan's mean distance from the true centre obstacle, before and after, and the least gap to any ROA."""
    scenario = replace(load_scenario(find_scenario("u_maze")), localisation="simulated")
    recording = Lockstep(Simulator(scenario, seed), replace(scenario.settings(), refinement=refinement)).run()
    followed, gaps, centre = [], [], _centre_obstacle(scenario)
    for time, chain in recording.heard["chain"]:
        truth = Pose(*next(row[1:4] for row in recording.trace if row[0] >= time))
        to_world = truth.compose(recording.latest("odom", time).pose.inverse())
        followed.append(to_world.apply(positions(chain.subgoals[:AHEAD]))[-1])
        rims = [outline(*subgoal) for subgoal in chain.subgoals[["x", "y", "direction", "level"]].tolist()]
        gaps.append(_distances(to_world.apply(np.vstack(rims)), centre).min() - scenario.robot.footprint.radius)
    plans = positions(recording.heard["route"][0][1].subgoals), np.array(followed)
    before, after = (float(_distances(resample(plan, 0.01), centre).mean()) for plan in plans)
    return {
        "refinement": refinement,
        "outcome": recording.outcome,
        "time": recording.trace[-1][0],
        "replans": len(recording.heard["route"]) - 1,
        "planned": before,
        "refined": after,
        "closer": 1 - after / before,
        "least_roa_gap": float(min(gaps)),
    }


def _centre_obstacle(scenario: Scenario) -> np.ndarray:
    """Its two opposite corners: the box around all that is solid but the outer wall."""
    free = scenario.world.free
    (bottom, left), (top, right) = np.argwhere(free).min(axis=0), np.argwhere(free).max(axis=0) + 1
    cells = np.argwhere(~free[bottom:top, left:right])[:, ::-1] + [left, bottom]
    return scenario.world.to_map(np.array([cells.min(axis=0), cells.max(axis=0) + 1]))


def _distances(points: np.ndarray, box: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points - np.clip(points, *box), axis=1)
