import pytest

from lyapnav.cli.main import main


@pytest.mark.parametrize(
    "arguments",
    [
        "start --area 0 0 1 1",
        "start --area 0 0 1 0 1 nan",
        "start --charger 0 inf 0",
        "stop --area",
        "start --timeout 0",
    ],
)
def test_unusable_arguments_are_named_before_anything_is_sent(arguments, capsys):
    assert main(["sweep", *arguments.split()]) == 2
    assert arguments.split()[1] in capsys.readouterr().err
