import json
import math
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from lyapnav.report.page import render
from lyapnav.roa.region import outline
from lyapnav.sim.recording import Recording
from lyapnav.sim.scenario import find_scenario, load_scenario
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import SUBGOAL, Chain, Command, Correction, Mode, Odometry, Reason, Route, Status, Verdict

MARKUP = '</script><img id="injected"> $data & <!--'


def recording_of(steps):
    """The robot stands at (1, 2), which is odom's origin turned a quarter left. At step 7 it strays and is stopped."""
    recording = Recording(replace(load_scenario(find_scenario("home")), name=MARKUP), outcome="timeout", reason=MARKUP)
    subgoals = np.zeros(40, SUBGOAL)
    subgoals["x"], subgoals["level"] = np.linspace(0, 2, 40), 0.1
    recording.hear("correction", Correction(0.0, Pose(1.0, 2.0, math.pi / 2)), 0.0)
    recording.hear("status", Status("planner", Reason.DRIVING, MARKUP), 0.0)
    for step in range(steps):
        time, strays = step * 0.05, step == 7
        recording.trace.append((time, 1.0, 2.0, 0.0, 0.1, 0.0))
        recording.hear("chain", Chain(time, 1, subgoals, False, math.nan), time)
        mode = Mode.PULL_BACK if strays else Mode.ADVANCE
        recording.hear("command", Command(time, 1, 0.1, 0.0, mode, 0.5, 0.0, 0.0, 0.1), time)
        recording.hear("verdict", Verdict(time, 1, Reason.DRIVING, 0.9 if strays else 0.05, strays), time)
        if step % 20 == 0:
            recording.hear("route", Route(1, step, subgoals), time)
    return recording


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def test_chains_and_commands_are_moved_into_the_map():
    frame = data_of(render(recording_of(20)))["frames"][3]
    assert frame["chain"][-1] == pytest.approx([1, 4, math.pi / 2, 0.1], abs=1e-3)
    assert frame["target"] == pytest.approx([1, 2.5, math.pi / 2, 0.1], abs=1e-3)


def test_every_roa_is_a_copy_of_the_one_that_the_page_carries():
    unit = np.array(data_of(render(recording_of(2)))["scene"]["roa"])
    assert Pose(1.0, 2.0, 0.7).apply(0.2 * unit) == pytest.approx(outline(1.0, 2.0, 0.7, 0.2), abs=1e-3)


def test_an_hours_run_makes_a_small_page_that_keeps_a_one_step_event():
    page = render(recording_of(72_000))
    run = data_of(page)
    assert len(page) < 1_000_000
    assert [0.35, 0.9] in run["curves"]["value"]
    assert run["events"]["guard"] == run["events"]["shield"] == [[0.35, 0.35]]


def test_pose_error_compares_the_corrected_odometry_with_the_truth():
    recording = recording_of(3)
    recording.hear("odom", Odometry(0.05, Pose(0.03, 0.04), 0.0, 0.0), 0.05)
    assert data_of(render(recording))["summary"]["pose_error"] == pytest.approx(0.05)


def test_the_page_refers_to_nothing_outside_itself():
    assert re.findall(r"https?://[^\s\"]+|\bsrc=|<link|@import", render(recording_of(2))) == [
        "http://www.w3.org/2000/svg"
    ]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
@pytest.mark.parametrize("steps", [0, 40])
def test_a_browser_draws_it_and_shows_markup_as_text(tmp_path, steps):
    recording = recording_of(steps)
    recording.trace = recording.trace or [(0.0, 1.0, 2.0, 0.0, 0.0, 0.0)]  # As when a goal is refused at once.
    (tmp_path / "run.html").write_text(render(recording), encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom enable-logging=stderr" + " no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    address = (tmp_path / "run.html").as_uri() + "#t=1"
    shown = subprocess.run([*command, address], capture_output=True, text=True, timeout=120)
    assert "CONSOLE" not in shown.stderr
    assert "<img" not in shown.stdout and shown.stdout.count("&lt;/script&gt;&lt;img") == 4
    assert shown.stdout.count('<polygon class="roa"') == (16 if steps else 0)
    assert shown.stdout.count('class="event guard"') == (3 if steps else 0)
