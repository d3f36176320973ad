import math

import numpy as np
import pytest

from lyapnav.sim.scenario import Scenario
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid


@pytest.fixture
def room(sweeper):
    """Empty, from (0, 0) to (6, 4), with the robot at (1, 2)."""
    grid = Grid(np.pad(np.zeros((80, 120), np.int8), 1, constant_values=100), 0.05, Pose(-0.05, -0.05))
    return Scenario(sweeper, grid, grid, Pose(1.0, 2.0, 0.0), Pose(5.0, 2.0, math.nan), localisation="simulated")
