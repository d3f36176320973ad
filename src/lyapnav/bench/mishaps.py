"""The faults of `lyapnav bench faults`. Each sets in, lets the run go on for `seconds`, and clears."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lyapnav.sim.faulty import FaultyRun
from lyapnav.world.drive import PERIOD
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import Velocity

Rng = np.random.Generator
Mishap = Callable[[FaultyRun, float, Rng], None]


def _filtered(run: FaultyRun, seconds: float, topic: str, change: Callable[[Any], Any]) -> None:
    run.filters[topic] = change
    run.wait(seconds)
    del run.filters[topic]


def _silence(topic: str, run: FaultyRun, seconds: float, rng: Rng) -> None:
    _filtered(run, seconds, topic, lambda _: None)


def _loss(run: FaultyRun, seconds: float, rng: Rng) -> None:
    """Each message may be lost, as over poor Wi-Fi."""
    topics = ("scan", "odom", "lease", "route", "chain", "progress", "command", "verdict")
    run.filters = dict.fromkeys(topics, lambda message: message if rng.random() > 0.3 else None)
    run.wait(seconds)
    run.filters = {}


def _lateness(run: FaultyRun, seconds: float, rng: Rng) -> None:
    run.delays = {str(rng.choice(["scan", "odom", "chain", "command"])): rng.uniform(0.05, 0.4)}
    run.wait(seconds)
    run.delays = {}


def _dead_ranges(run: FaultyRun, seconds: float, rng: Rng) -> None:
    last = run.simulator.scan().ranges
    ranges = [last, last[:0], *(np.full_like(last, value) for value in (0.0, math.nan, math.inf))][rng.integers(5)]
    _filtered(run, seconds, "scan", lambda scan: replace(scan, ranges=ranges))


def _covered_sector(run: FaultyRun, seconds: float, rng: Rng) -> None:
    beams = run.simulator.scenario.robot.lidar.beams
    covered = np.roll(np.arange(beams) < rng.uniform(0.02, 0.5) * beams, rng.integers(beams))
    _filtered(run, seconds, "scan", lambda scan: replace(scan, ranges=np.where(covered, math.nan, scan.ranges)))


def _wild_odometry(run: FaultyRun, seconds: float, rng: Rng) -> None:
    changes: list[dict[str, Any]] = [{"pose": Pose(500.0)}, {"pose": Pose(math.nan)}, {"v": 500.0}, {"w": math.inf}]
    change = changes[rng.integers(len(changes))]
    _filtered(run, PERIOD, "odom", lambda odometry: replace(odometry, **change))


def _odometry_reset(run: FaultyRun, seconds: float, rng: Rng) -> None:
    run.simulator.set_odometry(Pose())


def _clock_offset(run: FaultyRun, seconds: float, rng: Rng) -> None:
    topic, offset = str(rng.choice(["scan", "odom"])), float(rng.choice([-0.1, 0.1, -2.0, 2.0, 1e7]))
    _filtered(run, seconds, topic, lambda message: replace(message, stamp=message.stamp + offset))


def _clock_jump(run: FaultyRun, seconds: float, rng: Rng) -> None:
    """A reset ends the goal, so it is sent again."""
    run.set_clock(run.simulator.time + (jump := float(rng.choice([-1000.0, 3600.0]))))
    if jump < 0:
        run.wait(seconds)
        run.send_goal(2)


def _mislocalisation(run: FaultyRun, seconds: float, rng: Rng) -> None:
    here = run.simulator.pose
    shift = here.compose(Pose(*(rng.uniform(-1, 1, 3) * (1.0, 1.0, 0.5)).tolist())).compose(here.inverse())
    _filtered(run, seconds, "correction", lambda correction: replace(correction, pose=shift.compose(correction.pose)))


def _frozen_node(run: FaultyRun, seconds: float, rng: Rng) -> None:
    run.freeze(node := str(rng.choice(["planner", "refinement", "controller"])))
    run.wait(seconds)
    run.thaw(node)


def _switch(topic: str, run: FaultyRun, seconds: float, rng: Rng) -> None:
    run.publish({topic: True})
    run.wait(seconds)
    run.publish({topic: False})


def _reckless(run: FaultyRun, rng: Rng) -> Velocity:
    drive = run.simulator.scenario.robot.drive
    return Velocity(float(rng.choice([-2, 1, 2])) * drive.max_speed, rng.uniform(-0.6, 0.6) * drive.max_turn_rate)


def _mad_controller(run: FaultyRun, seconds: float, rng: Rng) -> None:
    velocity = _reckless(run, rng) if rng.random() > 0.1 else Velocity(math.nan, math.inf)
    _filtered(run, seconds, "command", lambda command: replace(command, v=velocity.v, w=velocity.w))


def _reckless_teleop(run: FaultyRun, seconds: float, rng: Rng) -> None:
    velocity = _reckless(run, rng)
    run.wait(seconds, lambda: run.publish({"teleop": velocity}))


MISHAPS: dict[str, Mishap] = {
    "silent lidar": partial(_silence, "scan"),
    "dead ranges": _dead_ranges,
    "covered sector": _covered_sector,
    "silent odometry": partial(_silence, "odom"),
    "wild odometry": _wild_odometry,
    "odometry reset": _odometry_reset,
    "lost messages": _loss,
    "late messages": _lateness,
    "clock offset": _clock_offset,
    "clock jump": _clock_jump,
    "wrong localisation": _mislocalisation,
    "frozen node": _frozen_node,
    "mad controller": _mad_controller,
    "reckless teleop": _reckless_teleop,
    "emergency stop": partial(_switch, "estop"),
    "pause": partial(_switch, "pause"),
}
