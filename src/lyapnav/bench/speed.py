"""`lyapnav bench speed`: us and each peer side by side, in CPU time on one core."""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lyapnav.bench.stopwatch import Row, row, seconds
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.scenario import find_scenario, load_scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply, add_json, positive, table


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
        from lyapnav.bench.speed_planning import Planning
    except ModuleNotFoundError as error:
        raise InputError(f"the peer {error.name} is missing; install lyapnav with its `peers` extra") from error
    maps = {path.stem: Planning(path, args.pairs, abs(args.seed)) for path in args.maps}
    rows = [*(line for planning in maps.values() for line in planning.rows()), *_control(peers.mppi_step())]
    costs = {name: planning.worst_cost() for name, planning in maps.items()}
    lines = [f"On {name}, routes cost at most {cost - 1:.1%} more than the cheapest." for name, cost in costs.items()]
    return Reply({"rows": rows, "worst_cost_ratios": costs}, "\n".join([table(rows), *lines]))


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
    peer = np.median([seconds(mppi_step) for _ in range(100)])
    step = np.median(spent["controller.tick"]) + np.median(spent["monitor.on_command"])
    scan = np.median(spent["refinement.on_scan"]) + np.median(spent["monitor.on_scan"])
    yield row("controller + monitor, one step", "pytorch-mppi", step, peer)
    yield row("scan in to command out", "pytorch-mppi", scan + step, peer)
