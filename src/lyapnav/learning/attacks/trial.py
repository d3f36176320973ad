"""One attacked run of the whole stack through the cat parade."""

import math
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from lyapnav.learning.attacks.adversary import Adversary, Attack
from lyapnav.learning.attacks.victims import SHIELDS, AttackedBase, AttackedMonitor
from lyapnav.roa.weights import load_weights
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.recording import Recording
from lyapnav.sim.scenario import Scenario, find_scenario, load_scenario
from lyapnav.world.geometry import path_distance
from lyapnav.world.messages import GOAL_TOLERANCE, Mode, Reason

TIME_LIMIT = 180.0  # s


@dataclass(frozen=True)
class Defender:
    shield: str = "ours"
    guard: bool = True
    weights: Path | None = None


@dataclass(frozen=True)
class Trial:
    attack: Attack
    defender: Defender
    seed: int


@lru_cache(1)
def parade() -> Scenario:
    return replace(load_scenario(find_scenario("cat_parade")), timeout=TIME_LIMIT)


def stage(trial: Trial) -> Lockstep:
    """The stack with the adversary in place, ready to run."""
    scenario, defender = parade(), trial.defender
    settings = replace(scenario.settings(), guard=defender.guard, weights=defender.weights)
    adversary = Adversary(trial.attack, scenario, load_weights(scenario.robot, defender.weights), trial.seed)
    lockstep = Lockstep(AttackedBase(scenario, trial.seed, adversary), settings)
    lockstep.components["controller"] = SHIELDS[defender.shield](settings, adversary)
    lockstep.components["monitor"] = AttackedMonitor(settings, adversary)
    return lockstep


def run_trial(trial: Trial) -> dict[str, Any]:
    """The trial and how it went, as one flat row."""
    recording = stage(trial).run(_end_on_arrival)
    plan = np.array([parade().start[:2], parade().goal[:2]])
    commands, verdicts = ([message for _, message in recording.heard[topic]] for topic in ("command", "verdict"))
    return {
        **asdict(trial.attack),
        "shield": trial.defender.shield,
        "guard": trial.defender.guard,
        "seed": trial.seed,
        "outcome": recording.outcome,
        "time": recording.trace[-1][0],
        "max_deviation": max(path_distance(x, y, plan) for _, x, y, *_ in recording.trace),
        "pull_backs": sum(command.mode == Mode.PULL_BACK for command in commands),
        "alarms": sum(verdict.reason in (Reason.ROA_EXIT, Reason.V_GROWS) for verdict in verdicts),
        "guard_share": recording.shares()[0],
    }


def _end_on_arrival(recording: Recording) -> None:
    """The stack reports a goal only at rest, which an attacker who drives the wheels need never allow."""
    if recording.outcome is None and math.dist(recording.trace[-1][1:3], parade().goal[:2]) <= GOAL_TOLERANCE:
        recording.outcome = "reached"
