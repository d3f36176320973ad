"""The paper's attacks, run on all cores for `lyapnav attack` and `lyapnav bench paper`."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from lyapnav.bench.campaign import run_all
from lyapnav.bench.paper_report import Experiment
from lyapnav.learning.attacks import grid
from lyapnav.learning.attacks.adversary import Attack
from lyapnav.learning.attacks.trial import Defender, Trial, run_trial

_CALM = Attack("state", False, 0.0, 0.0)
_PAPER = {
    "state": (
        "Figure 7: attacks on the state",
        "Under 15 cm. With V attacked too it passes 30 cm, a hit, at frequency 0.6 and 4 cm.",
    ),
    "action": (
        "Figure 8: attacks on the action",
        "Deviation grows with frequency and size. The first hit is at frequency 0.6 and the largest noise.",
    ),
}


def run_cases(cases: list[grid.Case], runs: int, seed: int = 0, cluster: str | None = None) -> list[grid.Row]:
    """One row a run. Every case meets the same seeds, so those without noise share their runs."""
    trials = [Trial(attack, defender, seed + run) for attack, defender in cases for run in range(runs)]
    needed = [trial if trial.attack.epsilon else replace(trial, attack=_CALM) for trial in trials]
    distinct = list(dict.fromkeys(needed))
    rows = dict(zip(distinct, run_all(run_trial, distinct, "attacks", cluster), strict=True))
    return [rows[run] | asdict(trial.attack) for trial, run in zip(trials, needed, strict=True)]


def attacks(target: str, frequencies: Sequence[float], runs: int, cluster: str | None) -> Experiment:
    from lyapnav.learning.attacks.figures import draw

    rows = run_cases(grid.paper_grid(Defender(), "pgd", [target], frequencies), runs, cluster=cluster)
    cells = grid.cells(rows)
    table = grid.overview(cells)
    worst = "; ".join(f"{row['max_deviation_(cm)']} cm ({row['attack']})" for row in table)
    contacts, arrivals = (sum(cell[key] for cell in cells) for key in ("contacts", "arrivals"))
    ours = f"At most {worst}. Of {len(rows):,} runs, {arrivals:,} arrive and {contacts} end in contact."
    return Experiment(f"attack_{target}", *_PAPER[target], ours, rows, table, draw(cells))


def shields(runs: int, cluster: str | None) -> Experiment:
    rows = run_cases(grid.comparison(), runs, cluster=cluster)
    worst = (
        (name, max(row["max_deviation"] for row in rows if (row["shield"], row["guard"]) == contender))
        for name, contender in grid.CONTENDERS.items()
    )
    return Experiment(
        "shields",
        "Shields compared, with every step attacked (cm, mean / worst)",
        "It measures Algorithm 1 only.",
        "At most " + "; ".join(f"{100 * deviation:.1f} cm with {name}" for name, deviation in worst) + ".",
        rows,
        grid.side_by_side(grid.cells(rows)),
    )
