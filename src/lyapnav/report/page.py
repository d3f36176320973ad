"""Puts the page together. The run goes in as JSON, which the page's script shows as text and never as markup."""

import json
from importlib.resources import files
from pathlib import Path
from string import Template

from lyapnav.report import plots, replay, scene
from lyapnav.sim.recording import Recording
from lyapnav.world.files import write_atomically


def write_report(recording: Recording, path: Path) -> None:
    write_atomically(path, render(recording).encode())


def render(recording: Recording) -> str:
    run = {
        "name": recording.scenario.name,
        "robot": recording.scenario.robot.name,
        "summary": recording.summary(),
        "scene": scene.describe(recording),
        **replay.describe(recording),
        **plots.describe(recording),
    }
    data = json.dumps(run, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    script = "\n".join(map(_asset, ("dom.js", "floor.js", "sweep.js", "plots.js", "page.js")))
    return Template(_asset("page.html")).substitute(style=_asset("page.css"), script=script, data=data)


def _asset(name: str) -> str:
    return files("lyapnav.report").joinpath(name).read_text(encoding="utf-8")
