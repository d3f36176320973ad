"""`lyapnav certify`: prove that the ROAs in use are invariant under a robot's policy."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lyapnav.cli.options import check_outputs, duration
from lyapnav.roa.certificate import SUFFIX, TARGET, Certificate, save_certificate
from lyapnav.roa.weights import load_weights, own_path, save_weights
from lyapnav.world.errors import InputError
from lyapnav.world.files import write_atomically
from lyapnav.world.paths import share
from lyapnav.world.reply import Reply, add_json
from lyapnav.world.robot import Robot, load_robot


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("certify", help="prove that the ROAs in use are invariant under the policy")
    parser.add_argument("--robot", default="sweeper", help="a preset's name or a profile's path")
    parser.add_argument("--weights", type=Path, help="instead of those that the robot drives with")
    parser.add_argument("--minutes", type=duration, default=15.0, help="of CPU time for the proof (default: 15)")
    parser.add_argument(
        "--refit",
        action=argparse.BooleanOptionalAction,
        help="first fit V anew against its counterexamples, which takes about two more minutes; "
        "by default, unless that has been done or would overwrite --weights",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-o", "--output", type=Path, help="write the weights here, and the result beside them")
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    robot, seed = load_robot(args.robot), args.seed % 2**32
    weights = load_weights(robot, args.weights)
    try:
        from lyapnav.learning.proof import certify, refit
    except ModuleNotFoundError as error:
        raise InputError(f"certifying needs {error.name}; install lyapnav with its `train` extra") from error
    path = args.output or _home(args.weights, robot)
    stored, drawn = path.with_suffix(SUFFIX), path.with_suffix(".proof.png")
    check_outputs([stored, drawn])
    is_due = "refit" not in weights.record and bool(args.output or not args.weights)
    if refitted := is_due if args.refit is None else args.refit:
        weights = certify.with_refitted_v(weights, robot, refit.Recipe.suiting(robot.footprint, seed))
    if refitted or args.output:
        save_weights(weights, robot, path)
    certificate, picture = certify.certify(weights, robot, args.minutes, seed)
    save_certificate(certificate, stored)
    write_atomically(drawn, picture)
    files = {"certificate": str(stored), "picture": str(drawn)} | ({"weights": str(path)} if refitted else {})
    data = {"passed": certificate.passed, **asdict(certificate), "refit": weights.record.get("refit"), **files}
    return Reply(data, _describe(certificate, files), ok=certificate.passed)


def _home(given: Path | None, robot: Robot) -> Path:
    """Beside the weights that were given, but never in the installation."""
    return given if given and share() / "models" not in given.resolve().parents else own_path(robot)


def _describe(certificate: Certificate, files: dict[str, str]) -> str:
    lines = [certificate.summary(), f"That took {certificate.boxes:,} boxes and {certificate.cpu_seconds:g} s of CPU."]
    for found in certificate.counterexamples[:1]:
        state = ", ".join(f"{number:.4f}" for number in found["state"])
        lines.append(
            f"From (x, y, yaw, v, w) = ({state}) V goes from {found['value']:.5f} to {found['next_value']:.5f} m, "
            f"out of the ROA of level {found['level']:.5f}."
        )
    if not certificate.passed:
        lines.append(f"That is short of {TARGET:.0%}. Give it more --minutes, or a new V with --refit.")
    lines += ["It assumes:", *(f"  - {assumption}" for assumption in certificate.assumptions)]
    return "\n".join([*lines, *(f"Saved the {name} as {path}." for name, path in files.items())])
