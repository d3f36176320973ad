"""`lyapnav monitor`: guard any velocity source, such as Nav2 or teleoperation."""

import argparse
from typing import Any

from lyapnav.cli import graph
from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply

# Apart from those of a whole stack, which may be the source.
APART = {f"lyapnav/{topic}": f"lyapnav/alone/{topic}" for topic in ("cmd_vel", "supervised")}


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("monitor", help="guard another source of velocities, with no map or weights")
    graph.add_robot(parser)
    parser.add_argument("--input", default="teleop", metavar="TOPIC", help="Twist or TwistStamped; default: teleop")
    parser.add_argument("--output", default="cmd_vel", metavar="TOPIC", help="the base's; default: cmd_vel")
    graph.add_graph(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    from lyapnav.ros.bringup import Options, full_topic

    source, base = (full_topic(topic, args.namespace) for topic in (args.input, args.output))
    if source == base:
        raise InputError(f"--input and --output are both {base}; remap the source to another topic, such as teleop")
    options = Options(args.robot, max_speed=args.max_speed, monitor_only=True)
    remaps = {"teleop": source, "cmd_vel": base, **APART}
    return graph.serve(
        options, [*graph.ros_args(args), *(word for old in remaps for word in ("-r", f"{old}:={remaps[old]}"))]
    )
