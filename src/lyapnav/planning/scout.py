"""Keeping a trip supplied with a route: what is known of the way, and the search that is under way."""

import math
from concurrent.futures import Executor, Future
from functools import partial

import numpy as np

from lyapnav.planning.atlas import Atlas, Found
from lyapnav.planning.bearings import NO_POSE
from lyapnav.planning.felt import Felt
from lyapnav.planning.routing import NoRoute, Point
from lyapnav.planning.timing import Timing
from lyapnav.planning.trip import Trip
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.messages import SIGHTING, Obstacles, Outbox, Reason, positions
from lyapnav.world.settings import Settings


class Scout:
    def __init__(self, settings: Settings, executor: Executor) -> None:
        self._executor = executor
        self.atlas, self.timing, self.felt = Atlas(settings), Timing(settings), Felt(settings.robot.footprint)
        self.atlas.warm_up()
        self.map: Grid | None = settings.map
        self.sightings = np.empty(0, SIGHTING)
        self._search: Future[Found] | None = None
        self._revision = 0

    @property
    def is_searching(self) -> bool:
        return self._search is not None

    def call_off(self) -> None:
        if self._search:
            self._search.cancel()
        self._search = None

    def forget_sightings(self) -> None:
        self.sightings = self.sightings[:0]

    def tell_felt(self, now: float) -> Outbox:
        return {"felt": Obstacles(self.felt.sightings(now))}

    def preview(self, start: Point | None, goal: Point) -> Future[np.ndarray]:
        """An (N, 2) route that nobody drives. The future may raise NoRoute."""
        grid, sightings = self.map, self.sightings

        def search() -> np.ndarray:
            if start is None:
                raise NoRoute(Reason.NOT_LOCALISED, NO_POSE)
            if not math.isfinite(start[0] + start[1] + goal[0] + goal[1]):
                raise NoRoute(Reason.BAD_GOAL, "The start or the goal is not a number; send x and y.")
            return positions(self.atlas.search(grid, [start, goal], sightings).subgoals)

        return self._executor.submit(search)

    def guide(self, trip: Trip, pose: Pose, now: float) -> Outbox:
        """A new route, if the trip needs one and it is ready. Raises NoRoute."""
        if trip.goal.route is not None:
            return self._keep_to(trip, trip.goal.route, now)
        trip.is_void |= self.timing.wants_search(trip, now) or trip.tires_of_giving_way(pose, now)
        if self._search is None and trip.wants_search(now):
            sightings = np.append(self.sightings, self.felt.sightings(now))
            routes = partial(self.atlas.search, self.map, [pose, *trip.poses_ahead], barriers=trip.barriers)
            self._search = self._executor.submit(self.timing.search, routes, sightings, now)
        if self._search is None or not self._search.done():
            return {}
        search, self._search = self._search, None
        found = search.result()
        if not found.is_clear and not trip.is_clear and trip.progress and trip.progress.blocked:
            return {}  # Still barred: keep waiting on the route that the robot has.
        trip.note_barrier(self.sightings, pose)
        return self._issue(trip, found, now)

    def _keep_to(self, trip: Trip, subgoals: np.ndarray, now: float) -> Outbox:
        """Only whoever laid a route knows what may take its place, so the goal ends where another would search."""
        if trip.route is None:
            trip.is_void = False
            return self._issue(trip, Found(subgoals, True), now)
        if trip.is_void or trip.is_held_up(now):
            raise NoRoute(Reason.BLOCKED, "Something is in the way of the route that was given.")
        return {}

    def _issue(self, trip: Trip, found: Found, now: float) -> Outbox:
        self._revision += 1
        return {**self.tell_felt(now), "route": trip.adopt(found, self._revision)}
