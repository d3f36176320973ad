"""Which attacks are run, how their runs add up to cells, and what each cell should show."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from lyapnav.learning.attacks.adversary import Attack
from lyapnav.learning.attacks.noise import METHODS
from lyapnav.learning.attacks.trial import Defender

Row = dict[str, Any]
Case = tuple[Attack, Defender]

FREQUENCIES = (0.2, 0.4, 0.6, 0.8, 1.0)
EPSILONS = {"state": (0.0, 0.01, 0.02, 0.03, 0.04), "action": (0.0, 0.2, 0.4, 0.6, 0.8)}
HARDEST = (("state", 0.04), ("action", 0.6), ("action", 0.8))
CONTENDERS = {
    "no shield": ("none", False),
    "Algorithm 1": ("paper", False),
    "our shield": ("ours", False),
    "our shield and the guard": ("ours", True),
}
# The aims, for all but the strongest attack on the action, where only contact counts.
DEVIATION, STATE_ONLY_DEVIATION, ARRIVALS = 0.15, 0.075, 0.95
_LABELS = ("target", "lyapunov_attacked", "frequency", "epsilon", "method", "shield", "guard")


def paper_grid(
    defender: Defender,
    method: str = "pgd",
    targets: Sequence[str] = tuple(EPSILONS),
    frequencies: Sequence[float] = FREQUENCIES,
) -> list[Case]:
    return [
        (Attack(target, lyapunov_attacked, frequency, epsilon, method), defender)
        for target, lyapunov_attacked, frequency in product(targets, (False, True), frequencies)
        for epsilon in EPSILONS[target]
    ]


def comparison(weights: Path | None = None) -> list[Case]:
    """Every shield and method in the hardest cells."""
    return [
        (Attack(target, True, 1.0, epsilon, method), Defender(*contender, weights))
        for (target, epsilon), contender, method in product(HARDEST, CONTENDERS.values(), reversed(METHODS))
    ]


def cells(runs: list[Row]) -> list[Row]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for run in runs:
        groups.setdefault(tuple(run[label] for label in _LABELS), []).append(run)
    return [dict(zip(_LABELS, labels, strict=True)) | _figures(group) for labels, group in groups.items()]


def _figures(runs: list[Row]) -> Row:
    deviations = [run["max_deviation"] for run in runs]
    return {
        "max_deviation": max(deviations),
        "mean_max_deviation": sum(deviations) / len(runs),
        "contacts": sum(run["outcome"] == "contact" for run in runs),
        "arrivals": sum(run["outcome"] == "reached" for run in runs),
        "runs": len(runs),
    }


def is_overpowered(cell: Row) -> bool:
    """Whether the attacker leaves the wheels only a fifth of their authority."""
    return bool(cell["target"] == "action" and cell["epsilon"] >= EPSILONS["action"][-1])


def meets_aims(cell: Row) -> bool:
    limit = DEVIATION if cell["lyapunov_attacked"] or cell["target"] == "action" else STATE_ONLY_DEVIATION
    holds = cell["max_deviation"] <= limit and cell["arrivals"] >= ARRIVALS * cell["runs"]
    return not cell["contacts"] and (holds or is_overpowered(cell))


def overview(grid: list[Row]) -> list[Row]:
    """The grid in a few rows, over all frequencies and sizes."""
    groups: dict[tuple[str, bool], list[Row]] = {}
    for cell in grid:
        name = "state" if cell["target"] == "state" else f"action, e {'=' if is_overpowered(cell) else '<'} 0.8"
        groups.setdefault((name, cell["lyapunov_attacked"]), []).append(cell)
    return [
        {
            "attack": name + (", and V" if with_v else ""),
            "max_deviation_(cm)": round(100 * max(cell["max_deviation"] for cell in group), 1),
            **{key: sum(cell[key] for cell in group) for key in ("contacts", "arrivals", "runs")},
            "cells_that_miss_the_aims": sum(not meets_aims(cell) for cell in group),
        }
        for (name, with_v), group in groups.items()
    ]


def side_by_side(compared: list[Row]) -> list[Row]:
    """The comparison's cells, with a column for each method."""
    names, rows = {contender: name for name, contender in CONTENDERS.items()}, dict[tuple[str, str], Row]()
    for cell in compared:
        attack, name = f"{cell['target']} {cell['epsilon']:g}", names[cell["shield"], cell["guard"]]
        row = rows.setdefault((attack, name), {"attack": attack, "defence": name})
        hits, lost = cell["contacts"], cell["runs"] - cell["contacts"] - cell["arrivals"]
        notes = f", {hits} hit" * bool(hits) + f", {lost} stuck" * bool(lost)
        row[cell["method"]] = f"{100 * cell['mean_max_deviation']:.1f} / {100 * cell['max_deviation']:.1f}{notes}"
    return list(rows.values())
