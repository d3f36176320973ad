import math
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lyapnav.routines.checker import check, decide
from lyapnav.routines.compose import Edge, Location, Network
from lyapnav.routines.learner import learn
from lyapnav.routines.log import read_log
from lyapnav.routines.model import Model, Settings
from lyapnav.routines.queries import parse
from lyapnav.world.errors import InputError

CAP = 8  # Above every constant below, so that larger clock values need not be told apart.
MOTIONS = "abc"


@st.composite
def networks(draw):
    actors = "pqr"[: draw(st.integers(1, 3))]

    def location(actor, place):
        targets = draw(st.lists(st.sampled_from([k for k in range(3) if k != place]), max_size=2))
        if draw(st.integers(0, 4)) == 0:
            partners = {
                other: draw(st.sets(st.sampled_from(MOTIONS), min_size=1)) for other in actors if other != actor
            }
            edges = [Edge(target, 0, math.inf, {}, partners) for target in targets]
        else:
            edges = [Edge(k, low := draw(st.integers(0, 4)), low + draw(st.integers(0, 2)), {}, {}) for k in targets]
        return Location(MOTIONS[place], place == 0, tuple(edges))

    return Network({actor: tuple(location(actor, place) for place in range(3)) for actor in actors}, 1.0)


class BruteForce:
    """Every state, one tick at a time. A state is the locations and the clocks."""

    def __init__(self, network):
        self.names, self.automata = list(network.actors), list(network.actors.values())
        self.start = ((0,) * len(self.names),) * 2

    def switches(self, state):
        places, clocks = state
        for k, place in enumerate(places):
            for edge in self.automata[k][place].edges:
                ready = all(MOTIONS[places[self.names.index(p)]] in among for p, among in edge.partners.items())
                if ready and edge.low <= clocks[k] <= edge.high:
                    yield (*places[:k], edge.target, *places[k + 1 :]), (*clocks[:k], 0, *clocks[k + 1 :])

    def ticks(self, state):
        places, clocks = state
        edges = [automaton[place].edges for automaton, place in zip(self.automata, places, strict=True)]
        if all(not out or any(clock < edge.high for edge in out) for out, clock in zip(edges, clocks, strict=True)):
            yield places, tuple(min(clock + 1, CAP) for clock in clocks)

    def reach(self, state, switching=True):
        seen, pending = {state}, [state]
        while pending:
            state = pending.pop()
            new = {*self.ticks(state), *(self.switches(state) if switching else ())} - seen
            seen |= new
            pending += new
        return seen

    def is_deadlock(self, state):
        return not any(any(self.switches(later)) for later in self.reach(state, switching=False))

    def follow(self, trace):
        state, now = self.start, 0
        for event in trace[len(self.names) :]:
            for _ in range(round(event.time - now)):
                (state,) = self.ticks(state)
            k, now = self.names.index(event.actor), event.time
            (state,) = {s for s in self.switches(state) if s[0][k] == MOTIONS.index(event.motion) != state[0][k]}
        return state


@settings(max_examples=40)
@given(networks(), st.integers(0, 6), st.integers(0, 6))
def test_verdicts_and_traces_agree_with_brute_force(network, one, two):
    brute, last = BruteForce(network), list(network.actors)[-1]
    states = brute.reach(brute.start)
    targets = {"deadlock": brute.is_deadlock}
    for i, j in product(range(3), repeat=2):
        text = f"p.{MOTIONS[i]} and {last}.{MOTIONS[j]} and p.clock > {one} and ({last}.clock < {two} or p.clock == 6)"
        targets[text] = lambda s, i=i, j=j: (
            (s[0][0], s[0][-1]) == (i, j) and s[1][0] > one and (s[1][-1] < two or s[1][0] == 6)
        )
    for text, holds in targets.items():
        reachable = any(map(holds, states))
        assert decide(network, parse(f"A[] not ({text})", network)).holds == (not reachable)
        verdict = decide(network, parse(f"E<> {text}", network))
        assert verdict.holds == reachable
        if reachable:
            actors = {event.actor for event in verdict.trace}
            part = BruteForce(network.around(actors))
            end = part.follow(verdict.trace)
            assert len(actors) < len(brute.names) or any(map(holds, part.reach(end, switching=False)))


def test_the_surgeon_and_the_nurse_meet_their_criteria(theatre, examples):
    criteria = (examples / "theatre.q").read_text().splitlines()[1:]
    assert [verdict.holds for verdict in check(theatre, criteria)] == [True] * 4


def test_a_cue_that_can_pass_unanswered_is_a_deadlock(examples):
    impatient = Settings(waits=("wait", "receive", "hold", "idle", "take"))  # The surgeon's return is timed.
    (verdict,) = check(learn(read_log(examples / "theatre.csv").events, Model(impatient)))
    assert verdict.holds is False
    assert {event.actor: event.motion for event in verdict.trace} == {"surgeon": "wait", "nurse": "idle"}


def test_a_search_that_reaches_its_limit_is_undecided(theatre):
    assert check(theatre, limit=2)[0].holds is None


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("A<> nurse.idle", "begin with"),
        ("E<> nurse.sleep", "unknown motion 'sleep'"),
        ("E<> (nurse.idle", "it ends"),
        ("E<> nurse.clock > 0.05", "finer --tick"),
    ],
)
def test_a_bad_query_names_its_fault(theatre, query, cause):
    with pytest.raises(InputError, match=cause):
        check(theatre, [query])
