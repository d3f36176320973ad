import pytest

from lyapnav.routines.learner import learn
from lyapnav.routines.loop import Supervisor
from lyapnav.routines.model import Event
from lyapnav.routines.monitor import Monitor, replay

ROUTINE = [("rest", 10), ("walk", 2), ("eat", 5)]


def trace(stays, actor="cat", time=0.0):
    events = []
    for row, (motion, dwell) in enumerate(stays, 1):
        events.append(Event(time, motion, actor, row=row))
        time += dwell
    return events


@pytest.fixture
def model():
    return learn(trace(ROUTINE * 3))


@pytest.mark.parametrize(
    ("stays", "kind"),
    [([("walk", 1), ("eat", 5)], "early"), ([("walk", 6), ("eat", 5)], "late"), ([("walk", 2), ("fly", 5)], "wrong")],
)
def test_one_fault_is_one_violation(model, stays, kind):
    (violation,) = replay(model, trace([("rest", 99), *stays, *ROUTINE]))
    assert (violation.kind, violation.row) == (kind, 3)
    assert [way.target for way in violation.expected] == ["eat"]
    assert [event.row for event in violation.trace] == [1, 2, 3]


def test_a_missing_switch_is_reported_once_when_it_falls_due(model):
    monitor = Monitor(model)
    assert [monitor.observe(event) for event in trace(ROUTINE[:2])] == [None, None]
    assert [[violation.kind for violation in monitor.tick(now)] for now in (12, 12.2, 13)] == [[], ["missing"], []]


def test_a_log_shows_a_missing_switch_by_later_rows(model):
    (violation,) = replay(model, trace([("rest", 1), ("walk", 1), ("walk", 5), ("walk", 1)]))
    assert (violation.kind, violation.row) == ("missing", 4)


def test_state_is_guarded():
    events = [event._replace(state={"x": 9.0 * (event.motion == "eat")}) for event in trace(ROUTINE * 3)]
    model = learn(events)
    events[2] = events[2]._replace(state={"x": 1.0})
    assert [(violation.row, violation.kind) for violation in replay(model, events)] == [(3, "wrong")]


def test_a_wait_ends_only_when_the_partner_is_ready(theatre):
    events = [Event(0, "wait", "surgeon"), Event(0, "take", "nurse"), Event(500, "receive", "surgeon")]
    assert [violation.kind for violation in replay(theatre, events)] == ["wrong"]


def watch(supervisor, events):
    return [review for event in events if (supervisor.observe(event), review := supervisor.review())[1]]


def test_a_new_motion_is_adopted_once_it_has_an_exit(model):
    supervisor, events = Supervisor(model), trace([("rest", 10), ("groom", 3), ("rest", 10)])
    assert watch(supervisor, events[:2]) == []
    assert [review.adopted for review in watch(supervisor, events[2:])] == [True]
    assert replay(supervisor.model, events) == []
    assert "groom" not in model.actors["cat"].edges


def test_a_refused_extension_is_explained_and_blocks_no_later_one(model):
    supervisor = Supervisor(model, ["A[] cat.walk imply cat.clock <= 5"])
    refused, adopted = watch(supervisor, trace([("rest", 10), ("walk", 9), ("eat", 1), ("rest", 10)]))
    assert not refused.adopted and "cat.clock <= 5" in refused.reason and refused.verdicts[1].trace
    assert adopted.adopted
    assert [v.kind for v in replay(supervisor.model, trace([("rest", 10), ("walk", 9), ("eat", 1)]))] == ["late"]
