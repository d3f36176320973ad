from functools import partial

import numpy as np
import pytest

from lyapnav.bench.parade_home import DOCK, GOAL, parade_home
from lyapnav.planning.atlas import Atlas
from lyapnav.planning.timing import Timing
from lyapnav.planning.trip import Trip
from lyapnav.routines.place import PlaceRoutine
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import SIGHTING, Goal, Odometry
from lyapnav.world.passages import ARRIVALS, Forecasts, Passage

NOTHING = np.empty(0, SIGHTING)
SHUT = np.array([(3.1, y, True) for y in np.arange(1.1, 1.9, 0.02)], SIGHTING)  # the kitchen door
AT_REST = Odometry(0.0, Pose(), 0.0, 0.0)


def hall(clears_in, occupied=True):
    waits = np.empty(0) if clears_in is None else np.maximum(clears_in - ARRIVALS, 0)
    return Forecasts(0.0, (Passage(3.6, 1.5, 0.7, occupied, waits),))


@pytest.fixture
def plan(sweeper):
    settings = parade_home(sweeper, []).settings()

    def plan(forecasts, sightings=NOTHING, start=DOCK, goal=GOAL, now=0.0):
        timing, trip = Timing(settings), Trip(Goal(1, (goal,)), now)
        timing.note(forecasts)
        assert not timing.wants_search(trip, now)
        trip.adopt(timing.search(partial(Atlas(settings).search, settings.map, [start, goal]), sightings, now), 1)
        return timing, trip

    return plan


def goes_round(trip):
    return trip.route.subgoals["y"].max() > 7


@pytest.mark.parametrize("sightings", [NOTHING, SHUT])
@pytest.mark.parametrize(("clears_in", "expected"), [(15, False), (50, True)])
def test_it_goes_round_only_if_that_is_quicker_than_waiting(plan, sightings, clears_in, expected):
    assert goes_round(plan(hall(clears_in), sightings)[1]) == expected


@pytest.mark.parametrize("sightings", [NOTHING, SHUT])
@pytest.mark.parametrize(("forecasts", "now"), [(hall(None), 0.0), (hall(50), 11.0)], ids=["untrusted", "stale"])
def test_without_a_trusted_forecast_nothing_changes(plan, forecasts, now, sightings):
    start = Pose(2.6, 1.5)
    timing, trip = plan(forecasts, sightings, start, now=now)
    assert trip.route.subgoals.tolist() == plan(Forecasts(0.0, ()), sightings, start)[1].route.subgoals.tolist()
    assert timing.wait(trip, AT_REST, now) is None


@pytest.mark.parametrize(("usual", "expected"), [(10, False), (60, True)])
def test_without_a_routine_it_goes_round_what_usually_stays_long_and_counts_on_nothing(plan, usual, expected):
    place, time = PlaceRoutine(), 0.0
    for occupied, seconds in [
        (0, 9),
        (1, 0.4 * usual),
        (0, 30),
        (1, 2 * usual),
        (0, 7),
        (1, 0.6 * usual),
        (0, 15),
        (1, 2),
    ]:
        for now in np.arange(time, time := time + seconds, 0.25):
            place.observe(now, bool(occupied))
    assert place.doubt and not len(place.waits(time + ARRIVALS))
    forecasts = Forecasts(0.0, (Passage(3.6, 1.5, 0.7, True, place.guesses(time + ARRIVALS), is_routine=False),))
    timing, trip = plan(forecasts, start=Pose(2.6, 1.5))
    assert goes_round(trip) == expected
    assert timing.wait(trip, AT_REST, 0.0) is None


def test_it_waits_just_before_the_passage_and_never_in_it(plan):
    said = [
        timing.wait(trip, AT_REST, 0.0)
        for timing, trip in (plan(hall(15), start=Pose(x, 1.5)) for x in (1.5, 2.6, 3.4))
    ]
    assert said[0] is None and said[2] is None
    assert said[1].text == "Waiting for the passage at (3.6, 1.5), which should clear in about 15 s."


def test_it_does_not_wait_for_a_passage_that_is_seen_clear(plan):
    timing, trip = plan(hall(15, occupied=False), start=Pose(2.6, 1.5))
    assert timing.wait(trip, AT_REST, 0.0) is None


def test_it_waits_however_long_if_there_is_no_way_round(plan):
    timing, trip = plan(hall(100), start=Pose(2.6, 1.5), goal=Pose(3.6, 2.7))
    assert not goes_round(trip) and timing.wait(trip, AT_REST, 0.0)


def test_it_thinks_again_once_when_the_passage_fills(plan):
    timing, trip = plan(hall(0, occupied=False))
    timing.note(hall(50))
    assert [timing.wants_search(trip, 0.0) for _ in range(2)] == [True, False]


def test_it_can_still_turn_back_in_the_doorway(plan):
    assert goes_round(plan(hall(50), start=Pose(3.05, 1.5))[1])
