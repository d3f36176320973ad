"""`lyapnav attack`: adversarial noise on the simulated robot in the cat parade, over the paper's grid."""

import argparse
import importlib.util
import io
from pathlib import Path
from typing import Any

from lyapnav.bench.campaign import add_cluster
from lyapnav.cli.options import check_outputs
from lyapnav.world.errors import InputError
from lyapnav.world.files import write_atomically
from lyapnav.world.reply import Reply, add_json, positive, table


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("attack", help="attack the stack in simulation, as the paper does")
    parser.add_argument("--runs", type=positive, default=100, metavar="N", help="in each cell; default: 100")
    parser.add_argument("--shield", choices=("ours", "paper", "none"), help="default: ours; paper is Algorithm 1")
    parser.add_argument("--no-guard", action="store_true", help="switch the braking guard off")
    parser.add_argument("--method", choices=("pgd", "fgsm", "random"), help="default: pgd")
    parser.add_argument("--target", choices=("state", "action"), help="only this half of the grid")
    parser.add_argument("--frequency", type=_share, metavar="F", help="only this share of attacked steps")
    parser.add_argument("--compare", action="store_true", help="instead, every shield and method in the hardest cells")
    parser.add_argument("--weights", type=Path, metavar="F.safetensors", help="instead of the sweeper's usual ones")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of each cell's first run")
    parser.add_argument("--figure", type=Path, metavar="F.png", help="default: out/attack.png")
    parser.add_argument("--csv", type=Path, metavar="F.csv", help="write one row for each run")
    add_cluster(parser)
    add_json(parser)
    parser.set_defaults(run=run)


def _share(text: str) -> float:
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not above 0 and at most 1")
    return float(text)


def run(args: argparse.Namespace) -> Reply:
    if args.seed < 0:
        raise InputError(f"--seed must not be negative, as {args.seed} is")
    can_draw = importlib.util.find_spec("matplotlib") is not None
    if args.figure and not can_draw:
        raise InputError("--figure needs matplotlib; run `pip install matplotlib`")
    if args.figure and args.figure.suffix not in (".png", ".svg", ".pdf"):
        raise InputError(f"{args.figure}: name a .png, .svg or .pdf file")
    figure = (args.figure or Path("out/attack.png")) if can_draw and not args.compare else None
    check_outputs([file for file in (figure, args.csv) if file], args.weights)
    return _compare(args) if args.compare else _grid(args, figure)


def _grid(args: argparse.Namespace, figure: Path | None) -> Reply:
    from lyapnav.learning.attacks import grid, trial

    defender = trial.Defender(args.shield or "ours", not args.no_guard, args.weights)
    targets = [args.target] if args.target else list(grid.EPSILONS)
    frequencies = [args.frequency] if args.frequency else grid.FREQUENCIES
    cells = _measure(grid.paper_grid(defender, args.method or "pgd", targets, frequencies), args)
    if figure:
        _save_figure(cells, figure)
    summary = grid.overview(cells)
    note = f"The figures are in {figure}" if figure else "To draw the figures, run `pip install matplotlib`."
    data = {"cells": cells, "summary": summary, "figure": figure and str(figure)}
    return Reply(data, f"{table(summary)}\n{note}", ok=not any(cell["contacts"] for cell in cells))


def _compare(args: argparse.Namespace) -> Reply:
    from lyapnav.learning.attacks import grid

    for name in ("shield", "no_guard", "method", "target", "frequency", "figure"):
        if getattr(args, name):
            raise InputError(f"--compare chooses its own cells and draws nothing; leave out --{name.replace('_', '-')}")
    cells = _measure(grid.comparison(args.weights), args)
    note = f"Deviation in cm, mean / worst of {args.runs} runs, with every step attacked and V too."
    return Reply({"cells": cells}, f"{table(grid.side_by_side(cells))}\n{note}")


def _measure(cases: list[Any], args: argparse.Namespace) -> list[dict[str, Any]]:
    from lyapnav.bench.paper_attacks import run_cases
    from lyapnav.bench.paper_report import write_csv
    from lyapnav.learning.attacks.grid import cells

    runs = run_cases(cases, args.runs, args.seed, args.cluster)
    if args.csv:
        write_csv(args.csv, runs)
    return cells(runs)


def _save_figure(cells: list[dict[str, Any]], path: Path) -> None:
    from lyapnav.learning.attacks.figures import draw

    picture = io.BytesIO()
    draw(cells).savefig(picture, format=path.suffix[1:], dpi=110)
    write_atomically(path, picture.getvalue())
