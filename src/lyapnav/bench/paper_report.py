"""The report of `lyapnav bench paper`: one page that needs nothing beside it."""

import base64
import csv
import io
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lyapnav.world.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Rows = list[dict[str, Any]]

DEPARTURES = {
    "Robot": "A differential drive with a heading, momentum and 0.1 s of delay, commanded at 20 Hz. The paper's is a "
    "holonomic point that moves up to 5 cm every 0.1 s.",
    "Reward": "Progress towards the subgoal as in the paper, plus terms for aim and smoothness, so rewards differ.",
    "V": "In metres, with V(0) = 0 and V > 0 built into the network. It is fitted to the largest level still to come; "
    "the paper's Zubov loss is a choice. Its fall is not checked within 5 cm of the subgoal.",
    "ROA": "Each subgoal gets the largest level that fits, not one constant, and an ROA is long along the plan.",
    "Shield": "It judges the state one delay ahead, advances only into an ROA that holds that state, and pulls back "
    "until one does. Once the robot has been pushed it uses smaller ROAs, and the controller cancels the push.",
    "Band": "By default k_re is worked out from the sensed points, and the learned one is a choice. Either way, "
    "measured clearance has the last word on every moved subgoal.",
    "Guard": "A braking check that uses no network stands behind the learned parts. The paper has none.",
    "Surrogate": "It looks 0.25 to 1.5 s ahead, not one step, since a turn takes time to move the robot sideways.",
    "Attack on V": "It steps against V's gradient. The printed sign would make V look larger.",
    "Action noise": "The share e of the wheels' authority, so the paper's 4 of 5 cm is e = 0.8.",
    "Algorithm 1": "As printed. The paper does not say when t advances: here within 0.45 of an ROA's length of g(t+1).",
    "Scenes": "The cat parade and the U-maze are drawn by us. The paper gives no unit for the maze's distances.",
}
_STYLE = """
body { max-width: 1000px; margin: auto; padding: 20px; color: #1c2433; font: 15px/1.45 system-ui, sans-serif; }
h2 { margin-top: 1.8em; } img { max-width: 100%; } table { border-collapse: collapse; margin: 12px 0; }
th, td { padding: 4px 12px; border-bottom: 1px solid #e2e6ec; text-align: left; vertical-align: top; }
th { background: #f4f6f9; }
"""


@dataclass(frozen=True)
class Experiment:
    name: str  # of its CSV file
    title: str
    paper: str  # what the paper found
    ours: str  # what we found
    runs: Rows
    table: Rows | None = None
    figure: "Figure | None" = None


def write_csv(path: Path, rows: Rows) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(path, text.getvalue().encode())


def render(experiments: list[Experiment], preface: str) -> str:
    title = "HiSaRL's experiments, rerun on lyapnav"
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>',
        f"<h1>{title}</h1><p>Xiong, Agarwal and Jagannathan, SafeAI 2022. {escape(preface)}</p>",
        _table([{"experiment": each.title, "the paper": each.paper, "lyapnav": each.ours} for each in experiments]),
        *map(_section, experiments),
        "<h2>Where we depart from the paper</h2>",
        _table([{"part": part, "here": words} for part, words in DEPARTURES.items()]),
    ]
    return "\n".join(parts) + "</html>\n"


def _section(experiment: Experiment) -> str:
    title = escape(experiment.title)
    html = f"<h2>{title}</h2><p>The runs are in {experiment.name}.csv.</p>"
    if experiment.figure:
        picture = io.BytesIO()
        experiment.figure.savefig(picture, format="png", dpi=100)
        html += f'<img alt="{title}" src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}">'
    return html + (_table(experiment.table) if experiment.table else "")


def _table(rows: Rows) -> str:
    def line(tag: str, values: Any) -> str:
        texts = (f"{value:.4g}" if isinstance(value, float) else str(value) for value in values)
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    head = line("th", (key.replace("_", " ") for key in rows[0]))
    return f"<table>{head}{''.join(line('td', row.values()) for row in rows)}</table>"
