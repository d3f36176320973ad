"""Runs one command. Exit status: 0 if the job succeeded, 1 if it ran and failed, 2 for unusable input."""

import argparse
import contextlib
import importlib
import io
import json
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from lyapnav.world.errors import InputError
from lyapnav.world.paths import share

COMMANDS = (
    "sim",
    "up",
    "doctor",
    "monitor",
    "replay",
    "sweep",
    "map",
    "world",
    "routines",
    "plan",
    "train",
    "certify",
    "attack",
    "bench",
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def build_parser(argv: Sequence[str]) -> Parser:
    """Only the command that is asked for is imported, so that each starts quickly."""
    parser = Parser(prog="lyapnav", description="Navigation for differential-drive robots.")
    parser.add_argument("--version", action="version", version=f"lyapnav {_version()}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    first = argv[0] if argv else ""
    for name in [first] if first in COMMANDS else [] if first == "--version" else COMMANDS:
        importlib.import_module(f"lyapnav.cli.{name}").add_parser(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    as_json = "--json" in argv
    try:
        args = build_parser(argv).parse_args(argv)
        with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
            reply = args.run(args)
    except (InputError, OSError) as error:
        print(f"lyapnav: {_explain(error)}", file=sys.stderr)
        if as_json:
            print(json.dumps({"error": _explain(error)}))
        return 2
    except KeyboardInterrupt:
        return 130
    print(json.dumps(reply.data, allow_nan=False) if as_json else reply.text)
    return 0 if reply.ok else 1


def _version() -> str:
    """From package.xml, which a checkout, colcon and pip all have."""
    return str(re.findall("<version>(.*)</version>", (share() / "package.xml").read_text(encoding="utf-8"))[0])


def _explain(error: Exception) -> str:
    """The system's complaint about a file, as a sentence like our own."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}; check the path, and that you may use it"
    return str(error)
