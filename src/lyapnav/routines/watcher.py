"""The routines node: watches passages where things come and go, and the robot's own modes. It only ever advises."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from lyapnav.routines import spotting
from lyapnav.routines.loop import Review
from lyapnav.routines.modes import OwnModes
from lyapnav.routines.monitor import Violation
from lyapnav.routines.place import PlaceRoutine, PlaceSettings
from lyapnav.world import messages, rehearsal
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.locator import Locator
from lyapnav.world.messages import Outbox, Reason, Status
from lyapnav.world.passages import ARRIVALS, REFRESH, Forecasts, Passage
from lyapnav.world.scan import ScanFilter, View
from lyapnav.world.settings import Settings

LOOK_PERIOD = 0.25  # s, at least, between the scans that are used
MOST_PLACES = 8
APART = 0.6  # m between places
TRIAL = 1800.0  # s without a trusted routine, after which a place makes way for a new one
CRITERIA = ("A[] passage.occupied imply passage.clock <= 600",)  # Nobody wants the robot to wait for longer.
LASTING = PlaceSettings(shortest=5.0)  # Refinement gives way to what passes more quickly.


@dataclass
class Place:
    site: spotting.Site
    routine: PlaceRoutine
    useful: float  # when it was found, or last had a forecast
    is_suspended: bool = False  # a routine that was trusted has been broken


class Watcher:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._reset()
        rehearsal.rehearse(self, settings.robot)
        view = View(0.0, 0.0, 0.0, 1.0, 0.0, np.ones(1), np.ones((1, 2)))
        for step in range(max(spotting.AGES)):
            self._spotter.spots(view, step * spotting.PERIOD)
        spotting.look(view, 0.0, 0.0)
        self._reset()

    def _reset(self) -> None:
        robot = self._settings.robot
        self._locator, self._filter = Locator(robot.drive), ScanFilter(robot)
        self._spotter, self._modes = spotting.Spotter(2 * robot.footprint.half_width), OwnModes(robot.drive)
        self._map = self._settings.map
        self._odometry: messages.Odometry | None = None
        self._correction: messages.Correction | None = None
        self._mode = messages.Mode.STOP
        self.places: list[Place] = []
        self._news: deque[Status] = deque(maxlen=MOST_PLACES)
        self._looked = self._published = -math.inf
        self._told: list[tuple[bool | None, bool]] = []

    def on_map(self, grid: Grid, now: float) -> None:
        self._map = grid

    def on_odom(self, odometry: messages.Odometry, now: float) -> None:
        self._odometry = odometry

    def on_correction(self, correction: messages.Correction, now: float) -> None:
        self._correction = correction

    def on_command(self, command: messages.Command, now: float) -> None:
        self._mode = command.mode

    def on_verdict(self, verdict: messages.Verdict, now: float) -> Outbox | None:
        """Only commands that the monitor judged count, so that an emergency stop does not prolong a manoeuvre."""
        status = self._modes.observe(self._mode, now)
        return {"status": status} if status else None

    def on_scan(self, scan: messages.Scan, now: float) -> Outbox | None:
        if 0 <= now - self._looked < LOOK_PERIOD or self._map is None or (body := self._locate(scan.stamp)) is None:
            return None
        self._looked, view = now, self._filter.view(scan, body)
        for spot in self._spotter.spots(view, now):
            self._consider(spot, self._map, now)
        for place in self.places:
            self._watch(place, view, now)
        return {**self._forecasts(now), **({"status": self._news.popleft()} if self._news else {})}

    def _locate(self, stamp: float) -> Pose | None:
        """Where the robot was in the map. Poses are taken in only here, since most are never needed."""
        if self._odometry is None or self._correction is None:
            return None
        if self._locator.add(self._odometry) | self._locator.correct(self._correction):
            self._spotter.forget()
        correction, then = self._locator.correction, self._locator.pose_at(stamp)
        return correction.compose(then) if correction and then else None

    def _consider(self, spot: complex, grid: Grid, now: float) -> None:
        if any(abs(spot - place.site.spot) < APART for place in self.places):
            return
        spare = min(self.places, key=lambda place: place.useful) if len(self.places) == MOST_PLACES else None
        if (spare and abs(now - spare.useful) < TRIAL) or not (site := self._spotter.site(spot, grid)):
            return
        routine = PlaceRoutine("passage", CRITERIA, LASTING)
        self.places = [*(place for place in self.places if place is not spare), Place(site, routine, now)]

    def _watch(self, place: Place, view: View, now: float) -> None:
        sight = spotting.look(view, place.site.spot.real, place.site.spot.imag)
        if sight == spotting.HIDDEN:
            return
        was_trusted = place.routine.doubt is None
        news = place.routine.observe(now, sight == spotting.TAKEN)
        # A place that never had a routine surprises all the time, which is no news.
        if was_trusted != (place.routine.doubt is None) or (place.is_suspended and news):
            place.is_suspended = place.routine.doubt is not None and not (news and isinstance(news[-1], Review))
            self._news.append(_status(place, news[-1] if news else None))

    def _forecasts(self, now: float) -> Outbox:
        states = [(place.routine.occupied(now), place.routine.doubt is None) for place in self.places]
        if not states or (states == self._told and 0 <= now - self._published < REFRESH):
            return {}
        self._told, self._published = states, now
        return {"forecasts": Forecasts(now, tuple(self._passage(place, now) for place in self.places))}

    def _passage(self, place: Place, now: float) -> Passage:
        _, centre, radius = place.site
        waits = place.routine.waits(now + ARRIVALS, needed=2 * radius / self._settings.robot.drive.max_speed)
        if is_routine := len(waits) > 0:
            place.useful = now
        else:
            waits = place.routine.guesses(now + ARRIVALS)
        return Passage(centre.real, centre.imag, radius, place.routine.occupied(now), waits, is_routine)


def _status(place: Place, news: Violation | Review | None) -> Status:
    name = f"the passage at ({place.site.centre.real:.1f}, {place.site.centre.imag:.1f})"
    if place.routine.doubt is None:
        return Status("routines", Reason.IDLE, f"Checked and adopted a routine for {name}: {place.routine.summary}.")
    if isinstance(news, Violation):
        return Status("routines", Reason.OFF_ROUTINE, f"The routine of {name} is broken: {news.message}.")
    return Status("routines", Reason.IDLE, f"Planning without a routine for {name}: {place.routine.doubt}.")
