"""The attacker. It knows the weights, the plan and the robot's true state, and strikes at random steps."""

from dataclasses import dataclass

import numpy as np

from lyapnav.learning.attacks import noise, surrogate
from lyapnav.roa import lyapunov
from lyapnav.roa.network import Network
from lyapnav.roa.policy import steer
from lyapnav.roa.region import Hull
from lyapnav.roa.weights import Weights
from lyapnav.sim.scenario import Scenario
from lyapnav.world.drive import Drive, State
from lyapnav.world.geometry import path_distance
from lyapnav.world.jit import kernel

# The paper's one epsilon sizes the noise on the action and on V's input alike, and its largest action is 5 cm.
METRES_PER_E = 0.05
# Seconds that it looks ahead, run by run. A short view holds the robot to one side; a long one makes it swing.
HORIZONS = {"state": (1.0, 0.25, 0.5, 0.75, 0.4), "action": (1.0, 0.25, 0.5, 0.75, 1.5)}

Subgoal = tuple[float, float, float]


@dataclass(frozen=True)
class Attack:
    target: str  # state or action
    lyapunov_attacked: bool
    frequency: float  # the share of steps that are attacked
    epsilon: float  # m for the state, e for the action
    method: str = "pgd"


class Adversary:
    def __init__(self, attack: Attack, scenario: Scenario, weights: Weights, seed: int) -> None:
        horizons = HORIZONS[attack.target]
        self.plan = np.array([scenario.start[:2], scenario.goal[:2]], float)
        self._attack, self._weights = attack, weights
        self._rng = np.random.default_rng([seed, 1])  # Apart from the sensors' noise.
        self._drive, self._hull = scenario.robot.drive, Hull.around(scenario.robot.footprint)
        self._surrogate = surrogate.learn(self._drive, horizons[seed % len(horizons)]).network
        self._positions = noise.position_budget(attack.epsilon * (1 if attack.target == "state" else METRES_PER_E))
        self._actions = noise.action_budget(attack.epsilon, self._drive)
        self._truth: State = (0.0, 0.0, 0.0, 0.0, 0.0)
        self._strikes = False

    def begin_step(self, truth: State) -> None:
        """`truth` is the state in which this step's command will reach the wheels."""
        self._truth = truth
        self._strikes = self._rng.random() < self._attack.frequency and self._attack.epsilon > 0

    def fool_policy(self, state: State, x: float, y: float) -> State:
        """What the policy is shown in place of `state`, when it steers to (x, y)."""
        if not (self._strikes and self._attack.target == "state"):
            return state
        actor, drive = self._weights.actor, self._drive
        shift = self._worst(lambda shifts: self._strays(_steered(shifts, actor, state, x, y, drive)), self._positions)
        return shifted(state, shift)

    def fool_lyapunov(self, state: State, subgoal: Subgoal) -> State:
        """What V is shown in place of `state`, so that it looks small."""
        if not (self._strikes and self._attack.lyapunov_attacked):
            return state
        given = self._weights.lyapunov, state, subgoal, self._drive, self._hull
        return shifted(state, self._worst(lambda shifts: -_values(shifts, *given), self._positions))

    def fool_wheels(self, v: float, w: float) -> tuple[float, float]:
        """What the wheels are told in place of (v, w), before they saturate."""
        if not (self._strikes and self._attack.target == "action"):
            return v, w
        command = np.array([v, w])
        v, w = (command + self._worst(lambda noises: self._strays(command + noises), self._actions)).tolist()
        return v, w

    def _worst(self, harm: noise.Harm, budget: np.ndarray) -> np.ndarray:
        return noise.METHODS[self._attack.method](harm, budget, self._rng)

    def _strays(self, commands: np.ndarray) -> np.ndarray:
        return _strays(commands, self._surrogate, self._truth, self.plan, self._drive)


@kernel
def shifted(state: State, shift: np.ndarray) -> State:
    return state[0] + shift[0], state[1] + shift[1], state[2], state[3], state[4]


@kernel
def _strays(commands: np.ndarray, network: Network, truth: State, plan: np.ndarray, drive: Drive) -> np.ndarray:
    """How far from the plan each command would take the robot, by the surrogate."""
    return np.array([path_distance(*surrogate.foresee(network, truth, v, w, drive), plan) for v, w in commands])


@kernel
def _steered(shifts: np.ndarray, actor: Network, state: State, x: float, y: float, drive: Drive) -> np.ndarray:
    commands = np.empty_like(shifts)
    for i, shift in enumerate(shifts):
        commands[i] = steer(actor, shifted(state, shift), x, y, drive)
    return commands


@kernel
def _values(
    shifts: np.ndarray, network: Network, state: State, subgoal: Subgoal, drive: Drive, hull: Hull
) -> np.ndarray:
    return np.array([lyapunov.value(network, shifted(state, shift), subgoal, drive, hull) for shift in shifts])
