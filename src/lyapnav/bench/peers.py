"""The peers that `lyapnav bench speed` times, each set up as its users would."""

from collections.abc import Callable
from typing import Any

import edt
import numpy as np
import pyastar2d
import torch
from pytorch_mppi import MPPI

from lyapnav.world.clearance import UNIT, ZERO
from lyapnav.world.drive import PERIOD
from lyapnav.world.grid import Grid


def search(weights: np.ndarray, ends: np.ndarray) -> Any:
    return pyastar2d.astar_path(weights, *map(tuple, ends.tolist()), allow_diagonal=True)


def first_plan(grid: Grid, radius: float, costs: np.ndarray, ends: np.ndarray) -> Any:
    """Distance transform, inflation by a look-up table, and one search."""
    steps = edt.edt(grid.free) * np.float32(grid.resolution / UNIT) + np.float32(ZERO - radius / UNIT)
    weights = costs[steps.clip(0, 255).astype(np.uint8)]
    weights[tuple(ends.T)] = 1
    return search(weights, ends)


def mppi_step() -> Callable[[], Any]:
    """One step of a sampling controller at Nav2's default size, with only a goal cost and a costmap look-up."""
    torch.set_num_threads(1)
    costmap, goal = torch.rand(100, 100), torch.tensor([2.0, 1.0])

    def dynamics(state: torch.Tensor, action: torch.Tensor) -> torch.Tensor:
        v, yaw = action[:, 0], state[:, 2]
        return state + PERIOD * torch.stack([v * torch.cos(yaw), v * torch.sin(yaw), action[:, 1]], dim=1)

    def cost(state: torch.Tensor, action: torch.Tensor) -> torch.Tensor:
        cells = (state[:, :2] * 20 + 50).long().clamp(0, 99)
        return (state[:, :2] - goal).norm(dim=1) + costmap[cells[:, 1], cells[:, 0]]

    controller = MPPI(dynamics, cost, 3, torch.diag(torch.tensor([0.04, 0.16])), num_samples=2000, horizon=56)
    return lambda: controller.command(torch.zeros(3))
