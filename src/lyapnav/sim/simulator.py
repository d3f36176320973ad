"""The 2D simulator: a base with delay and no command timeout, a noisy lidar and drifting odometry."""

import math
from dataclasses import dataclass

import numpy as np

from lyapnav.sim import physics
from lyapnav.sim.scenario import Scenario
from lyapnav.world.drive import PERIOD, CommandLog, Drive, State, follow
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose, wrap
from lyapnav.world.messages import Correction, Odometry, Outbox, Scan, Velocity

STEP = PERIOD  # s
CONTACT_STEP = 0.01  # m that the robot moves, at most, between checks for contact


@dataclass(frozen=True)
class Noise:
    """Standard deviations."""

    range: float = 0.01  # m
    odometry_scale: float = 0.01  # of distance and of turn, fixed for a run
    odometry_veer: float = 0.01  # rad per metre, fixed for a run
    odometry_step: float = 0.02  # of each step's distance and turn
    position: float = 0.005  # m, of simulated localisation
    yaw: float = 0.003  # rad, likewise


class SimulatedLocalisation:
    """The truth, with an error that wanders as a localiser's does."""

    def __init__(self, noise: Noise, rng: np.random.Generator) -> None:
        self._spread = np.array([noise.position, noise.position, noise.yaw])
        self._rng = rng
        self._error = np.zeros(3)

    def correct(self, truth: Pose, odometry: Pose) -> Pose:
        """The next map -> odom."""
        self._error = 0.9 * self._error + math.sqrt(1 - 0.9**2) * self._spread * self._rng.normal(size=3)
        return truth.compose(Pose(*self._error.tolist())).compose(odometry.inverse())


class Simulator:
    """Odometry starts at zero. `drive` is how the base really behaves, if not as its profile says."""

    def __init__(self, scenario: Scenario, seed: int = 0, noise: Noise | None = None, drive: Drive | None = None):
        self.scenario = scenario
        self.time = 0.0
        self.state: State = (float(scenario.start.x), float(scenario.start.y), float(scenario.start.yaw), 0.0, 0.0)
        self.actor_time = 0.0  # The actors' clock; a back end sets it back to zero when it sends the goal.
        self._noise = noise or Noise()
        self._drive = drive or scenario.robot.drive
        self._rng = np.random.default_rng(seed)
        self._commands = CommandLog()
        self._room = physics.room_around(scenario.world.free)
        self._to_grid = scenario.world.origin.inverse()
        self._reach = scenario.robot.footprint.turning_radius
        self._obstacles = np.array([(o.x, o.y, o.radius) for o in scenario.obstacles], float).reshape(-1, 3)
        self._odometry = Pose()
        self._drift = self._rng.normal(0, [self._noise.odometry_scale] * 2 + [self._noise.odometry_veer])
        self._localisation = SimulatedLocalisation(self._noise, self._rng)
        self._next_scan = 0.0
        self._discs = self._place_discs()
        self.contact = self.gap() <= 0

    @property
    def pose(self) -> Pose:
        return Pose(*self.state[:3])

    def command(self, velocity: Velocity) -> None:
        self._commands.add(self.time, velocity.v, velocity.w)

    def sense(self) -> Outbox:
        """What the robot publishes at this step."""
        outbox: Outbox = {"odom": Odometry(self.time, self._odometry, self.state[3], self.state[4])}
        if self.time >= self._next_scan - 1e-9:
            self._next_scan = max(self._next_scan + 1 / self.scenario.robot.lidar.rate, self.time)
            if self.scenario.localisation == "simulated":
                outbox["correction"] = Correction(self.time, self._localisation.correct(self.pose, self._odometry))
            outbox["scan"] = self.scan()
        return outbox

    def step(self) -> None:
        before = self.pose
        self.actor_time += STEP
        if self.scenario.actors:
            self._discs = self._place_discs()
        parts = 1 + int((abs(self.state[3]) + abs(self.state[4]) * self._reach) * STEP / CONTACT_STEP)
        for part in range(parts):
            start = self.time + STEP * part / parts
            self.state = follow(self.state, start, start + STEP / parts, self._commands.rows, self._drive)
            self.contact = self.contact or self.gap() <= 0
        self.state = (*self.state[:2], wrap(self.state[2]), *self.state[3:])
        self.time = round(self.time + STEP, 9)
        self._count_wheels(before.inverse().compose(self.pose))

    def gap(self, within: float = 0.0) -> float:
        """The true distance from the body to the nearest solid thing; exact up to `within`."""
        x, y, yaw = self._to_grid.compose(self.pose)
        resolution, body = self.scenario.world.resolution, self.scenario.robot.footprint
        return physics.gap(self._room, resolution, self._discs, (x, y, yaw), *body, self._reach + within)

    def scan(self) -> Scan:
        lidar, resolution = self.scenario.robot.lidar, self.scenario.world.resolution
        x, y, yaw = self._to_grid.compose(self.pose).compose(lidar.mount)
        first, increment = -lidar.field_of_view / 2, lidar.increment
        angles = yaw + first + increment * np.arange(lidar.beams)
        ranges = physics.cast(self._room, resolution, self._discs, x, y, angles, lidar.range_max)
        ranges += self._rng.normal(0, self._noise.range, lidar.beams)
        ranges[ranges < lidar.range_min] = -math.inf
        return Scan(self.time, ranges, first, increment, lidar.range_min, lidar.range_max, lidar.mount)

    def _place_discs(self) -> np.ndarray:
        actors = np.reshape([(*a.position(self.actor_time), a.radius) for a in self.scenario.actors], (-1, 3))
        self.actor_positions = actors[:, :2]
        discs = np.vstack([self._obstacles, actors])
        discs[:, :2] = self._to_grid.apply(discs[:, :2])
        return discs

    def _count_wheels(self, move: Pose) -> None:
        *scales, veer = self._drift.tolist()
        stretch, spin = (1 + scale + self._rng.normal(0, self._noise.odometry_step) for scale in scales)
        turn = move.yaw * spin + move.x * veer
        self._odometry = self._odometry.compose(Pose(move.x * stretch, move.y * stretch, turn))


def check_start(scenario: Scenario) -> None:
    if Simulator(scenario).contact:
        where = f"({scenario.start.x:g}, {scenario.start.y:g})"
        raise InputError(f"at its start, {where}, the robot is in something solid or off the map; move 'start' clear")
