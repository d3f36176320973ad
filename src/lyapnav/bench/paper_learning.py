"""The paper's experiments on what is learned: the policy, V, k_re and the refined plan."""

from dataclasses import replace
from typing import Any

import torch
from matplotlib.figure import Figure

from lyapnav.bench.campaign import run_all
from lyapnav.bench.paper_report import Experiment
from lyapnav.bench.refinement import u_maze
from lyapnav.learning import training
from lyapnav.learning.repulsion import training as repulsion
from lyapnav.learning.td3 import train_policy
from lyapnav.refinement.learned import load_model
from lyapnav.roa.weights import load_weights
from lyapnav.world.robot import Robot
from lyapnav.world.settings import REFINEMENTS


def policy(robot: Robot, seeds: int, updates: int) -> Experiment:
    torch.set_num_threads(1)
    curves = [train_policy(robot.drive, seed, updates)[1] for seed in range(seeds)]
    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots()
    for seed, curve in enumerate(curves):
        axes.plot(*zip(*curve, strict=True), label=f"seed {seed}")
    axes.set(xlabel="updates", ylabel="mean episode reward")
    axes.legend()
    finals = ", ".join(f"{curve[-1][1]:.1f}" for curve in curves)
    return Experiment(
        "policy",
        "Figure 6: training the policy",
        "Every run's reward converges, to about -2.5.",
        f"Our reward, which has more terms, is {finals} after {updates:,} updates.",
        [{"seed": seed, "updates": n, "reward": reward} for seed, curve in enumerate(curves) for n, reward in curve],
        figure=figure,
    )


def lyapunov(robot: Robot, recipe: training.Recipe) -> Experiment:
    """V for the policy in use: on five splits with our loss, and on one with the paper's."""
    actor, rows = load_weights(robot).actor, []
    for loss, splits in (("peak", 5), ("zubov", 1)):
        record = training.train(robot, replace(recipe, loss=loss, splits=splits), actor)[0].record
        rows += [
            {"loss": loss, "split": split + 1, "violations_(%)": 100 * share, "median_excess_(m)": excess}
            for split, (share, excess) in enumerate(zip(record["violations"], record["excess"], strict=True))
        ]
    ours = [row["violations_(%)"] for row in rows if row["loss"] == "peak"]
    return Experiment(
        "lyapunov",
        "Table 1: violations of V's conditions",
        "0% to 0.3% of 200,000 held-out transitions, over five splits.",
        f"{min(ours):.3g}% to {max(ours):.3g}% of {recipe.transitions // 5:,}, over five splits of "
        f"{recipe.lyapunov_steps:,} training steps.",
        rows,
        rows,
    )


def k_re(recipe: repulsion.Recipe) -> Experiment:
    rows, shipped = repulsion.train(recipe).record["errors"], load_model().record["errors"]
    return Experiment(
        "repulsion",
        "Predicting k_re",
        "An error of about 0.01, on 500 of 10,000 trajectories.",
        f"A mean absolute error of {rows[0]['learned']:.3f}, on {recipe.held_out:,} of {recipe.trajectories:,}. "
        f"The model in use had {shipped[0]['learned']:.3f} when it was trained.",
        rows,
        rows,
    )


def _maze_run(job: tuple[str, int]) -> dict[str, Any]:
    return {"seed": job[1], **u_maze(*job)}


def maze(runs: int, cluster: str | None) -> Experiment:
    rows = run_all(_maze_run, [(kind, seed) for kind in REFINEMENTS for seed in range(runs)], "U-maze", cluster)
    table = []
    for kind in REFINEMENTS:
        own = [row for row in rows if row["refinement"] == kind]
        means = {f"{key}_(m)": sum(row[key] for row in own) / runs for key in ("planned", "refined")}
        arrivals, gap = sum(row["outcome"] == "reached" for row in own), min(row["least_roa_gap"] for row in own)
        table.append({"refinement": kind, "runs": runs, "arrivals": arrivals, **means, "least_ROA_gap_(m)": gap})
    learned = table[REFINEMENTS.index("learned")]
    before, after, gap = learned["planned_(m)"], learned["refined_(m)"], learned["least_ROA_gap_(m)"]
    return Experiment(
        "u_maze",
        "Refinement in the U-maze",
        "The plan's mean distance from the obstacle falls from 51.32 to 45.27 (-12%), and no ROA touches it.",
        f"From {before:.3f} m to {after:.3f} m ({after / before - 1:+.0%}); the least gap to an ROA is {gap:.3f} m.",
        rows,
        table,
    )
