"""`lyapnav bench paper`: every experiment of the HiSaRL paper, with its figures beside ours."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lyapnav.bench.campaign import add_cluster
from lyapnav.bench.paper_report import DEPARTURES, Experiment, render, write_csv
from lyapnav.world.errors import InputError
from lyapnav.world.files import write_atomically
from lyapnav.world.reply import Reply, add_json, positive
from lyapnav.world.robot import load_robot

COMPARED = 20  # runs in each cell of our own comparison of shields, at most
FULL = "Networks are trained at full size. The maze and the attacks use the weights that the sweeper drives with."
QUICK = (
    "This is a quick run: its networks are trained only briefly, so their figures are worse than those of the weights "
    "that the sweeper drives with. The maze and the attacks use those weights, with few runs and two frequencies."
)


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("paper", help="rerun the HiSaRL paper's experiments, and write a report")
    parser.add_argument("--quick", action="store_true", help="short training and few runs: minutes instead of hours")
    parser.add_argument("--runs", type=positive, metavar="N", help="in each cell; default: 100, or 1 with --quick")
    parser.add_argument("-o", "--output", type=Path, default=Path("out/paper"), help="a folder; default: out/paper")
    add_cluster(parser)
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    report, done = args.output / "report.html", []
    args.output.mkdir(parents=True, exist_ok=True)
    for experiment in _experiments(args.quick, args.runs or (1 if args.quick else 100), args.cluster):
        done.append(experiment)  # Each is saved at once, so that an interrupted run leaves what it had.
        write_csv(args.output / f"{experiment.name}.csv", experiment.runs)
        write_atomically(report, render(done, QUICK if args.quick else FULL).encode())
    results = [{key: getattr(each, key) for key in ("name", "title", "paper", "ours", "table")} for each in done]
    lines = [f"{each.title}\n  paper: {each.paper}\n  ours:  {each.ours}" for each in done]
    attacked = [row for each in done if each.name.startswith("attack") for row in each.runs]
    return Reply(
        {"report": str(report), "quick": args.quick, "experiments": results, "departures": DEPARTURES},
        "\n".join([*lines, f"The report is in {report}, with the runs beside it as CSV."]),
        ok=not any(row["outcome"] == "contact" for row in attacked),
    )


def _experiments(quick: bool, runs: int, cluster: str | None) -> Iterator[Experiment]:
    try:
        from lyapnav.bench import paper_attacks, paper_learning
        from lyapnav.learning import training
        from lyapnav.learning.attacks import grid
        from lyapnav.learning.repulsion import training as repulsion
    except ModuleNotFoundError as error:
        raise InputError(f"this benchmark needs {error.name}; install lyapnav with its `train` extra") from error
    robot, recipe, repelling = load_robot("sweeper"), training.Recipe(), repulsion.Recipe()
    if quick:
        recipe = training.Recipe(policy_updates=4000, lyapunov_steps=1500, transitions=50_000)
        repelling = repulsion.Recipe(trajectories=200, held_out=40, steps=600)
    yield paper_learning.policy(robot, 1 if quick else 3, recipe.policy_updates)
    yield paper_learning.lyapunov(robot, recipe)
    yield paper_learning.k_re(repelling)
    yield paper_learning.maze(runs, cluster)
    for target in grid.EPSILONS:
        yield paper_attacks.attacks(target, (0.6, 1.0) if quick else grid.FREQUENCIES, runs, cluster)
    yield paper_attacks.shields(min(runs, COMPARED), cluster)
