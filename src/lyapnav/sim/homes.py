"""Generated homes whose map is out of date, and trips through them among cats."""

import contextlib
import math
from dataclasses import replace

import numpy as np

from lyapnav.planning.routing import NoRoute, Router
from lyapnav.sim.scenario import Actor, Obstacle, Scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose, arc_lengths
from lyapnav.world.grid import FREE, OCCUPIED, Grid
from lyapnav.world.messages import Scan
from lyapnav.world.robot import Robot

RESOLUTION = 0.05  # m
SIZE = np.array([9.0, 7.0])  # m; like every length of the floor plan, it grows for a large robot
WALL = 0.1  # m
FURNITURE = 20  # pieces
SHORTEST_TRIP = 5.0  # m
CLEAR_ENDS = 1.0  # m around the start and the goal that dropped things and cats stay out of
ATTEMPTS = 200


def outdated_trip(robot: Robot, cats: int, rng: np.random.Generator) -> Scenario:
    """A trip that can be made, in a new home, with two things dropped near its route and `cats` walking over it."""
    scale = max(robot.footprint.turning_radius / 0.2, 1.0)
    for _ in range(ATTEMPTS):
        told, world = draw_home(scale, rng)
        router = Router(robot, world)
        start, goal = rng.choice(router.places_near(scale * SIZE / 2, scale * SIZE[0]), 2).tolist()
        with contextlib.suppress(NoRoute):
            if math.dist(start, goal) < SHORTEST_TRIP:
                continue
            Router(robot, told).route(start, goal)
            route = router.route(start, goal)
            middle = route[_is_away(route, route[[0, -1]], CLEAR_ENDS + 0.5)]
            things = [_thing(at, rng) for at in rng.choice(middle, 2)]
            router.amended(np.vstack([_rim(thing) for thing in things]), route[:0]).route(start, goal)
            actors = tuple(_cat(world, at, route[[0, -1]], rng) for at in rng.choice(middle, cats))
            poses = Pose(start[0], start[1], rng.uniform(-math.pi, math.pi)), Pose(goal[0], goal[1], math.nan)
            timeout = 30 + 3 * float(arc_lengths(route)[-1]) / robot.drive.max_speed
            scenario = Scenario(robot, told, world, *poses, "goto", tuple(things), actors, "simulated", timeout)
            if not Simulator(scenario).contact:  # Turned, a robot with corners may not fit at its start.
                return scenario
    raise InputError(f"{robot.name} fits through no generated home; choose a smaller robot")


def draw_home(scale: float, rng: np.random.Generator) -> tuple[Grid, Grid]:
    """The map and the world. Of the furniture, a tenth each has gone, is new, and has been pushed aside."""
    told = np.full(np.rint(scale * SIZE[::-1] / RESOLUTION).astype(int), OCCUPIED, np.int8)
    _carve(told, scale * WALL * np.ones(2), scale * (SIZE - WALL), scale, rng)
    world = told.copy()
    for fate in rng.choice(["stays", "gone", "new", "pushed"], FURNITURE, p=[0.7, 0.1, 0.1, 0.1]):
        boxes = scale * _furniture(rng)
        for low, high in boxes if fate != "new" else ():
            _fill(told, low, high, OCCUPIED)
        for low, high in boxes + (fate == "pushed") * rng.uniform(-0.3, 0.3, 2) if fate != "gone" else ():
            _fill(world, low, high, OCCUPIED)
    return Grid(told, RESOLUTION, Pose()), Grid(world, RESOLUTION, Pose())


def drop_returns(scan: Scan, share: float, rng: np.random.Generator) -> Scan:
    """Lose a share of the returns. Half are marked invalid, and half look like open space, as black surfaces do."""
    luck = rng.random(len(scan.ranges))
    return replace(scan, ranges=np.where(luck < share, np.where(luck < share / 2, math.nan, math.inf), scan.ranges))


def _fill(cells: np.ndarray, low: np.ndarray, high: np.ndarray, value: int) -> None:
    (left, bottom), (right, top) = np.maximum(np.rint(np.array([low, high]) / RESOLUTION), 0).astype(int)
    cells[bottom:top, left:right] = value


def _carve(cells: np.ndarray, low: np.ndarray, high: np.ndarray, scale: float, rng: np.random.Generator) -> None:
    """Make the box a room, or two parts with a wall and doors between them."""
    axis = int(np.argmax(high - low))
    if high[axis] - low[axis] < scale * rng.uniform(4.0, 6.0):
        _fill(cells, low, high, FREE)
        return
    across = np.arange(2) == axis
    wall = low[axis] + rng.uniform(0.35, 0.65) * (high[axis] - low[axis])
    _carve(cells, low, np.where(across, wall, high), scale, rng)
    _carve(cells, np.where(across, wall + scale * WALL, low), high, scale, rng)
    for _ in range(2):
        width = scale * rng.uniform(0.6, 1.0)
        post = rng.uniform(low[1 - axis], high[1 - axis] - width)
        _fill(cells, np.where(across, wall, post), np.where(across, wall + scale * WALL, post + width), FREE)


def _furniture(rng: np.random.Generator) -> np.ndarray:
    """Boxes as (N, 2, 2) opposite corners: a block, or the four legs of a table."""
    corner, size = rng.uniform(0, SIZE), rng.uniform(0.3, 1.2, 2)
    if rng.random() < 0.7:
        return np.array([[corner, corner + size]])
    legs = corner + size * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    return np.stack([legs, legs + RESOLUTION], axis=1)


def _thing(near: np.ndarray, rng: np.random.Generator) -> Obstacle:
    x, y = rng.normal(near, 0.2, 2).tolist()
    return Obstacle(x, y, rng.uniform(0.05, 0.2))


def _rim(thing: Obstacle) -> np.ndarray:
    angles = np.linspace(0, math.tau, 24)
    return np.column_stack([thing.x + thing.radius * np.cos(angles), thing.y + thing.radius * np.sin(angles)])


def _is_away(points: np.ndarray, places: np.ndarray, distance: float) -> np.ndarray:
    return np.linalg.norm(points[:, None] - places, axis=2).min(axis=1) > distance


def _cat(world: Grid, through: np.ndarray, ends: np.ndarray, rng: np.random.Generator) -> Actor:
    """It paces a straight line through a point, up to 2 m either way or until something solid stops it."""
    radius, angle = rng.uniform(0.10, 0.18), rng.uniform(0, math.tau)
    turns = []
    for sign in (1, -1):
        line = through + sign * np.outer(np.arange(0, 2.0, RESOLUTION), [math.cos(angle), math.sin(angle)])
        is_open = (world.values_at(line) == FREE) & _is_away(line, ends, CLEAR_ENDS)
        turns.append(line[max(int(np.cumprod(is_open).sum() - radius / RESOLUTION) - 1, 0)])
    return Actor(radius, rng.uniform(0.15, 0.5), np.array(turns))
