import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from lyapnav.planning.astar import astar
from lyapnav.planning.routing import NoRoute, Router
from lyapnav.planning.terrain import PASSABLE
from lyapnav.sim.scenario import Scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world import clearance
from lyapnav.world.geometry import Pose, arc_lengths
from lyapnav.world.grid import Grid
from lyapnav.world.messages import Reason

seeds = st.integers(0, 10_000)


def cluttered(seed, resolution=0.05, origin=Pose()):  # noqa: B008
    side = round(5 / resolution)
    cells, rng = np.zeros((side, side), np.int8), np.random.default_rng(seed)
    for x, y, width, height in (rng.uniform(0.05, [5, 5, 1, 1], (14, 4)) / resolution).astype(int):
        cells[y : y + height + 1, x : x + width + 1] = 100
    return Grid(cells, resolution, origin)


def two_corners(router, seed):
    return np.random.default_rng(seed).choice(np.argwhere(router.terrain.margins >= PASSABLE)[:, ::-1], 2)


def least_cost(costs, start, goal):
    index, edges = np.arange(costs.size).reshape(costs.shape), []
    for dy, dx in np.argwhere(np.ones((3, 3))) - 1:
        there = np.roll(index, (dy, dx), (0, 1)).ravel()
        edges.append([index.ravel(), there, costs.ravel()[there] * math.hypot(dx, dy)])
    here, there, weights = np.hstack(edges)
    usable = (weights > 0) & (costs.ravel()[here.astype(int)] > 0)
    graph = coo_array((weights[usable], (here[usable].astype("i4"), there[usable].astype("i4"))), (costs.size,) * 2)
    return dijkstra(graph, indices=index[start[1], start[0]])[index[goal[1], goal[0]]]


@given(seeds)
def test_astar_costs_at_most_three_percent_more_than_dijkstra(sweeper, seed):
    router = Router(sweeper, cluttered(seed))
    costs, (start, goal) = router.terrain.costs[router.terrain.margins], two_corners(router, seed)
    path, best = astar(router.terrain, tuple(start), tuple(goal)), least_cost(costs, start, goal)
    assert (path is None) == math.isinf(best)
    if path is not None:
        columns, rows = path[1:].astype(int).T
        assert best - 1e-6 <= (costs[rows, columns] * np.diff(arc_lengths(path))).sum() <= 1.03 * best


@given(seeds)
def test_margins_are_exact_distances_to_solid_squares(seed):
    solid = np.pad(np.random.default_rng(seed).random((14, 17)) < 0.03, 1, constant_values=True)
    margins = clearance.corner_margins(solid, 0.05, 0.1)
    centres = np.argwhere(solid) + 0.5
    for corner in np.ndindex(margins.shape):
        distance = 0.05 * np.hypot(*np.maximum(np.abs(centres - corner) - 0.5, 0).T).min()
        assert -1e-5 <= distance - 0.1 - (int(margins[corner]) - clearance.ZERO) * clearance.UNIT < clearance.UNIT


@pytest.mark.parametrize("planner", ["astar", "rrt-star"])
@given(seed=seeds, resolution=st.sampled_from([0.03, 0.05, 0.1]), yaw=st.floats(-3, 3))
def test_routes_join_their_ends_and_keep_the_body_clear(sweeper, planner, seed, resolution, yaw):
    grid = cluttered(seed, resolution, Pose(3.0, -2.0, yaw))
    router = Router(sweeper, grid, planner=planner)
    start, goal = clearance.refine(grid).to_map(two_corners(router, seed))
    try:
        shortest = Router(sweeper, grid).route(start, goal)
    except NoRoute:
        assume(False)
    path = router.route(start, goal)
    assert math.dist(path[0], start) < 1e-9
    assert math.dist(path[-1], goal) <= 0.061
    assert arc_lengths(path)[-1] <= 1.3 * arc_lengths(shortest)[-1] + 0.2
    simulator = Simulator(Scenario(sweeper, None, grid, Pose(), Pose()))
    for x, y in path:
        simulator.state = (x, y, 0.0, 0.0, 0.0)
        assert simulator.gap(0.05) > 0.005


@pytest.mark.parametrize("planner", ["astar", "rrt-star"])
@pytest.mark.parametrize(
    ("start", "goal", "reason"),
    [
        ((1, 1), (2.05, 1), Reason.GOAL_OCCUPIED),
        ((2.05, 1), (1, 1), Reason.START_OCCUPIED),
        ((1, 1), (3, 1), Reason.NO_ROUTE),
        ((1, 1), (9, 1), Reason.GOAL_OFF_MAP),
        ((-1, 1), (1, 1), Reason.START_OFF_MAP),
    ],
)
def test_each_failure_has_its_own_reason(sweeper, planner, start, goal, reason):
    cells = np.zeros((40, 80), np.int8)
    cells[:, 40:42] = 100
    with pytest.raises(NoRoute) as refusal:
        Router(sweeper, Grid(cells, 0.05, Pose()), planner=planner).route(start, goal)
    assert refusal.value.reason == reason


def test_cells_seen_free_open_a_door_and_sensed_points_shut_it(sweeper):
    cells = np.zeros((40, 80), np.int8)
    cells[:, 40] = 100
    door = np.column_stack([np.full(14, 2.025), 0.625 + 0.05 * np.arange(14)])
    router = Router(sweeper, Grid(cells, 0.05, Pose()))
    assert arc_lengths(router.amended(door[:0], door).route((1, 1), (3, 1)))[-1] < 2.1
    with pytest.raises(NoRoute):
        router.amended(door[7:8], door).route((1, 1), (3, 1))
