import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lyapnav.bench.routines_tug import measure
from lyapnav.routines import store
from lyapnav.routines.guards import deadlines, exits
from lyapnav.routines.learner import learn
from lyapnav.routines.model import Event, Model, Settings
from lyapnav.routines.monitor import replay
from lyapnav.world.errors import InputError

SETTINGS = st.builds(
    Settings,
    granularity=st.sampled_from([0.0, 0.3, 2.0]),
    early=st.sampled_from([0.0, 0.2]),
    late=st.sampled_from([0.0, 0.05]),
    widths=st.sampled_from([{}, {"time": 1.0, "x": 2.0}]),
    waits=st.sampled_from([(), ("a",)]),
)
STEPS = st.tuples(
    st.floats(0.001, 20),
    st.sampled_from("abc"),
    st.sampled_from(["cat", "dog"]),
    st.sampled_from("112"),
    st.dictionaries(st.sampled_from("xy"), st.floats(-9, 9)),
)


@st.composite
def traces(draw):
    time = draw(st.sampled_from([0.0, 1.7e9]))
    return [Event(time := time + delay, *rest) for delay, *rest in draw(st.lists(STEPS, min_size=12, max_size=40))]


def guards(model):
    return {
        key: (limit, [(w.target, w.dwell, w.state, w.partners) for w in exits(model, *key)])
        for key, limit in deadlines(model).items()
    }


@given(traces(), SETTINGS)
def test_every_training_trace_is_accepted(trace, settings):
    assert replay(learn(trace, Model(settings)), trace) == []


@given(traces(), SETTINGS)
def test_learning_a_trace_twice_changes_no_guard(trace, settings):
    assert guards(learn(trace, learn(trace, Model(settings)))) == guards(learn(trace, Model(settings)))


@given(traces(), SETTINGS, st.integers(1, 40))
def test_save_load_and_continue_equals_learning_in_one_go(tmp_path_factory, trace, settings, cut):
    path = tmp_path_factory.getbasetemp() / "continued.json"
    store.save(learn(trace[:cut], Model(settings)), path)
    assert learn(trace[cut:], store.load(path)) == learn(trace, Model(settings))


@given(traces())
def test_no_box_exceeds_the_granularity(trace):
    model = learn(trace, Model(Settings(widths={"time": 3.0, "x": 2.0})))
    targets = [targets for automaton in model.actors.values() for targets in automaton.edges.values()]
    for box in (box for each in targets for boxes in each.values() for box in boxes):
        for (low, high), width in ((box.dwell or (0, 0), 3.0), (box.state.get("x", (0, 0)), 2.0)):
            assert high - low <= width + 1e-9


def test_the_first_dwell_teaches_no_timing():
    model = learn([Event(0, "rest"), Event(0.1, "walk"), Event(2.1, "rest")])
    assert [way.dwell for way in exits(model, "actor", "rest")] == [(0, math.inf)]
    assert [box.dwell for box in model.actors["actor"].edges["walk"]["rest"]] == [(2, 2)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 2}, "version 2"), ({"format": "x"}, "not a routines model"), ({"actors": {"cat": {}}}, "damaged")],
)
def test_a_foreign_model_file_is_refused(tmp_path, theatre, change, cause):
    store.save(theatre, path := tmp_path / "model.json")
    path.write_text(json.dumps({**json.loads(path.read_text()), **change}))
    with pytest.raises(InputError, match=cause):
        store.load(path)


def test_held_out_timed_up_and_go(data):
    score = measure(data / "events" / "tug" / "switches.csv")["lyapnav"]
    assert score["switches"] == 409
    assert score["accepted"] >= 0.99 * 409
    assert score["flagged"] >= 0.98 * 409
