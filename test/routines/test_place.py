from itertools import takewhile

import numpy as np
import pytest

from lyapnav.bench.routines_cats import passage
from lyapnav.routines.loop import Review
from lyapnav.routines.monitor import Violation
from lyapnav.routines.place import PlaceRoutine, PlaceSettings


def watch(place, blocked, until, visible=lambda now: True):
    """Free for 20 s, then blocked, over and over. Every third second of a parade is a gap between two cats."""
    news = []
    for now, remaining in takewhile(lambda look: look[0] < until, passage(blocked, lambda _: 20)):
        if visible(now):
            news += place.observe(now, remaining > 0 and remaining % 3 < 2)
    return news


def test_it_forecasts_a_regular_parade():
    place = PlaceRoutine()
    assert place.forecast(0) is None and place.doubt
    assert [type(item) for item in watch(place, lambda _: 29, 49 * 6 + 30)] == [Review]
    assert place.forecast(49 * 6 + 30).wait == pytest.approx(19, abs=1)
    assert place.forecast(49 * 7 + 5, needed=5).wait == 0
    assert place.forecast(49 * 7 + 15, needed=10).wait == pytest.approx(34, abs=2)


def test_it_keeps_the_phase_while_the_place_is_out_of_sight():
    place = PlaceRoutine()
    assert len(watch(place, lambda _: 29, 49 * 10 + 40, lambda now: not 400 < now < 49 * 10 + 37)) == 1
    assert place.forecast(49 * 10 + 40).wait == pytest.approx(9, abs=2)


def test_a_changed_schedule_is_noticed_checked_and_adopted():
    place = PlaceRoutine()
    news = watch(place, lambda now: 29 if now < 49 * 6 else 59, 49 * 6 + 79 * 6 + 30)
    assert [item.kind for item in news if isinstance(item, Violation)][:2] == ["missing", "late"]
    assert isinstance(news[-1], Review) and news[-1].adopted
    assert place.forecast(49 * 6 + 79 * 6 + 30).wait == pytest.approx(49, abs=2)


def test_a_schedule_that_fails_the_criteria_is_not_adopted():
    place = PlaceRoutine("hall", ["A[] hall.occupied imply hall.clock <= 60"])
    news = watch(place, lambda now: 29 if now < 49 * 6 else 89, 49 * 6 + 109 * 6)
    assert [item.adopted for item in news if isinstance(item, Review)] == [True, False]
    assert place.forecast(49 * 6 + 109 * 6) is None


def test_first_seeing_the_place_occupied_fails_no_criterion():
    place = PlaceRoutine("hall", ["A[] hall.occupied imply hall.clock <= 60"])
    assert [review.adopted for review in watch(place, lambda _: 29, 330, lambda now: now > 30)] == [True]


def test_one_odd_parade_does_not_unseat_the_routine():
    place = PlaceRoutine()
    watch(place, lambda now: 59 if 300 < now < 320 else 29, 49 * 8 + 60)
    assert place.forecast(49 * 8 + 60).wait == pytest.approx(19, abs=1)


def test_random_parades_are_no_routine():
    place, rng = PlaceRoutine(), np.random.default_rng(0)
    watch(place, lambda _: 3 + rng.exponential(30), 900)
    assert place.forecast(900) is None and place.doubt


def test_a_clock_set_back_loses_the_phase():
    place = PlaceRoutine()
    watch(place, lambda _: 29, 330)
    place.observe(0, True)
    assert place.forecast(0) is None


def test_brief_visits_can_be_left_out():
    place = PlaceRoutine(settings=PlaceSettings(shortest=5.0))
    watch(place, lambda _: 2, 22 * 8)
    assert place.forecast(22 * 8) is None and place.doubt == "it is never occupied for long"
