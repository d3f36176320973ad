"""The options that the jobs share, and what they stand for."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lyapnav.world.errors import InputError
from lyapnav.world.reply import add_json

if TYPE_CHECKING:
    from lyapnav.routines.log import Log
    from lyapnav.routines.model import Model


def add_job(jobs: Any, run: Any, *files: str, output: str | None = None) -> argparse.ArgumentParser:
    """The job takes its name and its help from the function `run`."""
    parser: argparse.ArgumentParser = jobs.add_parser(run.__name__[1:], help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    for name in files:
        parser.add_argument(name, type=Path)
    if output:
        parser.add_argument("-o", "--output", type=Path, required=True, help=output)
    if {"log", "tracks"} & set(files):
        _add_layout(parser.add_argument_group("columns"))
    add_json(parser)
    return parser


def _add_layout(group: Any) -> None:
    group.add_argument("--time", default="time", metavar="COLUMN")
    group.add_argument("--motion", default="motion", metavar="COLUMN")
    group.add_argument("--actor", metavar="COLUMN")
    group.add_argument("--run", dest="runs", type=names, metavar="COLUMNS", help="together they name a run")
    group.add_argument("--state", type=names, metavar="COLUMNS", help="by default, all other numbers; '' for none")
    group.add_argument("--time-unit", default="s", choices=["ns", "us", "ms", "s", "min", "h", "d"])
    group.add_argument("--time-format", metavar="PATTERN", help="for other dates, such as '%%d/%%m/%%Y %%H:%%M'")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="where the log leaves it in doubt")


def read(args: argparse.Namespace, path: Path, model: Model | None = None) -> Log:
    from lyapnav.routines.log import Layout, read_log

    columns = (args.time, args.motion, args.actor, args.runs, args.state)
    return read_log(path, Layout(*columns, args.time_unit, args.time_format, args.decimal), model)


def add_criteria(parser: argparse.ArgumentParser, purpose: str, search: bool) -> None:
    parser.add_argument("-q", "--query", action="append", default=[], help=f"'A[] ...' or 'E<> ...': {purpose}")
    parser.add_argument("--queries", type=Path, metavar="FILE", help="more of them, one on each line")
    parser.add_argument("--tick", type=float, default=argparse.SUPPRESS, metavar="SECONDS", help="the clocks' step")
    if search:
        parser.add_argument("--limit", type=int, default=argparse.SUPPRESS, help="most states to search")


def queries(args: argparse.Namespace) -> list[str]:
    if not args.queries:
        return list(args.query)
    lines = [line.strip() for line in args.queries.read_text("utf-8-sig", "replace").splitlines()]
    return [*args.query, *(line for line in lines if line and not line.startswith(("//", "#")))]


def given(args: argparse.Namespace, *options: str) -> dict[str, Any]:
    """The options that the user set; the defaults live with the code that uses them."""
    return {name: getattr(args, name) for name in options if getattr(args, name, None) is not None}


def apart(output: Path, *inputs: Path) -> Path:
    if any(output.resolve() == each.resolve() for each in inputs):
        raise InputError(f"{output} is also an input; choose another name after -o")
    return output


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
