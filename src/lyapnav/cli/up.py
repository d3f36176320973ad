"""`lyapnav up`: run the nodes for a robot that is already on the ROS graph."""

import argparse
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from lyapnav.cli import graph
from lyapnav.cli.options import add_methods
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose
from lyapnav.world.paths import data_folder
from lyapnav.world.reply import Reply


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("up", help="run the stack on a robot that is on the ROS graph")
    graph.add_robot(parser)
    parser.add_argument("--map", metavar="MAP.yaml", help="a saved map; without one the robot maps as it goes")
    parser.add_argument("--start", type=float, nargs=3, metavar=("X", "Y", "YAW"), help="where on the map it stands")
    parser.add_argument("--charger", type=float, nargs=3, metavar=("X", "Y", "YAW"), help="in front of it, facing it")
    parser.add_argument("--keepout", metavar="MASK.yaml", help="a keep-out mask in Nav2's format")
    parser.add_argument("--speed-mask", metavar="MASK.yaml", help="likewise; the darker, the slower")
    add_methods(parser)
    parser.add_argument("--no-slam", action="store_true", help="another node publishes map -> odom")
    graph.add_graph(parser)
    parser.set_defaults(run=run)


def _sweep_file(args: argparse.Namespace) -> Path:
    """Each robot has its own, and a simulated one never touches a real one's."""
    parts = [*args.namespace.split("/"), Path(args.robot).stem, "simulated" * args.use_sim_time]
    return data_folder() / "sweeps" / f"{'-'.join(filter(None, parts))}.npz"


def run(args: argparse.Namespace) -> Reply:
    from lyapnav.ros.bringup import Options

    start, charger = _pose("--start", args.start), _pose("--charger", args.charger)
    options = Options(args.robot, args.map, not args.no_slam, start, args.planner, args.max_speed, charger)
    options = replace(options, sweep_file=str(_sweep_file(args)), keepout=args.keepout, speed_mask=args.speed_mask)
    return graph.serve(replace(options, refinement=args.refinement), graph.ros_args(args))


def _pose(flag: str, numbers: list[float] | None) -> Pose | None:
    if numbers and not math.isfinite(sum(numbers)):
        raise InputError(f"{flag} must be three numbers: x and y in metres, and yaw in radians")
    return Pose(*numbers) if numbers else None
