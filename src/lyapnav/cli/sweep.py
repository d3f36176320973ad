"""`lyapnav sweep`: start, pause, resume or stop a running robot's sweep, or ask how it is going."""

import argparse
from typing import Any

from lyapnav.cli.options import add_request
from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply, add_json
from lyapnav.world.sweep import Order, Phase, SweepReport

ORDERS = {order.name.lower(): order for order in Order}


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("sweep", help="sweep the floor with a robot that is up")
    parser.add_argument("order", choices=(*ORDERS, "status"))
    area = "the corners of a polygon to keep to from now on; none for the whole map again"
    parser.add_argument("--area", type=float, nargs="*", metavar="X Y", help=area)
    charger = "where to return to; default: where the sweep starts"
    parser.add_argument("--charger", type=float, nargs=3, metavar=("X", "Y", "YAW"), help=charger)
    add_request(parser, "an answer")
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    from lyapnav.ros.bringup import full_namespace, require_ros
    from lyapnav.world.geometry import Pose

    _check(args)
    require_ros()
    from lyapnav.ros.sweep_client import Refused, command

    charger = args.charger and Pose(*args.charger)
    try:
        report = command(ORDERS.get(args.order), args.area, charger, full_namespace(args.namespace), args.timeout)
    except Refused as error:
        return Reply({"error": str(error)}, str(error), ok=False)
    return Reply(report.as_dict(), _describe(report), ok=report.phase != Phase.FAILED)


def _check(args: argparse.Namespace) -> None:
    if args.area and (len(args.area) % 2 or len(args.area) < 6):
        raise InputError("--area takes X and Y of three or more corners, or nothing for the whole map")
    if not all(abs(number) < 1e6 for number in (*(args.area or ()), *(args.charger or ()))):
        raise InputError("--area and --charger take finite numbers, in metres and radians")
    if args.order not in ("start", "resume") and (args.area is not None or args.charger):
        raise InputError("--area and --charger go with start or resume")


def _describe(report: SweepReport) -> str:
    lines = [report.text]
    if report.sweepable:
        lines.append(f"{report.share:.1%} of {report.sweepable:.1f} m^2 is swept.")
    lines += [f"Missed {gap.area:.2f} m^2 at ({gap.x:.2f}, {gap.y:.2f}): {gap.why}." for gap in report.missed]
    return "\n".join(lines)
