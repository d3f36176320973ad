"""Obstacles that the lidar does not show: what the robot bumped into, or stalled at."""

import math

import numpy as np

from lyapnav.world.footprint import Footprint, body_distance
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import SIGHTING

LIFETIME = 120.0  # s for a bump
GUESS = 20.0  # s for a stall, which may have had another cause
GAP = 0.02  # m outside the body at which they are placed, so that the robot can turn away
FAN = np.linspace(-0.6, 0.6, 7)  # rad; a bumper does not say exactly where it was hit


class Felt:
    def __init__(self, footprint: Footprint) -> None:
        self._footprint = footprint
        self._points: list[tuple[float, float, float, float]] = []  # x, y, and the span of time for which it counts

    def clear(self) -> None:
        self._points.clear()

    def add(self, pose: Pose, bearing: float, now: float, lifetime: float = LIFETIME) -> None:
        bearing = bearing if math.isfinite(bearing) else 0.0
        distances = np.arange(self._footprint.turning_radius + GAP, 0, -0.005)
        for ray in np.exp(1j * (bearing + FAN)):
            outside = [p for p in ray * distances if body_distance(p.real, p.imag, *self._footprint) >= GAP - 0.005]
            x, y, _ = pose.compose(Pose(outside[-1].real, outside[-1].imag))
            self._points.append((x, y, now, now + lifetime))

    def sightings(self, now: float) -> np.ndarray:
        self._points = [point for point in self._points if point[2] <= now < point[3]]
        return np.array([(x, y, True) for x, y, *_ in self._points], SIGHTING)
