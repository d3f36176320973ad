"""`lyapnav doctor`: check a live graph, and print the cure for each finding. It never moves the robot."""

import argparse
from dataclasses import asdict
from typing import Any

from lyapnav.cli import graph
from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("doctor", help="check a robot's topics, tf and clocks, without moving it")
    parser.add_argument("--robot", metavar="R", help="also check against this preset or profile, and its weights")
    parser.add_argument("--seconds", type=float, default=4.0, metavar="S", help="to listen for; default: 4")
    graph.add_graph(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    from lyapnav.ros.bringup import require_ros
    from lyapnav.world.robot import load_robot

    if not 0 < args.seconds <= 3600:
        raise InputError(f"--seconds must be above 0 and at most 3600, not {args.seconds}")
    robot = load_robot(args.robot) if args.robot else None
    require_ros(actions=False)
    from lyapnav.ros.doctor import examine
    from lyapnav.ros.doctor.finding import ERROR, WARNING
    from lyapnav.ros.doctor.survey import Survey
    from lyapnav.ros.rig import own_node

    with own_node("lyapnav_doctor", ros_args=graph.ros_args(args)) as node:
        findings = list(examine(Survey(node, args.seconds), robot))
    errors, warnings = (sum(finding.level == level for finding in findings) for level in (ERROR, WARNING))
    lines = [
        f"{each.level:8}{each.subject:9} {each.text}" + (f"\n{'':18}Cure: {each.cure}" if each.cure else "")
        for each in findings
    ]
    data = {"errors": errors, "warnings": warnings, "findings": list(map(asdict, findings))}
    return Reply(data, "\n".join([*lines, f"Errors: {errors}. Warnings: {warnings}."]), ok=not errors)
