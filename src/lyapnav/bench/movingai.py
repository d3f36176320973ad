"""`lyapnav bench movingai`: A* as a plain grid search, against the optimal lengths of the Moving AI benchmarks."""

import argparse
import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from lyapnav.planning.astar import PLAIN, astar
from lyapnav.planning.terrain import Terrain
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import arc_lengths
from lyapnav.world.reply import Reply, add_json, table

TOLERANCE = 1e-3  # cells


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("movingai", help="check A* against known shortest paths")
    parser.add_argument("data", type=Path, metavar="DATA", help="a folder of NAME.map and NAME.map.scen files")
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    if not (rows := [_check(path) for path in sorted(args.data.rglob("*.map.scen"))]):
        raise InputError(f"{args.data} holds no .map.scen file; give the folder of the benchmarks")
    return Reply({"maps": rows}, table(rows), ok=all(row["optimal"] == row["queries"] for row in rows))


def shortest(free: np.ndarray, start: tuple[int, int], goal: tuple[int, int]) -> float:
    """The length between two (column, row) cells, with eight neighbours and no corners cut."""
    terrain = Terrain(np.pad(free, 1).view(np.uint8), np.arange(2, dtype=np.int32))
    path = astar(terrain, (start[0] + 1, start[1] + 1), (goal[0] + 1, goal[1] + 1), PLAIN)
    return math.inf if path is None else float(arc_lengths(path)[-1])


def _check(scenarios: Path) -> dict[str, Any]:
    try:
        lines = scenarios.with_suffix("").read_text(encoding="utf-8-sig").split()[7:]  # after the header's words
        free = np.isin(np.array(list(map(list, lines))), list(".GS"))
        queries = np.loadtxt(scenarios, skiprows=1, usecols=range(4, 9), ndmin=2, encoding="utf-8-sig")
    except ValueError as error:
        raise InputError(f"{scenarios} or its map is not in Moving AI's format: {error}") from error
    ends = queries[:, :4].astype(int).reshape(-1, 2, 2)
    if (
        free.ndim != 2
        or not ends.size
        or not np.isfinite(queries).all()
        or ends.min() < 0
        or (ends >= free.shape[::-1]).any()
    ):
        raise InputError(f"{scenarios} has no queries, or some that are off its map or not numbers")
    shortest(free, (0, 0), (0, 0))  # Compiles.
    began = time.process_time()
    lengths = np.array([shortest(free, start, goal) for start, goal in ends.tolist()])
    return {
        "map": scenarios.name.removesuffix(".map.scen"),
        "queries": len(queries),
        "optimal": int((np.abs(lengths - queries[:, 4]) <= TOLERANCE).sum()),
        "mean_ms": 1e3 * (time.process_time() - began) / len(queries),
    }
