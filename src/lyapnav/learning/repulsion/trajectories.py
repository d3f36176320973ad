"""Simulated trajectories with the true k_re of every subgoal. Simple pursuit drives: only the sensing counts."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lyapnav.planning.atlas import Atlas
from lyapnav.refinement import band as elastic
from lyapnav.refinement import fitting
from lyapnav.refinement.history import LOOK_AHEAD, WIDE, History, Moment, swept_outlines
from lyapnav.refinement.stretch import Stretch
from lyapnav.refinement.surroundings import Surroundings
from lyapnav.roa.policy import polar
from lyapnav.roa.region import Hull, comfortable_margin
from lyapnav.sim.homes import drop_returns, outdated_trip
from lyapnav.sim.simulator import STEP, Noise, Simulator
from lyapnav.world import clearance
from lyapnav.world.geometry import clamp
from lyapnav.world.messages import SIGHTING, Route, Velocity, positions
from lyapnav.world.robot import Robot
from lyapnav.world.scan import ScanFilter, seen_beyond

DURATION = 1.0  # s of one trajectory; the subgoals at its last scan are labelled
HORIZON = 3.3  # m of band
FINE = 0.0125  # m between the points of a true outline
SCANS_PER_BEND = 3


class Example(NamedTuple):
    moment: Moment
    label: np.ndarray  # k_re of each subgoal
    in_reach: np.ndarray  # whether any true obstacle repels it
    by_cat: np.ndarray  # whether a cat does
    in_sight: np.ndarray  # whether the last scan reached it
    half_width: float
    comfort: float


class Outing:
    """One trip through a new home, with its own amount of noise, dropouts and cats."""

    def __init__(self, robot: Robot, rng: np.random.Generator) -> None:
        robot = replace(robot, lidar=replace(robot.lidar, rate=min(robot.lidar.rate, 10.0)))  # History keeps no more.
        self._scenario = scenario = outdated_trip(robot, int(rng.integers(3)), rng)
        self._rng, self._dropouts, self._pace = rng, rng.uniform(0, 0.2), rng.uniform(0.5, 1.0)
        self._simulator = Simulator(scenario, int(rng.integers(2**31)), Noise(range=rng.uniform(0.005, 0.025)))
        self._sizes = robot.footprint.half_width, comfortable_margin(robot.drive, Hull.around(robot.footprint))
        self._filter, self._history, self._surroundings = (
            ScanFilter(robot),
            History(),
            Surroundings(robot.footprint, False),
        )
        self._surroundings.set_map(scenario.map or scenario.world)
        found = Atlas(scenario.settings()).search(scenario.map, [scenario.start, scenario.goal], np.zeros(0, SIGHTING))
        self._stretch = Stretch(Route(1, 1, found.subgoals), HORIZON)
        self._world = clearance.refine(scenario.world, FINE)
        self._solid, self._pose = ~self._world.free, scenario.start

    def examples(self) -> Iterator[Example]:
        """One for each trajectory, until the robot arrives or its way is blocked."""
        scans = round(DURATION * self._scenario.robot.lidar.rate)
        while self._simulator.time < self._scenario.timeout:
            for left in reversed(range(scans)):
                self._drive_to_next_scan()
                if left % SCANS_PER_BEND == 0 or left == scans - 1:
                    points = self._bend()
            band = self._stretch.band
            yield self._label(Moment(band.copy(), points, self._surroundings.movers, self._history.scans()))
            room = fitting.margins(band, points, *self._scenario.robot.footprint, 1.0)
            if fitting.clear_count(room) * elastic.SPACING < self._scenario.robot.drive.max_speed * DURATION / 2:
                return

    def _drive_to_next_scan(self) -> None:
        simulator, drive, band = self._simulator, self._scenario.robot.drive, self._stretch.band
        target = band[min(int((0.1 + 0.5 * drive.max_speed) / elastic.SPACING), len(band) - 1)]
        distance, bearing = polar((*self._pose, 0.0, 0.0), target["x"], target["y"])
        speed = min(self._pace * drive.max_speed, 2 * distance) * max(math.cos(bearing), 0.0) ** 4
        simulator.command(Velocity(speed, clamp(3 * bearing, -drive.max_turn_rate, drive.max_turn_rate)))
        for _ in range(round(1 / self._scenario.robot.lidar.rate / STEP)):
            simulator.step()
        sensed = simulator.sense()
        correction = sensed["correction"].pose
        self._pose = correction.compose(sensed["odom"].pose)
        self._view = view = self._filter.view(drop_returns(sensed["scan"], self._dropouts, self._rng), self._pose)
        self._surroundings.observe(view, self._pose, simulator.time)
        self._history.add(view, correction, simulator.time)

    def _bend(self) -> np.ndarray:
        """Move the band on, and return the known points around it."""
        self._stretch.follow(self._pose)
        band = self._stretch.band
        points = self._surroundings.near(positions(band), self._sizes[0] + WIDE * self._sizes[1])
        for _ in range(3):
            elastic.relax(band, elastic.repulsion(band, points, *self._sizes))
        return points

    def _label(self, moment: Moment) -> Example:
        """The band's own formula on the true outlines, placed where they truly lie relative to the robot."""
        believed = self._pose.compose(self._simulator.pose.inverse())
        path, cats = positions(moment.band), believed.apply(self._cats())
        truth = np.vstack([believed.apply(self._still_outlines(believed.inverse().apply(path))), cats])
        label, slope = elastic.repulsion(moment.band, truth, *self._sizes).T
        by_cat = elastic.repulsion(moment.band, cats, *self._sizes)[:, 1] > 0
        beyond = np.array([seen_beyond(self._view, x, y) for x, y in path])
        in_sight = (beyond > 0) | (np.hypot(*(path - path[0]).T) < self._view.blind)
        return Example(moment, label, slope > 0, by_cat, in_sight, *self._sizes)

    def _still_outlines(self, path: np.ndarray) -> np.ndarray:
        cells, pad = self._world.to_cells(path), sum(self._sizes) / self._world.resolution + 2
        walls = clearance.edges(self._solid, *(cells.min(axis=0) - pad), *(cells.max(axis=0) + pad))
        things = np.array([(thing.x, thing.y, 0.0, 0.0, thing.radius) for thing in self._scenario.obstacles])
        return np.vstack([self._world.to_map(walls), swept_outlines(things)])

    def _cats(self) -> np.ndarray:
        discs = []
        for cat in self._scenario.actors:
            now, then = (np.array(cat.position(self._simulator.actor_time + ahead)) for ahead in (0, LOOK_AHEAD))
            discs.append((*now, *(then - now) / LOOK_AHEAD, cat.radius))
        return swept_outlines(np.array(discs))


def trajectories(robots: list[Robot], count: int, rng: np.random.Generator) -> Iterator[Example]:
    """`count` trajectories, from homes that no other call will see."""
    while True:
        for example in Outing(robots[rng.integers(len(robots))], rng).examples():
            if count == 0:
                return
            count -= 1
            yield example
