"""Turning a choice of how to give way into the chain that the shield is handed."""

import numpy as np

from lyapnav.refinement import yielding
from lyapnav.refinement.band import respace
from lyapnav.refinement.tracking import apart_from
from lyapnav.roa.weights import load_weights
from lyapnav.world.drive import State
from lyapnav.world.messages import SUBGOAL
from lyapnav.world.settings import Settings


class Courtesy:
    def __init__(self, settings: Settings) -> None:
        robot = settings.robot
        self._body = yielding.Body(load_weights(robot, settings.weights).actor, robot.drive, *robot.footprint)
        self._choice, movers = yielding.DRIVE_ON, np.ones((1, 5))
        self.give_way(np.zeros(1, SUBGOAL), (0.0, 0.0, 0.0, 0.0, 0.0), movers, apart_from(np.ones((1, 2)), movers))
        self._choice = yielding.DRIVE_ON  # That was a rehearsal, which compiled the kernels.

    def give_way(self, chain: np.ndarray, state: State, movers: np.ndarray, points: np.ndarray) -> np.ndarray | None:
        """A shorter chain, or one that steps aside; None to drive on."""
        last = self._choice
        self._choice = (
            yielding.choose(self._body, state, chain, movers, points, last) if len(movers) else yielding.DRIVE_ON
        )
        if self._choice.until == 0:
            return None
        if self._choice.subgoal >= 0:
            return chain[: self._choice.subgoal + 1]
        aside = chain[[0, 0]]
        aside["x"][1], aside["y"][1] = self._choice.x, self._choice.y
        return respace(aside)
