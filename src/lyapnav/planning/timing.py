"""Going, waiting or a detour, by the forecasts for passages. Without any it changes nothing."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lyapnav.planning.atlas import Found
from lyapnav.planning.trip import Trip
from lyapnav.world.drive import stopping_distance
from lyapnav.world.geometry import arc_lengths
from lyapnav.world.messages import SIGHTING, Odometry, Reason, Status, positions
from lyapnav.world.passages import ARRIVALS, REFRESH, Forecasts, Passage
from lyapnav.world.settings import Settings

CRUISE = 0.9  # of the top speed, on average over a trip
WORTHWHILE = 2.0  # s that a change of mind must save
RESTART = 2.0  # s that a wait costs besides, to be sure that the passage is clear and to get going again
DETOURS = 3  # searches, each of which also avoids the passages that the last one ran into
STANDOFF = 0.1  # m before a passage at which the robot waits
LANE = 0.25  # m from a passage's middle; a robot that cannot stop short of this had better drive on

Search = Callable[[np.ndarray], Found]  # A route for the trip, given SIGHTINGs.


class Crossing(NamedTuple):
    distance: float  # m along a path to where it is nearest to the passage's middle
    passage: Passage


class Timing:
    def __init__(self, settings: Settings) -> None:
        self._drive, self._body = settings.robot.drive, settings.robot.footprint.turning_radius
        self._speed = CRUISE * min(self._drive.max_speed, settings.max_speed)
        self._forecasts = Forecasts(-math.inf, ())
        self._has_news = self._is_detour = False

    def note(self, forecasts: Forecasts) -> None:
        self._has_news |= _gist(forecasts) != _gist(self._forecasts)
        self._forecasts = forecasts

    def wants_search(self, trip: Trip, now: float) -> bool:
        """True, once, when a passage that matters to the trip is seen to fill or clear, or gains a routine."""
        has_news, self._has_news = self._has_news, False
        self._is_detour &= trip.route is not None
        if not has_news or not self._forecast(now) or (path := _ahead(trip)) is None:
            return False
        return self._is_detour or self._delay(path, now) > WORTHWHILE

    def search(self, search: Search, sightings: np.ndarray, now: float) -> Found:
        """The route that should arrive first. This is slow, and runs off the node's thread."""
        passages = self._forecast(now)
        for passage in passages:
            if passage.occupied and passage.is_routine:  # It will clear, so it costs time but does not bar the way.
                sightings = sightings[~sightings["solid"] | (_apart(positions(sightings), passage) > passage.radius)]
        direct = search(sightings)
        detour = self._detour(search, sightings, direct, now) if passages else None
        bias = -WORTHWHILE if self._is_detour else WORTHWHILE
        if detour and self._duration(detour, now) + bias >= self._duration(direct, now):
            detour = None
        self._is_detour = detour is not None
        return detour or direct

    def wait(self, trip: Trip, odometry: Odometry | None, now: float) -> Status | None:
        """Why the robot should stand, if it has come up to a passage that is taken and expected to clear."""
        taken = [passage for passage in self._forecast(now) if passage.occupied and passage.is_routine]
        if not taken or odometry is None or (path := _ahead(trip)) is None:
            return None
        braking = stopping_distance(self._drive)
        for distance, passage in _crossings(path, taken):
            room = distance - self._body
            if LANE + braking * abs(odometry.v) / self._drive.max_speed < room < passage.radius + STANDOFF + braking:
                seconds = 5 * max(round(self._wait_at(passage, now) / 5), 1)
                text = f"Waiting for the passage at ({passage.x:.1f}, {passage.y:.1f}), which should clear in"
                return Status("planner", Reason.BLOCKED, f"{text} about {seconds} s.")
        return None

    def _forecast(self, now: float) -> list[Passage]:
        forecasts = self._forecasts
        is_fresh = abs(now - forecasts.stamp) < 2 * REFRESH
        return [passage for passage in forecasts.passages if is_fresh and len(passage.waits) == len(ARRIVALS)]

    def _detour(self, search: Search, sightings: np.ndarray, direct: Found, now: float) -> Found | None:
        """The quickest of the routes that avoid the passages which would hold up `direct`."""
        found = [direct]
        while len(found) <= DETOURS and self._delay(path := positions(found[-1].subgoals), now) > WORTHWHILE:
            fences = [self._fence(passage, path[:1]) for _, passage in _crossings(path, self._forecast(now))]
            sightings = np.concatenate([sightings, *fences])
            if not (other := search(sightings)).is_clear:
                break
            found.append(other)
        return min(found[1:], key=partial(self._duration, now=now), default=None)

    def _fence(self, passage: Passage, robot: np.ndarray) -> np.ndarray:
        """Solid points round a passage, drawn in where they would shut in a robot that has already entered it."""
        radius = min(passage.radius, max(_apart(robot, passage)[0] - self._body - STANDOFF, LANE))
        rim = complex(passage.x, passage.y) + radius * np.exp(1j * np.linspace(0, math.tau, 48))
        return np.array([(point.real, point.imag, True) for point in rim], SIGHTING)

    def _duration(self, found: Found, now: float) -> float:
        path = positions(found.subgoals)
        return float(arc_lengths(path)[-1]) / self._speed + self._delay(path, now)

    def _delay(self, path: np.ndarray, now: float) -> float:
        """The time that a robot which sets off `now` should expect to spend waiting."""
        delay = 0.0
        for distance, passage in _crossings(path, self._forecast(now)):
            if distance > self._body + LANE:
                wait = self._wait_at(passage, now + delay + max(distance - passage.radius, 0.0) / self._speed)
                delay += wait + min(wait, RESTART)
        return delay

    def _wait_at(self, passage: Passage, time: float) -> float:
        return float(np.interp(time - self._forecasts.stamp, ARRIVALS, passage.waits, right=passage.waits.mean()))


def _gist(forecasts: Forecasts) -> list[bool | None]:
    return [passage.occupied for passage in forecasts.passages if len(passage.waits)]


def _ahead(trip: Trip) -> np.ndarray | None:
    """What is left of the trip's route; None if there is none, or if it was given and so is not ours to change."""
    if trip.route is None or trip.goal.route is not None:
        return None
    path = positions(trip.route.subgoals)
    arcs = arc_lengths(path)
    driven = arcs[-1] - trip.progress.remaining if trip.progress else 0.0
    return path[arcs >= min(driven, arcs[-1])]


def _apart(points: np.ndarray, passage: Passage) -> np.ndarray:
    return np.hypot(points[:, 0] - passage.x, points[:, 1] - passage.y)


def _crossings(path: np.ndarray, passages: Sequence[Passage]) -> list[Crossing]:
    """The first time that an (N, 2) path goes through each of the passages, in order."""
    arcs, crossings = arc_lengths(path), []
    for passage in passages:
        apart = _apart(path, passage)
        if apart.min() < passage.radius:
            first_pass = arcs < arcs[np.argmax(apart < passage.radius)] + 2 * passage.radius
            crossings.append(Crossing(float(arcs[apart[first_pass].argmin()]), passage))
    return sorted(crossings, key=lambda crossing: crossing.distance)
