"""`lyapnav train`: a robot's policy and Lyapunov function, from a seed."""

import argparse
from pathlib import Path
from typing import Any

from lyapnav.roa.weights import own_path, save_weights
from lyapnav.world.errors import InputError
from lyapnav.world.files import write_atomically
from lyapnav.world.reply import Reply, add_json, positive, table
from lyapnav.world.robot import load_robot


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("train", help="train the policy and the Lyapunov function for a robot")
    parser.add_argument("--robot", default="sweeper", help="a preset's name or a profile's path")
    parser.add_argument("--repulsion", action="store_true", help="train the band's repulsion, which all robots share")
    parser.add_argument("--policy", type=Path, metavar="MODEL.zip", help="fit only V, to your Stable-Baselines3 model")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--loss", choices=("peak", "zubov"), default="peak", help="zubov is the paper's")
    parser.add_argument("--splits", type=positive, default=1, help="fit V on this many splits, and keep the first")
    parser.add_argument("-o", "--output", type=Path, help="instead of where lyapnav looks for this robot's weights")
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    robot = load_robot(args.robot)
    if args.policy and args.repulsion:
        raise InputError("--policy and --repulsion are separate jobs; give one")
    try:
        if args.repulsion:
            return _train_repulsion(args)
        from lyapnav.learning import adopt, training
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}; install lyapnav with its `train` extra") from error
    given = adopt.adopt(args.policy) if args.policy else None
    # A policy on trial does not replace the one that the robot drives with.
    path = args.output or (args.policy.with_suffix(".safetensors") if args.policy else own_path(robot))
    curves = path.with_suffix(".png")
    _check_writable(curves)
    weights, picture = training.train(robot, training.Recipe(args.seed % 2**32, args.loss, args.splits), given)
    if args.policy:
        weights.record["command"] += f" --policy {args.policy.name}"
    save_weights(weights, robot, path)
    write_atomically(curves, picture)
    worst = max(weights.record["violations"])
    text = f"Saved {path} and its learning curves, {curves}. V fails to fall on {worst:.3%} of held-out transitions."
    if args.policy:
        text += f"\nTry them with `--weights {path}`; to drive, copy them to {own_path(robot)}."
    return Reply({"weights": str(path), "curves": str(curves), **weights.record}, text)


def _train_repulsion(args: argparse.Namespace) -> Reply:
    from lyapnav.learning.repulsion import training
    from lyapnav.refinement import learned

    path = args.output or learned.own_path()
    _check_writable(path)
    model = training.train(training.Recipe(args.seed % 2**32))
    learned.save_model(model, path)
    text = f"Saved {path}. The mean absolute error of k_re in held-out homes:\n{table(model.record['errors'])}"
    return Reply({"weights": str(path), **model.record}, text)


def _check_writable(path: Path) -> None:
    """Fail now, not after training."""
    existed = path.exists()
    write_atomically(path, path.read_bytes() if existed else b"")
    if not existed:
        path.unlink()
