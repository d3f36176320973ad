from importlib.metadata import version

import pytest

from lyapnav.cli.main import main


def test_the_version_is_that_of_the_installed_package(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"lyapnav {version('lyapnav')}\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("world home notes", "notes is a file"),
        ("world home notes/world", "notes is a file"),
        ("world home taken", "world.sdf: Is a directory; check"),
        ("map save home --timeout nan", "--timeout"),
    ],
)
def test_unusable_input_gets_a_sentence(arguments, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "taken" / "world.sdf").mkdir(parents=True)
    assert main(arguments.split()) == 2
    assert words in capsys.readouterr().err
    assert (tmp_path / "notes").read_text() == "mine"
