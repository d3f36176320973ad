"""`lyapnav bench patrol`: a long patrol over ROS, on the wall clock, with the stack held to part of one core."""

import argparse
import math
import os
import time
from contextlib import closing, nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

from lyapnav.bench import throttle
from lyapnav.sim.scenario import find_scenario, load_scenario
from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply, add_json, table

if TYPE_CHECKING:
    from lyapnav.ros.patrol import Log

PERIOD = 60.0  # s between samples, each of which holds up the processes for some milliseconds
SETTLED = 300.0  # s after which memory must be flat
FLAT = 0.02  # of the stack's memory, by which it may grow from then on


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("patrol", help="a long patrol over ROS on part of one core")
    parser.add_argument("scenario", nargs="?", default="home_patrol", help="driven from start to goal and back")
    parser.add_argument("--minutes", type=float, default=30.0, help="default: 30")
    parser.add_argument("--share", type=float, default=0.5, help="of one core, for all nodes together; default: 0.5")
    parser.add_argument("--unthrottled", action="store_true", help="leave the stack all cores instead")
    parser.add_argument("--no-slam", action="store_true", help="simulate localisation, as if another node did it")
    parser.add_argument("--seed", type=int, default=0)
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    from lyapnav.ros.bringup import require_ros

    if not (0 < args.minutes < math.inf and 0 < args.share <= 1):
        raise InputError("--minutes must be above 0, and --share above 0 and at most 1")
    require_ros()
    try:
        figures, samples = _measure(args)
    except RuntimeError as error:
        return Reply({"error": str(error)}, str(error), ok=False)
    growth = figures["memory_growth"]
    ok = not (figures["watchdog_stops"] or figures["goals_lost"] or figures["contact"] or (growth or 0.0) > FLAT)
    text = table(samples) + "\n\n" + table([{"figure": name, "value": value} for name, value in figures.items()])
    return Reply({**figures, "samples": samples}, text, ok)


def _measure(args: argparse.Namespace) -> tuple[dict[str, Any], list[dict[str, float]]]:
    from lyapnav.ros.bringup import processes_of
    from lyapnav.ros.patrol import patrol

    path = find_scenario(args.scenario)
    scenario = load_scenario(path)
    with patrol(path, abs(args.seed), not args.no_slam) as run:
        ready, pids = run.wait_until_ready(), {"up": run.up.pid, **processes_of(run.up.pid)}
        with nullcontext() if args.unthrottled else closing(throttle.Throttle([*pids.values()], args.share)) as hold:
            meter = Meter(pids, run.log, PERIOD)
            run.drive([scenario.goal, scenario.start], 60 * args.minutes, meter.watch)
            figures = {"seconds_to_ready": ready, **_trips(run.log), **meter.figures()}
            return {**figures, "throttled_seconds": hold.stopped if hold else 0.0}, meter.samples


def _trips(log: "Log") -> dict[str, Any]:
    latencies = np.percentile(log.latencies, [50, 99, 100]).tolist() if log.latencies else [None] * 3
    return {
        "goals_reached": log.reached,
        "goals_lost": len(log.lost),
        "causes_of_loss": sorted(set(log.lost)),
        "contact": log.contact,
        "metres": log.distance,
        "watchdog_stops": sum(log.stops.values()),
        "watchdogs": dict(log.stops),
        **dict(zip(("latency_median", "latency_p99", "latency_worst"), latencies, strict=True)),
        "simulator_late_worst": log.lateness,
    }


class Meter:
    """What the stack's processes cost, over time."""

    def __init__(self, pids: dict[str, int], log: "Log", period: float) -> None:
        self._pids, self._log, self._period = pids, log, period
        self._began = time.monotonic()
        self._cpu = {name: throttle.cpu_seconds(pid) for name, pid in pids.items()}
        self._queued = throttle.queued_seconds(pids["monitor"])
        self.samples: list[dict[str, float]] = []

    def watch(self) -> None:
        if time.monotonic() - self._began >= len(self.samples) * self._period:
            self._sample()

    def figures(self) -> dict[str, Any]:
        self._sample()
        seconds = time.monotonic() - self._began
        cpu = {name: (throttle.cpu_seconds(pid) - self._cpu[name]) / seconds for name, pid in self._pids.items()}
        settled = [sample["own_mb"] for sample in self.samples if sample["seconds"] >= SETTLED]
        return {
            "minutes": seconds / 60,
            "cpu_share": sum(cpu.values()),
            **{f"cpu_share_{name}": share for name, share in cpu.items()},
            "pss_mb": self.samples[-1]["pss_mb"],
            **{f"pss_mb_{name}": throttle.megabytes(pid)["Pss"] for name, pid in self._pids.items()},
            "memory_growth": max(settled) / settled[0] - 1 if len(settled) > 1 else None,
            "monitor_queued_share": (throttle.queued_seconds(self._pids["monitor"]) - self._queued) / seconds,
            "load_mean": float(np.mean([sample["load"] for sample in self.samples])),
        }

    def _sample(self) -> None:
        memory = [throttle.megabytes(pid) for pid in self._pids.values()]
        sample = {
            "seconds": time.monotonic() - self._began,
            "pss_mb": sum(sizes["Pss"] for sizes in memory),
            "own_mb": sum(sizes["Anonymous"] for sizes in memory),
            "goals": self._log.reached,
            "lost": len(self._log.lost),
            "stops": sum(self._log.stops.values()),
            "load": os.getloadavg()[0],
        }
        self.samples.append(sample)
        print(", ".join(f"{name} {value:.4g}" for name, value in sample.items()), flush=True)
