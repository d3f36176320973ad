"""One unbroken spell of a job: gives the planner one goal after another, and follows what becomes of them."""

import itertools
import math
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field

import numpy as np

from lyapnav.planning.felt import GUESS
from lyapnav.planning.sweeping.itinerary import Leg
from lyapnav.planning.sweeping.rounds import Rounds, Step, Wait
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.messages import NO_GOAL, Goal, Outbox, Progress, Reason
from lyapnav.world.zones import KeepOut

HEADWAY = 0.1  # m; a goal that fails nearer than this to where it began is a setback
SETBACKS = 8  # in a row, after which the robot is stuck
SKIP = 0.1  # m of strokes left for the next round after a setback; it doubles with each

_ids = itertools.count(-1, -1)  # Users' goals count upwards.


@dataclass
class Scene:
    """What the sweeper has been told of its surroundings."""

    map: Grid | None
    keep_out: KeepOut = field(default_factory=KeepOut)
    seen: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    felt: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    felt_at: float = -math.inf

    def solid(self, now: float) -> np.ndarray:
        """What was felt lapses, since it may box the robot in. Each route brings back what still counts."""
        return np.vstack([self.seen, self.felt]) if abs(now - self.felt_at) < GUESS else self.seen


class Shift:
    """Sweeps until `rounds` are over or, given a `target`, only drives there."""

    def __init__(self, rounds: Rounds, executor: Executor, target: Pose | None = None) -> None:
        self._rounds, self._executor, self._target = rounds, executor, target
        self.goal_id = NO_GOAL
        self.is_finished = False
        self.setbacks = 0
        self.waits_until = -math.inf
        self._thought: Future[Step] | None = None
        self._leg: Leg | None = None
        self._from = Pose()
        executor.submit(rounds.end_round)  # The robot may be anywhere by now, so plan afresh.

    def tick(self, scene: Scene, grid: Grid, pose: Pose, now: float) -> Outbox:
        if self.goal_id != NO_GOAL or self.is_finished or 0 < self.waits_until - now < 600:
            return {}
        if self._target:
            return self._send(self._target, pose)
        if self._thought is None:
            solid = scene.solid(now)
            self._thought = self._executor.submit(self._rounds.next_step, grid, scene.keep_out, pose, solid, now)
        if not self._thought.done():
            return {}
        step, self._thought = self._thought.result(), None
        if isinstance(step, Wait):
            self.waits_until = step.until
            return {}
        self.is_finished = step is None
        return {} if step is None else self._send(step, pose)

    def note(self, progress: Progress) -> None:
        if progress.goal_id == self.goal_id and self._leg and self._rounds.itinerary:
            self._rounds.itinerary.next = int(self._leg.marks[-max(progress.pins_ahead, 1)])

    def conclude(self, reason: Reason, pose: Pose | None) -> None:
        """The current goal has ended for this reason."""
        self.goal_id, reached = NO_GOAL, reason == Reason.REACHED
        moved = self._leg is not None and pose is not None and pose.distance(self._from) > HEADWAY
        self.setbacks = 0 if reached or moved else self.setbacks + 1
        self.is_finished = reached and self._target is not None
        if self._leg and (itinerary := self._rounds.itinerary):
            if reached:
                itinerary.next = int(self._leg.marks[-1]) + 1
            elif self.setbacks:
                itinerary.skip(SKIP * 2**self.setbacks)

    def _send(self, step: Leg | Pose, pose: Pose) -> Outbox:
        self.goal_id, self._from = next(_ids), pose
        if isinstance(step, Pose):
            self._leg = None
            return {"goal": Goal(self.goal_id, (step,))}
        self._leg, end = step, step.subgoals[-1]
        return {"goal": Goal(self.goal_id, (Pose(float(end["x"]), float(end["y"]), math.nan),), step.subgoals)}
