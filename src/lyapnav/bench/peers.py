"""The peers that `lyapnav bench speed` times, each set up as its users would."""

import math
import time
from collections.abc import Callable
from typing import Any

import edt
import numpy as np
import pyastar2d
import torch
from ompl import base, geometric, util
from pytorch_mppi import MPPI

from lyapnav.bench.stopwatch import seconds
from lyapnav.planning.terrain import Terrain, line_cost
from lyapnav.world.clearance import UNIT, ZERO
from lyapnav.world.drive import PERIOD
from lyapnav.world.grid import Grid
from lyapnav.world.jit import kernel

CALLBACK = 2e-7  # s allowed for each call from C++ into Python, which cannot be timed from within


def search(weights: np.ndarray, ends: np.ndarray) -> Any:
    return pyastar2d.astar_path(weights, *map(tuple, ends.tolist()), allow_diagonal=True)


def first_plan(grid: Grid, radius: float, costs: np.ndarray, ends: np.ndarray) -> Any:
    """Distance transform, inflation by a look-up table, and one search."""
    steps = edt.edt(grid.free) * np.float32(grid.resolution / UNIT) + np.float32(ZERO - radius / UNIT)
    weights = costs[steps.clip(0, 255).astype(np.uint8)]
    weights[tuple(ends.T)] = 1
    return search(weights, ends)


def rrt_star(terrain: Terrain, ends: np.ndarray, good_enough: float, patience: float) -> float:
    """The time that OMPL's RRT* takes to a path this short, in cells; `patience` if it takes longer.

    It checks edges with our own kernel. The time in Python is taken off, and replaced by that of the same checks made
    in one compiled loop, as from C++.
    """
    checking, edges = 0.0, []

    class Edges(base.MotionValidator):
        def checkMotion(self, one: Any, other: Any) -> bool:
            nonlocal checking
            began = time.perf_counter()
            edges.append((one[0], one[1], other[0], other[1]))
            is_free = line_cost(terrain, *edges[-1]) < math.inf
            checking += time.perf_counter() - began + CALLBACK
            return is_free

    util.noOutputHandler()
    space, bounds = base.RealVectorStateSpace(2), base.RealVectorBounds(2)
    bounds.setLow(0)
    for axis, size in enumerate(terrain.margins.shape[::-1]):
        bounds.setHigh(axis, size)
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    information = setup.getSpaceInformation()
    setup.setStateValidityChecker(base.AllValidStateValidityChecker(information))  # An edge's check covers its ends.
    information.setMotionValidator(Edges(information))
    start, goal = states = space.allocState(), space.allocState()
    for state, end in zip(states, ends.tolist(), strict=True):
        state[0], state[1] = end
    setup.setStartAndGoalStates(start, goal)
    objective = base.PathLengthOptimizationObjective(information)
    objective.setCostThreshold(base.Cost(good_enough))
    setup.setOptimizationObjective(objective)
    setup.setPlanner(geometric.RRTstar(information))
    setup.setup()
    began = time.perf_counter()
    setup.solve(base.PlannerTerminationCondition(lambda: time.perf_counter() - began - checking > patience))
    spent = time.perf_counter() - began - checking
    if not setup.haveExactSolutionPath() or setup.getSolutionPath().length() > good_enough:
        return patience
    _count_free(terrain, np.empty((0, 4)))  # Compiles.
    return min(spent + seconds(_count_free, terrain, np.array(edges)), patience)


@kernel
def _count_free(terrain: Terrain, edges: np.ndarray) -> int:
    return sum([line_cost(terrain, edge[0], edge[1], edge[2], edge[3]) < math.inf for edge in edges])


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
