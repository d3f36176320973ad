"""Simulated trajectories with the true k_re of every subgoal. Simple pursuit drives: only the sensing counts."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lyapnav.learning.repulsion.labels import Labeller
from lyapnav.planning.atlas import Atlas
from lyapnav.refinement import band as elastic
from lyapnav.refinement import fitting
from lyapnav.refinement.history import WIDE, History, Moment
from lyapnav.refinement.stretch import Stretch
from lyapnav.refinement.surroundings import Surroundings
from lyapnav.roa.policy import polar
from lyapnav.roa.region import Hull, comfortable_margin
from lyapnav.sim.homes import drop_returns, outdated_trip
from lyapnav.sim.simulator import STEP, Noise, Simulator
from lyapnav.world.geometry import clamp
from lyapnav.world.messages import SIGHTING, Route, Velocity, positions
from lyapnav.world.robot import Robot
from lyapnav.world.scan import ScanFilter

DURATION = 1.0  # s of one trajectory; the subgoals at its last scan are labelled
HORIZON = 3.3  # m of band
SCANS_PER_BEND = 3


class Example(NamedTuple):
    moment: Moment
    label: np.ndarray  # k_re of each subgoal
    in_reach: np.ndarray  # whether any obstacle repels it
    by_cat: np.ndarray  # whether a cat does
    all_knowing: np.ndarray  # k_re if what is hidden counted too
    half_width: float
    comfort: float


class Outing:
    """One trip through a new home, with its own amount of noise, dropouts and cats."""

    def __init__(self, robot: Robot, rng: np.random.Generator) -> None:
        robot = replace(robot, lidar=replace(robot.lidar, rate=min(robot.lidar.rate, 10.0)))  # History keeps no more.
        self._scenario = scenario = outdated_trip(robot, int(rng.integers(3)), rng)
        self._rng, self._dropouts, self._pace = rng, rng.uniform(0, 0.2), rng.uniform(0.5, 1.0)
        self._simulator = Simulator(scenario, int(rng.integers(2**31)), Noise(range=0.0))
        self._noise = rng.uniform(0.005, 0.025)  # m, of the ranges
        self._sizes = robot.footprint.half_width, comfortable_margin(robot.drive, Hull.around(robot.footprint))
        self._filter, self._history, self._surroundings = (
            ScanFilter(robot),
            History(),
            Surroundings(robot.footprint, False),
        )
        self._surroundings.set_map(scenario.map or scenario.world)
        found = Atlas(scenario.settings()).search(scenario.map, [scenario.start, scenario.goal], np.zeros(0, SIGHTING))
        self._stretch = Stretch(Route(1, 1, found.subgoals), HORIZON)
        self._labeller, self._pose = Labeller(self._simulator, *self._sizes), scenario.start

    def examples(self, jostle: bool) -> Iterator[Example]:
        """One for each trajectory, until the robot arrives or its way is blocked."""
        scans = round(DURATION * self._scenario.robot.lidar.rate)
        while self._simulator.time < self._scenario.timeout:
            for left in reversed(range(scans)):
                self._drive_to_next_scan()
                if left % SCANS_PER_BEND == 0 or left == scans - 1:
                    points = self._bend()
            yield self._example(jostle)
            room = fitting.margins(self._stretch.band, points, *self._scenario.robot.footprint, 1.0)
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
        self._labeller.observe(flawless := sensed["scan"], self._pose)
        noisy = replace(flawless, ranges=self._rng.normal(flawless.ranges, self._noise))
        view = self._filter.view(drop_returns(noisy, self._dropouts, self._rng), self._pose)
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

    def _example(self, jostle: bool) -> Example:
        """A band that has settled is balanced, unlike that of a new route. So training also sees it pushed aside."""
        band = self._stretch.band.copy()
        if jostle and self._rng.random() < 0.5:
            for axis in "xy":
                band[axis] += self._rng.uniform(-1, 1) * self._sizes[1] / 2
        points = self._surroundings.near(positions(band), self._sizes[0] + WIDE * self._sizes[1])
        moment = Moment(band, points, self._surroundings.movers, self._history.scans())
        return Example(moment, *self._labeller.label(band), self._labeller.all_knowing(band), *self._sizes)


def trajectories(robots: list[Robot], count: int, rng: np.random.Generator, jostle: bool = False) -> Iterator[Example]:
    """`count` trajectories, from homes that no other call will see."""
    while True:
        for example in Outing(robots[rng.integers(len(robots))], rng).examples(jostle):
            if count == 0:
                return
            count -= 1
            yield example
