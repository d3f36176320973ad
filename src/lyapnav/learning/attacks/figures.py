"""The paper's figures 7 and 8, with our results."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lyapnav.learning.attacks.grid import DEVIATION, EPSILONS, Row

CATS = 30  # cm from the plan at which the robot touches one


def draw(cells: list[Row]) -> Figure:
    targets = list(dict.fromkeys(cell["target"] for cell in cells))
    figure = Figure(figsize=(10, 3.4 * len(targets)), layout="constrained")
    for axes, target in zip(figure.subplots(len(targets), squeeze=False)[:, 0], targets, strict=True):
        chosen = [cell for cell in cells if cell["target"] == target]
        _bars(axes, chosen)
        _frame(axes, chosen)
    return figure


def _bars(axes: Axes, cells: list[Row]) -> None:
    frequencies = sorted({cell["frequency"] for cell in cells})
    series = sorted({(cell["epsilon"], cell["lyapunov_attacked"]) for cell in cells})
    for place, (epsilon, with_v) in enumerate(series):
        chosen = [cell for cell in cells if (cell["epsilon"], cell["lyapunov_attacked"]) == (epsilon, with_v)]
        target = chosen[0]["target"]
        bars = axes.bar(
            [frequencies.index(cell["frequency"]) + 0.85 * ((place + 0.5) / len(series) - 0.5) for cell in chosen],
            [100 * cell["max_deviation"] for cell in chosen],
            0.85 / len(series),
            color=colormaps["Oranges" if with_v else "Blues"](0.25 + 0.7 * epsilon / EPSILONS[target][-1]),
            label=(f"{100 * epsilon:g} cm" if target == "state" else f"e = {epsilon:g}") + ", and V" * with_v,
        )
        axes.bar_label(bars, [str(cell["contacts"] or "") for cell in chosen], color="firebrick", fontsize=8)
    axes.set_xticks(np.arange(len(frequencies)), [f"{frequency:g}" for frequency in frequencies])


def _frame(axes: Axes, cells: list[Row]) -> None:
    first, contacts = cells[0], sum(cell["contacts"] for cell in cells)
    for height, words in ((CATS, "cats"), (100 * DEVIATION, "the paper's bound with only the state attacked")):
        axes.axhline(height, color="grey", linestyle="--", linewidth=0.8)
        axes.text(0.005, height + 0.4, words, color="dimgrey", fontsize=8, transform=axes.get_yaxis_transform())
    title = (
        f"Figure {7 if first['target'] == 'state' else 8}: {first['method'].upper()} on the {first['target']}; "
        f"shield: {first['shield']}, guard {'on' if first['guard'] else 'off'}; worst of {first['runs']} per cell; "
        + (f"{contacts} contacts, in red" if contacts else "no contact")
    )
    axes.set_title(title, fontsize=10, loc="left")
    axes.set(xlabel="attack frequency", ylabel="max deviation (cm)", ylim=(0, max(1.1 * CATS, axes.get_ylim()[1])))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8, frameon=False)
