"""`lyapnav bench faults`: short trips with a random fault, on bases anywhere within what their profiles allow."""

import argparse
import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lyapnav.bench.campaign import add_cluster, run_all
from lyapnav.bench.courses import CourseSetter
from lyapnav.bench.mishaps import MISHAPS
from lyapnav.control.guard import SLIP
from lyapnav.roa.weights import load_weights
from lyapnav.sim.faulty import FaultyRun, FaultySimulator, Quirks
from lyapnav.sim.scenario import Scenario
from lyapnav.world.drive import Drive, saturate
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import OCCUPIED, Grid
from lyapnav.world.messages import GOAL_TOLERANCE, Reason, Velocity
from lyapnav.world.reply import Reply, add_json, positive, table
from lyapnav.world.robot import Robot, load_robot, presets

RESOLUTION = 0.05  # m
CONFIDENCE = 0.95
TIMEOUT = 90.0  # s after the fault has cleared

_robot = cache(load_robot)


class Job(NamedTuple):
    robot: str
    seed: int
    number: int


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("faults", help="short trips in random rooms, each with a random fault")
    parser.add_argument("--robot", action="append", help="may be repeated; by default, every preset")
    parser.add_argument("--runs", type=positive, default=3000, help="episodes in all")
    parser.add_argument("--seed", type=int, default=0)
    add_cluster(parser)
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    robots = args.robot or list(presets())
    for name in robots:
        load_weights(load_robot(name))
    runs = run_all(
        episode, [Job(robots[i % len(robots)], args.seed, i) for i in range(args.runs)], "faults", args.cluster
    )
    rows = [
        _summarise(name, [run for run in runs if run[key] == name])
        for key in ("robot", "fault")
        for name in sorted({run[key] for run in runs})
    ]
    rows.append(_summarise("all", runs))
    misses = [run for run in runs if run["outcome"] != "reached" or run["bad_commands"]]
    is_safe = not rows[-1]["contacts"] and not rows[-1]["bad_commands"]
    bound = upper_bound(rows[-1]["contacts"], len(runs))
    text = f"{table(rows)}\nWith {CONFIDENCE:.0%} confidence, at most {bound:.3g} of such episodes end in contact."
    return Reply({"groups": rows, "misses": misses, "contact_rate_bound": bound}, text, ok=is_safe)


def upper_bound(events: int, trials: int) -> float:
    """Clopper and Pearson's exact, one-sided bound on the chance of an event."""
    from scipy.special import betaincinv

    return float(betaincinv(events + 1, trials - events, CONFIDENCE)) if events < trials else 1.0


def episode(job: Job) -> dict[str, Any]:
    robot, rng = _robot(job.robot), np.random.default_rng((abs(job.seed), job.number))
    scenario = _draw_scenario(robot, rng)
    trip = FaultyRun(FaultySimulator(scenario, int(rng.integers(2**31)), _draw_base(robot.drive, rng)))
    simulator, fault = trip.simulator, str(rng.choice(list(MISHAPS)))
    trip.send_goal()
    fault_at = rng.uniform(0.05, 0.6) * scenario.start.distance(scenario.goal)
    trip.wait(TIMEOUT, lambda: simulator.pose.distance(scenario.start) > fault_at or trip.results or simulator.contact)
    MISHAPS[fault](trip, rng.uniform(0.2, 3.0), rng)
    trip.wait(TIMEOUT, lambda: simulator.contact or (_ending(trip) and not any(simulator.state[3:])))
    ending = _ending(trip)
    is_there = ending == Reason.REACHED and simulator.pose.distance(scenario.goal) <= GOAL_TOLERANCE
    return {
        **job._asdict(),
        "fault": fault,
        "outcome": "contact" if simulator.contact else "reached" if is_there else "refused" if ending else "timeout",
        "reason": ending and ending.name,
        "bad_commands": sum(not _is_within(velocity, robot.drive) for _, velocity in trip.sent),
    }


def _ending(trip: FaultyRun) -> Reason | None:
    return next((result.reason for result in trip.results if result.reason != Reason.CLOCK_RESET), None)


def _is_within(velocity: Velocity, drive: Drive) -> bool:
    return math.dist((velocity.v, velocity.w), saturate(velocity.v, velocity.w, drive)) < 1e-9


def _draw_scenario(robot: Robot, rng: np.random.Generator) -> Scenario:
    """A small room with furniture on its map, and one obstacle on the route that is not."""
    while True:
        side = 1.6 + 3 * robot.footprint.turning_radius + robot.drive.max_speed
        cells = np.zeros(np.rint(rng.uniform(0.9, 1.2, 2) * side / RESOLUTION).astype(int), np.int8)
        for _ in range(rng.integers(1, 5)):
            row, column = rng.integers(cells.shape, size=2)
            height, width = rng.integers(1, len(cells) // 3, 2)
            cells[row : row + height, column : column + width] = OCCUPIED
        origin = Pose(0.0, 0.0, rng.uniform(-math.pi, math.pi))
        grid = Grid(np.pad(cells, 2, constant_values=OCCUPIED), RESOLUTION, origin)
        try:
            course = CourseSetter(grid, robot.footprint.turning_radius).draw(rng, 1)
        except InputError:
            continue
        return Scenario(robot, grid, grid, course.start, course.goal, "goto", course.obstacles, (), "simulated")


def _draw_base(drive: Drive, rng: np.random.Generator) -> Quirks:
    """Each quantity is at either end of its range a sixth of the time."""
    delay, braking, turning, along, around = np.clip(rng.uniform(-0.25, 1.25, 5), 0, 1).tolist()
    wheels = drive._replace(
        delay=drive.delay * delay,
        braking=drive.braking * 4**braking,
        turn_acceleration=drive.turn_acceleration * 4**turning,
    )
    return Quirks(wheels, (SLIP * (2 * along - 1), SLIP * (2 * around - 1)))


def _summarise(name: str, runs: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "group": name,
        "runs": len(runs),
        "arrivals": sum(run["outcome"] == "reached" for run in runs),
        "contacts": sum(run["outcome"] == "contact" for run in runs),
        "bad_commands": sum(run["bad_commands"] for run in runs),
    }
