"""`lyapnav plan`: a route on a map, without driving it."""

import argparse
import re
import time
from pathlib import Path
from typing import Any

from lyapnav.planning.routing import SEARCHES, NoRoute, Router
from lyapnav.world.geometry import arc_lengths
from lyapnav.world.mapfile import load_map
from lyapnav.world.reply import Reply, add_json
from lyapnav.world.robot import load_robot


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("plan", help="find a route on a map")
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # Otherwise argparse takes -1e-05 for an option.
    parser.add_argument("map", type=Path, metavar="MAP.yaml", help="a ROS map file")
    parser.add_argument("--start", nargs=2, type=_coordinate, required=True, metavar=("X", "Y"), help="in metres")
    parser.add_argument("--goal", nargs=2, type=_coordinate, required=True, metavar=("X", "Y"), help="in metres")
    parser.add_argument("--robot", default="sweeper", help="a preset's name or a profile's path; default: sweeper")
    parser.add_argument("--planner", choices=SEARCHES, default="astar", help="default: astar")
    add_json(parser)
    parser.set_defaults(run=run)


def _coordinate(text: str) -> float:
    try:
        if abs(number := float(text)) <= 1e9:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number within 1e9; give metres, such as 1.5")


def run(args: argparse.Namespace) -> Reply:
    router = Router(load_robot(args.robot), load_map(args.map), planner=args.planner)
    try:
        router.route(args.start, args.goal)  # Loads the compiled search, so that the timed query is a warm one.
        began = time.perf_counter()
        path = router.route(args.start, args.goal)
        seconds = time.perf_counter() - began
    except NoRoute as error:
        return Reply({"error": str(error), "reason": error.reason.name.lower()}, str(error), ok=False)
    length = float(arc_lengths(path)[-1])
    text = f"A route of {length:.2f} m through {len(path)} subgoals, found in {seconds * 1000:.1f} ms."
    return Reply({"path": path.tolist(), "length": length, "seconds": seconds}, text)
