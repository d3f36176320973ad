from dataclasses import replace

import numpy as np
import pytest

from lyapnav.bench import parade
from lyapnav.bench.parade_home import HEADWAY, parade_home
from lyapnav.ros import codec
from lyapnav.routines import watcher
from lyapnav.routines.modes import OwnModes
from lyapnav.routines.spotting import Spotter
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.scenario import Actor
from lyapnav.sim.simulator import Simulator
from lyapnav.world.messages import Mode, Reason
from lyapnav.world.passages import Forecasts


def parades(*spans):
    return [time for start, length in spans for time in np.arange(start, start + length, HEADWAY).tolist()]


def places_found(scenario, seconds):
    lockstep = Lockstep(Simulator(scenario))
    parade.watch(lockstep, seconds)
    return lockstep.components["routines"].places


def test_it_learns_a_parade_from_the_lidar_waits_for_it_and_adopts_a_change(sweeper):
    spans = [(20 * i, 10) for i in range(7)] + [(140 + 35 * i, 25) for i in range(6)]
    policy = parade.Policy()
    lockstep = Lockstep(Simulator(parade_home(sweeper, parades(*spans))), tamper=policy)
    [(_, adoption)] = parade.watch(lockstep, 130)
    assert "adopted a routine for the passage at (3.6, 1." in adoption.text
    assert repr(codec.decode(codec.encode(policy.latest), Forecasts)) == repr(policy.latest)

    (noticed, violation), *_, (_, adoption) = parade.watch(lockstep, 335)
    assert violation.reason == Reason.OFF_ROUTINE and 155 < noticed < 165
    assert adoption.reason == Reason.IDLE and "occupied for about 2" in adoption.text

    trip = parade.drive(lockstep)
    assert trip["arrived"] and not trip["touched"] and not trip["mode_alarms"] and trip["time"] < 23
    assert any(status.text.startswith("Waiting for the passage") for _, status in lockstep.recording.heard["status"])


def test_a_cat_in_the_middle_of_a_room_makes_no_place(sweeper):
    cat = Actor(0.12, 0.3, np.array([[1.5, 4.5], [1.5, 6.5]]))
    scenario = parade_home(sweeper, [])
    assert not places_found(replace(scenario, start=scenario.start._replace(x=2.5, y=5.5), actors=(cat,)), 20)


def test_the_number_of_places_is_bounded(sweeper, monkeypatch):
    scenario = parade_home(sweeper, [])
    cat = Actor(0.12, 0.3, np.array([[3.6, 3.2], [3.6, 0.9]]))
    scenario = replace(scenario, start=scenario.start._replace(x=3.6, y=0.35), actors=(cat,))
    assert len(places_found(scenario, 15)) > 1
    monkeypatch.setattr(watcher, "MOST_PLACES", 1)
    assert len(places_found(scenario, 15)) == 1


def test_a_passage_reaches_from_wall_to_wall(sweeper):
    site = Spotter(0.34).site(3.5 + 2.5j, parade_home(sweeper, []).map)
    assert (site.centre, site.radius) == pytest.approx((3.6 + 2.5j, 0.5), abs=0.03)


def diagnostics(modes, script):
    """`script` has rows of (mode, seconds); None stands for no commands."""
    samples = [mode for mode, seconds in script for _ in range(round(seconds / 0.1))]
    said = [modes.observe(mode, 0.1 * i) for i, mode in enumerate(samples) if mode is not None]
    return [status.reason for status in said if status]


def test_ordinary_modes_raise_no_diagnostic(sweeper):
    trip = [(Mode.STOP, 40), (Mode.ADVANCE, 90), (Mode.PULL_BACK, 2), (Mode.ADVANCE, 0.2), (Mode.ESCAPE, 1)]
    stopped_in_a_turn = [(Mode.ALIGN, 2), (None, 60), (Mode.ALIGN, 2)]
    assert diagnostics(OwnModes(sweeper.drive), 3 * (trip + stopped_in_a_turn)) == []


def test_a_manoeuvre_that_does_not_end_is_reported_every_time(sweeper):
    stuck = [(Mode.ADVANCE, 5), (Mode.PULL_BACK, 12), (Mode.ADVANCE, 5)]
    assert diagnostics(OwnModes(sweeper.drive), 2 * stuck) == 2 * [Reason.OFF_ROUTINE, Reason.IDLE]


def test_the_robot_learns_that_its_turns_are_slow(sweeper):
    turns = [(Mode.ADVANCE, 5), (Mode.ALIGN, 6), (Mode.ADVANCE, 5), (Mode.ALIGN, 10)]
    assert diagnostics(OwnModes(sweeper.drive), turns[2:]) == [Reason.OFF_ROUTINE]
    assert diagnostics(OwnModes(sweeper.drive), turns) == []
