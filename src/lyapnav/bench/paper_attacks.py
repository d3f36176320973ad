"""Running attacks on all cores, for `lyapnav attack` and `lyapnav bench paper`."""

import csv
import io
from dataclasses import asdict, replace
from pathlib import Path

from lyapnav.bench.campaign import run_all
from lyapnav.learning.attacks.adversary import Attack
from lyapnav.learning.attacks.grid import Case, Row
from lyapnav.learning.attacks.trial import Trial, run_trial
from lyapnav.world.files import write_atomically

_CALM = Attack("state", False, 0.0, 0.0)


def run_cases(cases: list[Case], runs: int, seed: int = 0) -> list[Row]:
    """One row a run. Every case meets the same seeds, so those without noise share their runs."""
    trials = [Trial(attack, defender, seed + run) for attack, defender in cases for run in range(runs)]
    needed = [trial if trial.attack.epsilon else replace(trial, attack=_CALM) for trial in trials]
    distinct = list(dict.fromkeys(needed))
    rows = dict(zip(distinct, run_all(run_trial, distinct, "attacks"), strict=True))
    return [rows[run] | asdict(trial.attack) for trial, run in zip(trials, needed, strict=True)]


def write_csv(path: Path, rows: list[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(path, text.getvalue().encode())
