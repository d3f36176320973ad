"""The real components, with the adversary at their networks' inputs and at the wheels; and the rival shields."""

import math

import numpy as np

from lyapnav.control.controller import Controller
from lyapnav.control.monitor import Monitor
from lyapnav.learning.attacks.adversary import Adversary, Subgoal
from lyapnav.refinement.band import SPACING
from lyapnav.roa import lyapunov
from lyapnav.roa.region import span
from lyapnav.sim.scenario import Scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.drive import State, follow
from lyapnav.world.messages import ARRIVAL_RADIUS, Command, Velocity
from lyapnav.world.settings import Settings

STRIDE = 0.45  # of an ROA's length, between the rivals' subgoals: two strides are about as far as our shield looks


class AttackedBase(Simulator):
    """The noise joins each command after the guard, and nothing in the stack hears of it."""

    def __init__(self, scenario: Scenario, seed: int, adversary: Adversary) -> None:
        super().__init__(scenario, seed)
        self._adversary = adversary
        self._wanted = Velocity(0.0, 0.0)

    def command(self, velocity: Velocity) -> None:
        self._wanted = velocity

    def step(self) -> None:
        super().command(Velocity(*self._adversary.fool_wheels(self._wanted.v, self._wanted.w)))
        super().step()
        until = self.time + self._drive.delay
        self._adversary.begin_step(follow(self.state, self.time, until, self._commands.rows, self._drive))


class AttackedMonitor(Monitor):
    def __init__(self, settings: Settings, adversary: Adversary) -> None:
        self._adversary = adversary
        super().__init__(settings)

    def _v(self, state: State, command: Command) -> float:
        return super()._v(self._adversary.fool_lyapunov(state, (command.x, command.y, command.direction)), command)


class AttackedController(Controller):
    def __init__(self, settings: Settings, adversary: Adversary) -> None:
        self._adversary = adversary
        super().__init__(settings)

    def _steer(self, state: State, x: float, y: float) -> tuple[float, float]:
        return super()._steer(self._adversary.fool_policy(state, x, y), x, y)


class OurShield(AttackedController):
    def _choose(self, state: State, subgoals: np.ndarray) -> tuple[np.void, bool]:
        honest, _ = super()._choose(state, subgoals)
        return super()._choose(self._adversary.fool_lyapunov(state, _place(honest)), subgoals)


class NoShield(AttackedController):
    """As in the paper, the robot drives from subgoal g(t) to g(t+1), and each stays where it was laid."""

    def _reset(self) -> None:
        super()._reset()
        self._pair: list[np.void] = []

    def _choose(self, state: State, subgoals: np.ndarray) -> tuple[np.void, bool]:
        self._pair = self._pair or [subgoals[0], subgoals[0]]
        following = self._pair[1]
        stride = STRIDE * span(following["level"])
        if math.dist(state[:2], _place(following)[:2]) <= max(stride, ARRIVAL_RADIUS):
            nearest = int(np.hypot(subgoals["x"] - following["x"], subgoals["y"] - following["y"]).argmin())
            self._pair = [following, subgoals[min(nearest + max(round(stride / SPACING), 2), len(subgoals) - 1)]]
        return self._pair[1], True


class PaperShield(NoShield):
    """Algorithm 1 as printed: pull back to g(t) for the one step after leaving ROA(t) for outside ROA(t+1)."""

    def _reset(self) -> None:
        super()._reset()
        self._before: State | None = None

    def _choose(self, state: State, subgoals: np.ndarray) -> tuple[np.void, bool]:
        super()._choose(state, subgoals)
        (current, following), before, self._before = self._pair, self._before or state, state
        if self._holds(current, state) or self._holds(following, state):
            return following, True
        return (current if self._holds(current, before) else following), False

    def _holds(self, subgoal: np.void, state: State) -> bool:
        seen = self._adversary.fool_lyapunov(state, _place(subgoal))
        return lyapunov.value(self._weights.lyapunov, seen, _place(subgoal), self._drive, self._hull) < subgoal["level"]


SHIELDS = {"none": NoShield, "paper": PaperShield, "ours": OurShield}


def _place(subgoal: np.void) -> Subgoal:
    return float(subgoal["x"]), float(subgoal["y"]), float(subgoal["direction"])
