"""`lyapnav replay BAG`: where the guard would have stepped in, on a drive that was recorded."""

import argparse
from pathlib import Path
from typing import Any

from lyapnav.cli.options import check_outputs
from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply, add_json, table

ROLES = ("scan", "odom", "cmd_vel")


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("replay", help="show where the guard would have stepped in, from a rosbag2")
    parser.add_argument("bag", type=Path, metavar="BAG", help="a bag's folder, or its .mcap or .db3 file")
    parser.add_argument("--robot", default="sweeper", metavar="R", help="a preset or a profile; default: sweeper")
    parser.add_argument("--report", type=Path, metavar="F.html", help="default: the bag's name, in this folder")
    for role in ROLES:
        parser.add_argument(f"--{role.replace('_', '-')}", metavar="TOPIC", help="if the bag has several")
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    from lyapnav.report.page import write_report
    from lyapnav.ros.bag import Bag
    from lyapnav.sim.hindsight import Hindsight
    from lyapnav.world.robot import load_robot

    robot, path = load_robot(args.robot), args.bag.expanduser()
    bag = Bag(path, {role: getattr(args, role) for role in ROLES}, robot.lidar.mount)
    report = args.report or Path(f"{path.resolve().stem}.html")
    if report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report must name an .html file, not {report}")
    check_outputs([report], path)
    recording = Hindsight(robot, path.resolve().stem, bag.topics["cmd_vel"] is not None).run(bag.messages())
    notes = {
        f"The profile was {robot.name}.": True,
        "The bag has no commands, so the speeds in its odometry were judged.": bag.topics["cmd_vel"] is None,
        "The bag has no transform to the lidar, so the profile's mount was used.": bag.assumes_mount,
    }
    recording.reason = " ".join(note for note, applies in notes.items() if applies)
    write_report(recording, report)
    summary = recording.summary()
    listing = [table(summary["interventions"])] if summary["interventions"] else []
    text = "\n".join([summary["reason"], *listing, f"The report is {report}"])
    return Reply({**summary, "topics": bag.topics, "report": str(report)}, text)
