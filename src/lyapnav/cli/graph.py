"""What the commands that join a robot's ROS graph have in common."""

import argparse
import math
import sys
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply, add_json

if TYPE_CHECKING:
    from lyapnav.ros.bringup import Options


def add_robot(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--robot", required=True, metavar="R", help="a preset's name or a profile's path")
    parser.add_argument("--max-speed", type=float, default=math.inf, metavar="V", help="m/s, below the profile's")


def add_graph(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", default="", metavar="NS")
    parser.add_argument("--use-sim-time", action="store_true", help="take time from /clock")
    add_json(parser)
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[], help="for every node, such as -r scan:=X")


def ros_args(args: argparse.Namespace) -> list[str]:
    from lyapnav.ros.bringup import ros_arguments

    return [*ros_arguments(args.namespace, args.use_sim_time), *args.ros_args]


def serve(options: "Options", arguments: list[str]) -> Reply:
    """Runs the stack's processes until one ends, or a signal comes."""
    from lyapnav.ros.bringup import Processes, interruptible

    if not options.max_speed > 0:
        raise InputError(f"--max-speed must be above 0, not {options.max_speed}")
    with suppress(KeyboardInterrupt), interruptible(), closing(Processes(options, arguments)) as processes:
        print("Starting the nodes.", file=sys.stderr)
        while not (failure := processes.failure()):
            time.sleep(0.05)
        return Reply({"error": failure}, failure, ok=False)
    return Reply({}, "Stopped.")
