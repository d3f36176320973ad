"""`lyapnav up`: run the nodes for a robot that is already on the ROS graph."""

import argparse
import math
import sys
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from lyapnav.world.errors import InputError
from lyapnav.world.paths import data_folder
from lyapnav.world.reply import Reply, add_json


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("up", help="run the stack on a robot that is on the ROS graph")
    parser.add_argument("--robot", required=True, metavar="R", help="a preset's name or a profile's path")
    parser.add_argument("--map", metavar="MAP.yaml", help="a saved map; without one the robot maps as it goes")
    parser.add_argument("--start", type=float, nargs=3, metavar=("X", "Y", "YAW"), help="where on the map it stands")
    parser.add_argument("--max-speed", type=float, default=math.inf, metavar="V", help="m/s, below the profile's")
    parser.add_argument("--planner", choices=("astar", "rrt-star"), default="astar", help="default: astar")
    parser.add_argument("--no-slam", action="store_true", help="another node publishes map -> odom")
    parser.add_argument("--namespace", default="", metavar="NS")
    parser.add_argument("--use-sim-time", action="store_true", help="take time from /clock")
    add_json(parser)
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[], help="for every node, such as -r scan:=X")
    parser.set_defaults(run=run)


def _sweep_file(args: argparse.Namespace) -> Path:
    """Each robot has its own, and a simulated one never touches a real one's."""
    parts = [*args.namespace.split("/"), Path(args.robot).stem, "simulated" * args.use_sim_time]
    return data_folder() / "sweeps" / f"{'-'.join(filter(None, parts))}.npz"


def run(args: argparse.Namespace) -> Reply:
    from lyapnav.ros.bringup import Options, Processes, interruptible, ros_arguments
    from lyapnav.world.geometry import Pose

    if not args.max_speed > 0:
        raise InputError(f"--max-speed must be above 0, not {args.max_speed}")
    if args.start and not math.isfinite(sum(args.start)):
        raise InputError("--start must be three numbers: x and y in metres, and yaw in radians")
    options = Options(
        args.robot, args.map, not args.no_slam, args.start and Pose(*args.start), args.planner, args.max_speed
    )
    options = replace(options, sweep_file=str(_sweep_file(args)))
    ros_args = [*ros_arguments(args.namespace, args.use_sim_time), *args.ros_args]
    with suppress(KeyboardInterrupt), interruptible(), closing(Processes(options, ros_args)) as processes:
        print("Starting the nodes. The first run compiles for a minute or so.", file=sys.stderr)
        while not (failure := processes.failure()):
            time.sleep(0.05)
        return Reply({"error": failure}, failure, ok=False)
    return Reply({}, "Stopped.")
