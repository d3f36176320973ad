import math
import runpy

import numpy as np
import pytest

from lyapnav.sim.scenario import Actor, find_scenario, load_scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.errors import InputError
from lyapnav.world.paths import share


def shipped(name):
    return load_scenario(find_scenario(name))


def test_an_actor_walks_its_route_and_back_over_and_over():
    actor = Actor(0.1, 0.5, np.array([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0)]))
    assert [actor.position(time) for time in (1, 3, 5, 8, 9)] == [(0.5, 0), (1, 0.5), (1, 0.5), (0, 0), (0.5, 0)]
    assert Actor(0.1, 0.5, np.array([(2.0, 3.0)])).position(7) == (2, 3)


def test_the_world_is_the_map_unless_it_is_given():
    home, maze, unmapped = map(shipped, ("home", "u_maze", "home_unmapped"))
    assert home.world is home.map
    assert maze.world.free.sum() > maze.map.free.sum() and maze.world.free[maze.map.free].all()
    assert unmapped.settings().map is None and unmapped.settings().slam
    assert math.isnan(maze.goal.yaw) and home.goal.yaw == 0


def test_the_parade_leaves_30_cm_on_either_side_of_a_6_m_run():
    parade = shipped("cat_parade")
    simulator, gaps = Simulator(parade), []
    for x in np.linspace(parade.start.x, parade.goal.x, 121):
        simulator.state = (x, parade.start.y, 0.0, 0.0, 0.0)
        gaps.append(simulator.gap(within=1.0))
    assert (parade.start.distance(parade.goal), min(gaps)) == pytest.approx((6.0, 0.3))
    assert np.mean([cat.y for cat in parade.obstacles]) == pytest.approx(parade.start.y)


def test_the_shipped_home_is_what_its_script_draws():
    drawn = runpy.run_path(str(share() / "tools" / "draw_maps.py"))["home"]()
    assert np.array_equal(drawn.cells, shipped("home").map.cells)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'u_maze'"):
        find_scenario("umaze")
