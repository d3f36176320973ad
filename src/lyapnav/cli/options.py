"""Options that several commands take."""

import argparse
import math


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
