"""The report of `lyapnav bench paper`."""

import csv
import json

import pytest

from lyapnav.bench import paper
from lyapnav.bench.paper_attacks import attacks
from lyapnav.bench.paper_report import DEPARTURES, Experiment
from lyapnav.cli.main import main


def test_the_report_stands_alone_and_a_contact_fails_the_run(tmp_path, capsys, monkeypatch):
    pytest.importorskip("matplotlib")

    def outcome(trial):
        hit = trial.attack.epsilon == 0.8 and trial.seed == 0
        row = {"outcome": "contact" if hit else "reached", "max_deviation": 0.31 if hit else 0.05}
        return {"shield": "ours", "guard": True, **row}

    monkeypatch.setattr("lyapnav.bench.paper_attacks.run_all", lambda _, trials, *__: list(map(outcome, trials)))
    plain = Experiment("plain", "a < b", "theirs", "ours", [{"x": 1}])
    monkeypatch.setattr(paper, "_experiments", lambda _, *sizes: [plain, attacks("action", [1.0], *sizes)])
    assert main(["bench", "paper", "--runs=3", "-o", str(tmp_path), "--json"]) == 1
    assert "Of 30 runs, 28 arrive and 2 end in contact" in json.loads(capsys.readouterr().out)["experiments"][1]["ours"]
    page = (tmp_path / "report.html").read_text()
    assert page.count("src=") == page.count('src="data:image/png') == 1
    assert "a &lt; b" in page and "31.0 cm" in page and all(part in page for part in DEPARTURES)
    assert len(list(csv.DictReader((tmp_path / "attack_action.csv").read_text().splitlines()))) == 30
