"""`lyapnav sim`: run a scenario, and say how it went."""

import argparse
import dataclasses
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lyapnav.cli.options import add_methods, check_outputs
from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply, add_json

if TYPE_CHECKING:
    from lyapnav.sim.recording import Recording
    from lyapnav.sim.scenario import Scenario


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("sim", help="run a scenario in simulation")
    parser.add_argument("scenario", help="a scenario file, or home, home_unmapped, home_sweep, u_maze or cat_parade")
    parser.add_argument("--backend", choices=("builtin", "ros", "gazebo"), default="builtin", help="default: builtin")
    add_methods(parser)
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the sensors' noise and drift")
    parser.add_argument("--weights", type=Path, metavar="F.safetensors", help="instead of the robot's usual ones")
    parser.add_argument("--trace", type=Path, metavar="F.csv", help="write the true state at every step")
    parser.add_argument("--report", type=Path, metavar="F.html", help="write an animated report")
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    from lyapnav.report.page import write_report
    from lyapnav.sim.scenario import find_scenario, load_scenario
    from lyapnav.sim.simulator import check_start

    if not 0 <= args.seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {args.seed}")
    path = find_scenario(args.scenario)
    scenario = load_scenario(path)
    check_start(scenario)
    outputs = {name: file for name in ("trace", "report") if (file := getattr(args, name))}
    check_outputs(list(outputs.values()), path, args.weights)
    with _progress() as watch:
        recording = _simulate(args, path, scenario, watch)
    if args.trace:
        recording.write_trace(args.trace)
    if args.report:
        write_report(recording, args.report)
    summary = recording.summary() | {"seed": args.seed} | {name: str(file) for name, file in outputs.items()}
    lines = [_describe(summary), *(f"The {name} is in {file}" for name, file in outputs.items())]
    return Reply(summary, "\n".join(lines), ok=recording.outcome == "reached")


def _simulate(
    args: argparse.Namespace, path: Path, scenario: "Scenario", watch: Callable[["Recording"], None]
) -> "Recording":
    if args.backend == "builtin":
        from lyapnav.sim.lockstep import Lockstep
        from lyapnav.sim.simulator import Simulator

        settings = dataclasses.replace(
            scenario.settings(), planner=args.planner, refinement=args.refinement, weights=args.weights
        )
        return Lockstep(Simulator(scenario, args.seed), settings).run(watch)
    if args.weights:
        from lyapnav.roa.weights import own_path

        place = own_path(scenario.robot)
        raise InputError(f"--weights needs the builtin back end; the ROS nodes find their own, so copy it to {place}")
    from lyapnav.ros.bringup import require_ros
    from lyapnav.ros.gazebo import require_gazebo

    if args.backend == "gazebo":
        require_gazebo()
    require_ros()
    from lyapnav.ros import simulation

    return simulation.run(path, args.seed, args.backend, watch, planner=args.planner, refinement=args.refinement)


@contextmanager
def _progress() -> Iterator[Callable[["Recording"], None]]:
    """One line on standard error: redrawn on a terminal, and otherwise repeated every five simulated seconds."""
    live, due = sys.stderr.isatty(), 0.5

    def watch(recording: "Recording") -> None:
        nonlocal due
        if recording.trace and recording.outcome is None and recording.trace[-1][0] >= due:
            time, x, y, _, speed, _ = recording.trace[-1]
            status = "".join(status.text for _, status in recording.heard["status"][-1:])
            line = f"{time:6.1f} s  at ({x:.2f}, {y:.2f})  {speed:.2f} m/s  {status}"
            print(f"\r{line[:79]:79}" if live else line, end="" if live else "\n", file=sys.stderr, flush=True)
            due += 0.5 if live else 5

    try:
        yield watch
    finally:
        print(f"\r{'':79}\r" if live else "", end="", file=sys.stderr)


def _describe(summary: dict[str, Any]) -> str:
    return (
        "{outcome} after {time:.1f} s: {reason}\n"
        "At most {max_deviation:.2f} m from the plan; the guard altered {guard_share:.1%} of the commands; "
        "localisation: {localisation}."
        + ("\nSwept {coverage:.1%} of the floor; the robot reports {reported_coverage:.1%}." * ("coverage" in summary))
    ).format(**summary)
