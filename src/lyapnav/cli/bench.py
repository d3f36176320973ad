"""`lyapnav bench`: the measurements behind the figures in the docs."""

import importlib
from typing import Any

BENCHMARKS: tuple[str, ...] = (
    "trips",
    "refinement",
    "faults",
    "barn",
    "crowd",
    "speed",
    "movingai",
    "sweep",
    "slam",
    "gazebo",
    "patrol",
    "routines",
    "paper",
    "parade",
)


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("bench", help="measure the stack")
    benchmarks = parser.add_subparsers(metavar="BENCHMARK", required=True)
    for name in BENCHMARKS:
        importlib.import_module(f"lyapnav.bench.{name}").add_parser(benchmarks)
