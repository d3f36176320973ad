from pathlib import Path

import pytest

from lyapnav.routines.learner import learn
from lyapnav.routines.log import read_log
from lyapnav.routines.model import Model, Settings


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).resolve().parents[2] / "examples" / "routines"


@pytest.fixture
def theatre(examples):
    waits = ("wait", "receive", "return", "hold", "idle", "take")
    return learn(read_log(examples / "theatre.csv").events, Model(Settings(waits=waits)))
