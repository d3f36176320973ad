"""The learning loop: monitor, learn from violations on a copy, check the copy, and only then adopt it."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

from lyapnav.routines import learner
from lyapnav.routines.checker import MOST_STATES, Verdict, check
from lyapnav.routines.compose import TICK
from lyapnav.routines.model import Event, Model
from lyapnav.routines.monitor import Monitor, Violation
from lyapnav.routines.queries import NO_DEADLOCK
from lyapnav.routines.summary import dead_ends
from lyapnav.world.errors import InputError


@dataclass(frozen=True)
class Review:
    adopted: bool
    reason: str
    verdicts: tuple[Verdict, ...] = ()


def review(extended: Model, criteria: Sequence[str], tick: float = TICK, limit: int = MOST_STATES) -> Review:
    """Whether a model may be used: it has no deadlock and meets every criterion. Undecided counts as no."""
    verdicts = tuple(check(extended, list(dict.fromkeys([NO_DEADLOCK, *criteria])), tick, limit))
    failed = [f"{verdict.query} ({verdict.reason})" for verdict in verdicts if not verdict.holds]
    if failed:
        return Review(
            False, f"the extended model fails {' and '.join(failed)}; revise the criteria or watch on", verdicts
        )
    return Review(True, "the extended model meets every criterion", verdicts)


class Supervisor:
    """Holds the adopted `model`, which is replaced whole and never changed, so that a planner can share it."""

    def __init__(self, model: Model, criteria: Sequence[str] = ()) -> None:
        self.model, self.criteria = model, tuple(criteria)
        self.violated = False  # Whether anything since the last review did not conform.
        self._monitor, self._draft = Monitor(model), deepcopy(model)
        for run in model.runs:  # Nobody watched between the model's last event and now.
            learner.end_run(self._draft, run)

    def observe(self, event: Event) -> Violation | None:
        violation = self._monitor.observe(event)
        learner.observe(self._draft, event)
        self.violated |= violation is not None
        return violation

    def tick(self, now: float, run: str = "") -> list[Violation]:
        return self._monitor.tick(now, run)

    def end_run(self, run: str = "") -> None:
        self._monitor.end_run(run)
        learner.end_run(self._draft, run)

    def review(self) -> Review | None:
        """Check what has been learned, then adopt or discard it. None if it is too soon to say."""
        if not self.violated or self._awaits_an_exit():
            return None
        try:
            result = review(self._draft, self.criteria)
        except InputError as error:  # A criterion may name a motion that is yet to be seen: keep the draft.
            return Review(False, str(error))
        if result.adopted:
            self.model = deepcopy(self._draft)
            self._monitor.use(self.model)
        else:
            self._discard_draft()
        self.violated = False
        return result

    def _awaits_an_exit(self) -> bool:
        """A motion seen for the first time is a deadlock until it ends."""
        current = {(actor, stay.motion) for run in self._draft.runs.values() for actor, stay in run.items()}
        return bool(current & set(dead_ends(self._draft)) - set(dead_ends(self.model)))

    def _discard_draft(self) -> None:
        """Start again from the adopted model, so that one bad extension does not block all later ones."""
        runs, self._draft = self._draft.runs, deepcopy(self.model)
        self._draft.runs = {}
        for run, stays in runs.items():
            for actor, stay in stays.items():
                if actor in self._draft.actors and stay.motion in self._draft.actors[actor].edges:
                    self._draft.runs.setdefault(run, {})[actor] = stay
