"""Options that several commands take."""

import argparse
import math
import os
from pathlib import Path

from lyapnav.world.errors import InputError


def duration(text: str) -> float:
    try:
        if 0 < (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a finite number above zero")


def add_request(parser: argparse.ArgumentParser, awaited: str) -> None:
    """For a command that asks something of a stack that is running."""
    parser.add_argument("--namespace", default="", metavar="NS")
    parser.add_argument(
        "--timeout", type=duration, default=10.0, metavar="S", help=f"to wait for {awaited}; default: 10"
    )


def add_methods(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--planner", choices=("astar", "rrt-star"), default="astar", help="default: astar")
    parser.add_argument("--refinement", choices=("band", "learned", "none"), default="band", help="default: band")


def check_outputs(files: list[Path], *inputs: Path | None) -> None:
    """Find out before the run that its results can be kept."""
    if len({file.resolve() for file in files} - {file.resolve() for file in inputs if file}) < len(files):
        raise InputError("what is read and each thing that is written must be different files; rename one")
    for file in files:
        folder = next(parent for parent in file.resolve().parents if parent.exists())
        if file.is_dir() or not folder.is_dir() or not os.access(file if file.exists() else folder, os.W_OK):
            raise InputError(f"{file}: cannot be written; name a file in a folder that you may write to")
        if file.exists() and file.suffix.lower() in (".yaml", ".yml", ".pgm"):
            raise InputError(f"{file}: this would overwrite a map, profile or scenario; name another file")
        file.parent.mkdir(parents=True, exist_ok=True)
