"""Simulated cats for the routines benchmarks: lidar tracks of their motions, and a passage that they block."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Iterator

import numpy as np

from lyapnav.routines.tracks import Track
from lyapnav.sim.physics import cast, room_around
from lyapnav.sim.simulator import Noise
from lyapnav.world.robot import load_robot

ROOM, CELL = 7.0, 0.1  # m; the lidar stands in the middle.
STEP = 0.1  # s, the sweeper's time between scans
ACCELERATION = 3.0  # m/s^2
# Speed (m/s), rate of turn (rad/s) and dwell (s), each drawn from a range.
MOTIONS = {
    "rest": ((0.0, 0.0), (0.0, 0.0), (3, 10)),
    "walk": ((0.2, 0.6), (0.0, 0.4), (3, 8)),
    "run": ((0.9, 1.6), (0.0, 0.6), (1.5, 4)),
    "play": ((0.3, 0.7), (2.5, 4.0), (2, 5)),
}


def lidar_track(seed: int, seconds: float = 60.0) -> Track:
    """A cat as the sweeper sees it: the centroid of the noisy returns that fall short of the walls."""
    rng, lidar, noise = np.random.default_rng(seed), load_robot("sweeper").lidar, Noise()
    room, angles = room_around(np.ones((round(ROOM / CELL),) * 2, bool)), lidar.increment * np.arange(lidar.beams)
    walls = cast(room, CELL, np.empty((0, 3)), ROOM / 2, ROOM / 2, angles, lidar.range_max)
    radius, rows = rng.uniform(0.1, 0.18), []
    for step, (place, motion) in zip(range(round(seconds / STEP)), _roam(rng), strict=False):
        cat = np.array([[place.real + ROOM / 2, place.imag + ROOM / 2, radius]])
        ranges = cast(room, CELL, cat, ROOM / 2, ROOM / 2, angles, lidar.range_max)
        ranges += rng.normal(0, noise.range, lidar.beams)
        hits = (ranges < walls - 0.1) & (ranges > lidar.range_min)
        if hits.any():
            centre = np.mean(ranges[hits] * np.exp(1j * (angles[hits] + rng.normal(0, noise.yaw))))
            rows.append((step * STEP, rng.normal([centre.real, centre.imag], noise.position), motion))
    times, positions, motions = zip(*rows, strict=True)
    return Track(np.array(times), np.array(positions), motions, "cat", str(seed))


def passage(blocked: Callable[[float], float], free: Callable[[float], float]) -> Iterator[tuple[float, float]]:
    """For each look at a passage, the time and how long it will stay blocked. The arguments draw dwells by time."""
    step, start = 0, 0.0
    while True:
        arrive = start + free(start)
        start = arrive + blocked(arrive)
        while (now := step * STEP) < start:
            yield now, start - now if now >= arrive else 0.0
            step += 1


def _roam(rng: np.random.Generator) -> Iterator[tuple[complex, str]]:
    place, heading, speed, motion = cmath.rect(2, rng.uniform(0, math.tau)), rng.uniform(0, math.tau), 0.0, ""
    while True:
        motion = str(rng.choice([name for name in MOTIONS if name != motion]))
        pace, turn, dwell = (rng.uniform(*bounds) for bounds in MOTIONS[motion])
        turn *= rng.choice([-1, 1])
        for _ in range(round(dwell / STEP)):
            speed += np.clip(pace * rng.normal(1, 0.1) - speed, -ACCELERATION * STEP, ACCELERATION * STEP)
            heading += STEP * (turn + _swerve(place, heading, speed))
            place += cmath.rect(speed * STEP, heading)
            yield place, motion


def _swerve(place: complex, heading: float, speed: float) -> float:
    """The rate of turn that keeps the cat off the walls and off the robot."""
    ahead = place + cmath.rect(0.5, heading)
    inward = math.copysign(speed / 0.4, math.sin(cmath.phase(-place) - heading))
    return inward if abs(ahead) > ROOM / 2 - 0.8 else -inward if abs(ahead) < 0.9 else 0.0
