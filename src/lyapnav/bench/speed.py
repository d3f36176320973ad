"""`lyapnav bench speed`: us and each peer side by side, in CPU time on one core."""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lyapnav.planning.routing import NoRoute, Point, Router
from lyapnav.planning.terrain import OPEN_COST, PASSABLE
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.scenario import find_scenario, load_scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world import clearance
from lyapnav.world.errors import InputError
from lyapnav.world.mapfile import load_map
from lyapnav.world.reply import Reply, add_json, positive, table
from lyapnav.world.robot import load_robot

Row = dict[str, Any]


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("speed", help="time planning and control beside their peers")
    parser.add_argument("maps", nargs="*", type=Path, metavar="MAP.yaml", help="to plan on")
    parser.add_argument("--pairs", type=positive, default=100, help="random starts and goals on each map")
    parser.add_argument("--seed", type=int, default=0)
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    try:
        from lyapnav.bench import peers
    except ModuleNotFoundError as error:
        raise InputError(f"the peer {error.name} is missing; in the checkout, run `pip install '.[peers]'`") from error
    rows = [row for path in args.maps for row in _planning(path, args.pairs, abs(args.seed), peers)]
    rows += _control(peers.mppi_step())
    return Reply({"rows": rows}, table(rows))


def _seconds(work: Callable[[], Any]) -> float:
    began = time.thread_time()
    work()
    return time.thread_time() - began


def _row(work: str, peer: str, ours: Any, theirs: Any) -> Row:
    return {"work": work, "peer": peer, "ours_ms": 1e3 * ours, "peer_ms": 1e3 * theirs, "ratio": float(theirs / ours)}


def _planning(path: Path, pairs: int, seed: int, peers: Any) -> Iterator[Row]:
    """The peer searches the same costs. Our time also covers straightening and laying subgoals."""
    robot, grid, rng = load_robot("sweeper"), clearance.refine(load_map(path)), np.random.default_rng(seed)
    router = Router(robot, grid)
    margins, costs = router.terrain
    by_margin = np.where(costs > 0, costs / OPEN_COST, math.inf).astype(np.float32)
    weights, corners = by_margin[margins], np.argwhere(margins >= PASSABLE)

    def first_plan(start: Point, goal: Point) -> np.ndarray:
        return Router(robot, grid).route(start, goal)

    queries: list[tuple[float, float]] = []
    fresh: list[tuple[float, float]] = []
    for ends in rng.choice(corners, (20 * pairs, 2)):
        start, goal = grid.to_map(ends[:, ::-1])
        try:
            router.route(start, goal)
        except NoRoute:
            continue
        queries.append((_seconds(partial(router.route, start, goal)), _seconds(partial(peers.search, weights, ends))))
        if len(fresh) < 15:
            ours = _seconds(partial(first_plan, start, goal))
            fresh.append((ours, _seconds(partial(peers.first_plan, grid, robot.footprint.half_width, by_margin, ends))))
        if len(queries) == pairs:
            break
    for name, share in (("median", 50), ("p95", 95)):
        yield _row(f"plan on {path.stem}, {name}", "pyastar2d", *np.percentile(queries, share, axis=0))
    yield _row(f"new map to first plan, {path.stem}", "edt + pyastar2d", *np.median(fresh, axis=0))


def _control(mppi_step: Callable[[], Any]) -> Iterator[Row]:
    """Medians over a trip through the demo home."""
    scenario = replace(load_scenario(find_scenario("home")), localisation="simulated")
    spent: dict[str, list[float]] = defaultdict(list)

    def timed(name: str, method: Callable[..., Any], *args: Any) -> Any:
        began = time.thread_time()
        outbox = method(*args)
        spent[name].append(time.thread_time() - began)
        return outbox

    lockstep = Lockstep(Simulator(scenario))
    for name in ("controller.tick", "monitor.on_command", "refinement.on_scan", "monitor.on_scan"):
        node, method = name.split(".")
        setattr(lockstep.components[node], method, partial(timed, name, getattr(lockstep.components[node], method)))
    lockstep.run()
    peer = np.median([_seconds(mppi_step) for _ in range(100)])
    step = np.median(spent["controller.tick"]) + np.median(spent["monitor.on_command"])
    scan = np.median(spent["refinement.on_scan"]) + np.median(spent["monitor.on_scan"])
    yield _row("controller + monitor, one step", "pytorch-mppi", step, peer)
    yield _row("scan in to command out", "pytorch-mppi", scan + step, peer)
