"""The true k_re: the band's own formula, on what a flawless lidar would have shown and on where cats really head."""

import math

import numpy as np

from lyapnav.refinement.band import repulsion
from lyapnav.refinement.history import LOOK_AHEAD, swept_outlines
from lyapnav.refinement.surroundings import Surroundings
from lyapnav.refinement.tracking import COAST, apart_from
from lyapnav.sim.simulator import Simulator
from lyapnav.world import clearance
from lyapnav.world.geometry import Pose, box_around
from lyapnav.world.messages import Scan, positions
from lyapnav.world.scan import ScanFilter

FINE = 0.0125  # m between the points of a true outline


class Labeller:
    def __init__(self, simulator: Simulator, half_width: float, comfort: float) -> None:
        scenario = self._scenario = simulator.scenario
        self._simulator, self._sizes = simulator, (half_width, comfort)
        self._filter, self._surroundings = ScanFilter(scenario.robot), Surroundings(scenario.robot.footprint, False)
        self._surroundings.set_map(scenario.map or scenario.world)
        self._world = clearance.refine(scenario.world, FINE)
        self._solid = ~self._world.free
        self._believed = Pose()  # the true map, as seen from where the robot believes it to be
        self._seen = np.full(len(scenario.actors), -math.inf)  # when a beam last hit each cat

    def observe(self, flawless: Scan, pose: Pose) -> None:
        self._believed, view = pose.compose(self._simulator.pose.inverse()), self._filter.view(flawless, pose)
        self._surroundings.observe(view, pose, flawless.stamp)
        for i, (x, y, _, _, radius) in enumerate(self._cats()):
            if (np.hypot(*(view.points - (x, y)).T) < radius + FINE).any():
                self._seen[i] = flawless.stamp

    def label(self, band: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each subgoal: k_re, whether anything repels it, and whether a cat does."""
        cats = self._cats()[self._simulator.time - self._seen < COAST]
        still, ways = apart_from(self._surroundings.near(positions(band), sum(self._sizes)), cats), swept_outlines(cats)
        label, slope = repulsion(band, np.vstack([still, ways]), *self._sizes).T
        return label, slope > 0, repulsion(band, ways, *self._sizes)[:, 1] > 0

    def all_knowing(self, band: np.ndarray) -> np.ndarray:
        """k_re from every true outline, including those that no beam has reached."""
        cells = self._world.to_cells(self._believed.inverse().apply(positions(band)))
        walls = clearance.edges(self._solid, *box_around(cells, sum(self._sizes) / self._world.resolution + 2))
        things = np.array([(thing.x, thing.y, 0.0, 0.0, thing.radius) for thing in self._scenario.obstacles])
        still = self._believed.apply(np.vstack([self._world.to_map(walls), swept_outlines(things)]))
        return repulsion(band, np.vstack([still, swept_outlines(self._cats())]), *self._sizes)[:, 0]

    def _cats(self) -> np.ndarray:
        """Rows of (x, y, vx, vy, radius)."""
        discs, time = [], self._simulator.actor_time
        for cat in self._scenario.actors:
            now, then = self._believed.apply(np.array([cat.position(time), cat.position(time + LOOK_AHEAD)]))
            discs.append((*now, *(then - now) / LOOK_AHEAD, cat.radius))
        return np.reshape(discs, (-1, 5))
