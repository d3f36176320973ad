import json

import pytest

from lyapnav.cli.main import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "usual.csv").write_text("time,motion\n0,rest\n10,walk\n12,rest\n22,walk\n24,rest\n")
    (tmp_path / "slow.csv").write_text("time,motion\n0,rest\n10,walk\n19,rest\n")

    def run(*arguments):
        status = main(["routines", *arguments, "--json"])
        return status, json.loads(capsys.readouterr().out)

    assert run("learn", "usual.csv", "-o", "model.json")[0] == 0
    return run


def test_learning_goes_on_in_an_existing_model(run):
    status, reply = run("monitor", "model.json", "slow.csv")
    (violation,) = reply["violations"]
    assert (status, violation["row"], violation["kind"], violation["expected"][0]["motion"]) == (1, 3, "late", "rest")
    assert run("learn", "slow.csv", "-o", "model.json")[0] == 0
    assert [run("monitor", "model.json", log)[0] for log in ("usual.csv", "slow.csv")] == [0, 0]


def test_a_model_that_fails_the_criteria_is_not_saved(run, tmp_path):
    before = (tmp_path / "model.json").read_bytes()
    status, reply = run("learn", "slow.csv", "-o", "model.json", "-q", "A[] actor.walk imply actor.clock <= 5")
    assert (status, reply["saved"]) == (1, False) and reply["verdicts"][1]["trace"]
    assert (tmp_path / "model.json").read_bytes() == before


def test_check_export_and_show(run, tmp_path):
    assert run("check", "model.json")[1]["holds"]
    assert run("check", "model.json", "-q", "A[] actor.rest")[0] == 1
    assert run("export", "model.json", "-o", "model.xml")[0] == run("show", "model.json", "-o", "model.svg")[0] == 0
    assert "<nta>" in (tmp_path / "model.xml").read_text() and "walk" in (tmp_path / "model.svg").read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        "learn usual.csv -o slow.csv",
        "learn usual.csv -o new.json --waits sleep",
        "learn usual.csv -o new.json --width y=1",
        "learn usual.csv -o new.json --late -1",
        "monitor model.json absent.csv",
        "export model.json -o model.json",
        "check model.json --tick 0",
        "recognise model.json usual.csv -o new.csv",
    ],
)
def test_unusable_input_changes_no_file(run, tmp_path, arguments):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(*arguments.split())[0] == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
