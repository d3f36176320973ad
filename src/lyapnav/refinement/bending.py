"""The kinds of refinement: what, if anything, bends the band."""

import numpy as np

from lyapnav.refinement.band import relax, repulsion
from lyapnav.refinement.history import History, Moment, encode
from lyapnav.refinement.learned import load_model
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose
from lyapnav.world.scan import View
from lyapnav.world.settings import REFINEMENTS

ITERATIONS = 3  # of the band, for each scan


class Bender:
    def __init__(self, kind: str, half_width: float, comfort: float) -> None:
        if kind not in REFINEMENTS:
            raise InputError(f"unknown refinement {kind!r}; choose from {', '.join(REFINEMENTS)}")
        self.is_elastic = kind != "none"
        self._model = load_model() if kind == "learned" else None
        self._sizes = half_width, comfort
        self._history = History()

    def observe(self, view: View, correction: Pose, stamp: float) -> None:
        if self._model:
            self._history.add(view, correction, stamp)

    def bend(self, band: np.ndarray, points: np.ndarray, movers: np.ndarray) -> None:
        """Move the subgoals, in place. The networks run once; the formula follows k_re from there as the band moves."""
        learned = np.zeros((len(band), 2))
        if self._model:
            inputs, points = encode(Moment(band, points, movers, self._history.scans()), *self._sizes)
            learned[:, 0] = self._model.predict(inputs) - inputs.guesses[:, -1]
        for _ in range(ITERATIONS if self.is_elastic else 0):
            relax(band, repulsion(band, points, *self._sizes) + learned)
