"""Branch and bound: halve every undecided box, coarsest first, until none is left or the time is up."""

import time
from collections import deque
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from lyapnav.learning.proof.affine import SIDES
from lyapnav.learning.proof.boxes import FINEST, Tiling, halve
from lyapnav.learning.proof.enclosure import Enclosure
from lyapnav.learning.proof.loop import Loop
from lyapnav.learning.proof.symmetry import is_symmetric
from lyapnav.learning.proof.verdicts import judge

BATCH = 2048
START = (2, 4, 3, 1, 1)  # halvings of each side; nothing can be said about coarser boxes
MOST_BATCHES = 100_000_000 / (2 * BATCH)  # waiting at one time: 100 million boxes, or 1.2 GB


@dataclass(frozen=True)
class Proof:
    """Volumes are cumulative: entry k is about the ROA of rung k, and the last about the operating region."""

    proved: np.ndarray  # of the proved boxes that lie wholly inside
    undecided: np.ndarray  # of the other boxes that may reach inside, whole
    left: np.ndarray  # (N, 5) points, drawn evenly from the undecided volume
    boxes: int  # that were bounded
    seconds: float  # of CPU time

    @property
    def shares(self) -> np.ndarray:
        """Lower bounds on the proved share of each ROA; NaN for one that is empty outside the goal ball."""
        total = self.proved + self.undecided
        return self.proved / np.where(total > 0, total, np.nan)


class Prover:
    """Boxes wait as columns of cell numbers, with one more row: the lowest rung that they may reach."""

    def __init__(self, loop: Loop) -> None:
        self._enclosure, self._ladder, self._tiling = Enclosure(loop), loop.ladder(), Tiling(*loop.domain())
        cells = Tiling.grid(START)
        if is_symmetric(loop.lyapunov):
            cells = cells[:, self._tiling.boxes(cells)[0][1] > 0]  # The other side of the plan is their mirror image.
        self._copies = 2 ** sum(START) // cells.shape[1]
        self._waiting = deque([np.pad(cells, ((0, 1), (0, 0)))])
        self._too_fine: list[np.ndarray] = []
        self._proved = np.zeros(len(self._ladder))
        self._boxes, self._seconds = 0, 0.0

    def run(self, seconds: float) -> None:
        """Carry on for this much CPU time, which leaves out the first batch and its compilation."""
        self._refine()
        began = time.process_time()
        with tqdm(total=round(seconds), desc="proof", unit="s", disable=None) as bar:
            while (spent := time.process_time() - began) < seconds and 0 < len(self._waiting) < MOST_BATCHES:
                self._refine()
                bar.update(int(spent) - bar.n)
        self._seconds += spent

    def result(self, rng: np.random.Generator, points: int = 20_000) -> Proof:
        batches = [*self._waiting, *self._too_fine]
        volumes = np.array([self._by_rung(batch, batch[SIDES]) for batch in batches]).reshape(-1, len(self._ladder))
        left = [np.empty((0, SIDES))]
        if batches:
            counts = rng.multinomial(points, volumes.sum(axis=1) / volumes.sum())
            left += [self._draw(batch, count, rng) for batch, count in zip(batches, counts, strict=True) if count]
        return Proof(self._proved.cumsum(), volumes.sum(axis=0).cumsum(), np.vstack(left), self._boxes, self._seconds)

    def _refine(self) -> None:
        if not self._waiting:
            return
        batch = self._next_batch()
        centres, radii = self._tiling.boxes(batch[:SIDES])
        with np.errstate(all="ignore"):
            proved, batch[SIDES], whole, blame = judge(self._enclosure, self._ladder, centres, radii)
        self._boxes += len(proved)
        self._proved += self._by_rung(batch[:, proved], whole[proved])
        batch, blame = batch[:, ~proved], blame[:, ~proved]
        sides = np.where(np.isfinite(blame).all(axis=0), blame.argmax(axis=0), batch[:SIDES].argmin(axis=0))
        too_fine = batch[sides, np.arange(len(sides))] >= FINEST
        if too_fine.any():
            self._too_fine.append(batch[:, too_fine])
        if not too_fine.all():
            self._waiting.append(halve(batch[:, ~too_fine], sides[~too_fine]))

    def _next_batch(self) -> np.ndarray:
        batch = self._waiting.popleft()
        while batch.shape[1] < BATCH and self._waiting:
            batch = np.hstack([batch, self._waiting.popleft()])
        if batch.shape[1] > BATCH:
            self._waiting.appendleft(batch[:, BATCH:])
        return batch[:, :BATCH]

    def _by_rung(self, batch: np.ndarray, rungs: np.ndarray) -> np.ndarray:
        return self._copies * np.bincount(rungs, self._tiling.volumes(batch[:SIDES]), len(self._ladder) + 1)[:-1]

    def _draw(self, batch: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        volumes = self._tiling.volumes(batch[:SIDES])
        centres, radii = self._tiling.boxes(batch[:SIDES, rng.choice(len(volumes), count, p=volumes / volumes.sum())])
        return (centres + radii * rng.uniform(-1, 1, radii.shape)).T
