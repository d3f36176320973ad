import math
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from lyapnav.bench import movingai
from lyapnav.bench.reference import least_costs, path_cost
from lyapnav.planning.astar import astar
from lyapnav.planning.atlas import Atlas
from lyapnav.planning.routing import NoRoute, Router
from lyapnav.planning.terrain import PASSABLE
from lyapnav.sim.scenario import Scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world import clearance
from lyapnav.world.geometry import Pose, arc_lengths
from lyapnav.world.grid import Grid
from lyapnav.world.messages import SIGHTING, Reason
from lyapnav.world.settings import Settings

seeds = st.integers(0, 10_000)


def cluttered(seed, resolution=0.05, origin=Pose()):  # noqa: B008
    side = round(5 / resolution)
    cells, rng = np.zeros((side, side), np.int8), np.random.default_rng(seed)
    for x, y, width, height in (rng.uniform(0.05, [5, 5, 1, 1], (14, 4)) / resolution).astype(int):
        cells[y : y + height + 1, x : x + width + 1] = 100
    return Grid(cells, resolution, origin)


def two_corners(router, seed):
    return np.random.default_rng(seed).choice(np.argwhere(router.terrain.margins >= PASSABLE)[:, ::-1], 2)


@given(seeds)
def test_astar_costs_at_most_three_percent_more_than_dijkstra(sweeper, seed):
    router = Router(sweeper, cluttered(seed))
    costs, (start, goal) = router.terrain.costs[router.terrain.margins], two_corners(router, seed)
    path, best = astar(router.terrain, tuple(start), tuple(goal)), least_costs(costs, np.array([[start, goal]]))[0]
    assert (path is None) == math.isinf(best)
    if path is not None:
        assert best - 1e-6 <= path_cost(costs, path) <= 1.03 * best


@given(seeds)
def test_plain_search_finds_the_shortest_path_that_cuts_no_corner(seed):
    free = np.pad(np.random.default_rng(seed).random((12, 12)) > 0.25, 1)
    free[1, 1] = free[12, 12] = True
    lengths = np.full(free.shape, math.inf)
    lengths[1, 1] = 0
    for _, (dy, dx) in product(range(60), product((-1, 0, 1), repeat=2)):
        allowed = free & np.roll(free, dy, 0) & np.roll(free, dx, 1)
        lengths = np.where(
            allowed, np.minimum(lengths, np.roll(lengths, (dy, dx), (0, 1)) + math.hypot(dx, dy)), lengths
        )
    assert movingai.shortest(free, (1, 1), (12, 12)) == pytest.approx(lengths[12, 12])


@given(seeds, st.integers(0, 95), st.integers(0, 95), st.sampled_from([0, 100, -1]), st.booleans())
def test_an_updated_map_has_the_margins_of_a_fresh_one(sweeper, seed, row, column, value, explore):
    router, newer = Router(sweeper, cluttered(seed), explore), cluttered(seed)
    newer.cells[row : row + 12, column : column + 7] = value
    router.update(newer)
    assert (router.terrain.margins == Router(sweeper, newer, explore).terrain.margins).all()


def test_an_explorer_routes_round_a_wall_that_a_grown_map_shows(sweeper):
    atlas, stops, nothing = Atlas(Settings(sweeper)), [(1.0, 1.0), (3.0, 1.0)], np.empty(0, SIGHTING)
    small, grown = np.zeros((40, 30), np.int8), np.zeros((43, 50), np.int8)
    grown[3:, 45] = 100
    for cells, origin, bends in ((small, Pose(), False), (grown, Pose(-0.25, -0.15), True)):
        route = atlas.search(Grid(cells, 0.05, origin), stops, nothing).subgoals
        assert (abs(route["y"] - 1).max() > 1.1) == bends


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


def test_rrt_star_threads_a_door_that_barely_fits(sweeper):
    cells = np.zeros((400, 400), np.int8)
    cells[:196, 200] = cells[204:, 200] = 100
    assert arc_lengths(Router(sweeper, Grid(cells, 0.05, Pose()), planner="rrt-star").route((1, 1), (19, 1)))[-1] < 27


def test_cells_seen_free_open_a_door_and_sensed_points_shut_it(sweeper):
    cells = np.zeros((40, 80), np.int8)
    cells[:, 40] = 100
    door = np.column_stack([np.full(14, 2.025), 0.625 + 0.05 * np.arange(14)])
    router = Router(sweeper, Grid(cells, 0.05, Pose()))
    assert arc_lengths(router.amended(door[:0], door).route((1, 1), (3, 1)))[-1] < 2.1
    with pytest.raises(NoRoute):
        router.amended(door[7:8], door).route((1, 1), (3, 1))
