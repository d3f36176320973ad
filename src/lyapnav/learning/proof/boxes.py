"""Boxes that tile the domain exactly. A side's cell number n is halved into 2n and 2n + 1; 1 is the whole side."""

import numpy as np

from lyapnav.learning.proof.affine import SIDES

FINEST = 2**15  # cells from this number on are not halved


class Tiling:
    """Cells are (SIDES, N) uint16."""

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        self._low, self._width = low[:, None], (high - low)[:, None]

    @staticmethod
    def grid(halvings: tuple[int, ...]) -> np.ndarray:
        sides = [np.arange(2**count, 2 ** (count + 1), dtype=np.uint16) for count in halvings]
        return np.array(np.meshgrid(*sides)).reshape(SIDES, -1)

    def boxes(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Centres and radii."""
        fraction, exponent = np.frexp(cells.astype(float))
        radii = np.ldexp(self._width, -exponent)
        return self._low + self._width * (2 * fraction - 1) + radii, radii

    def volumes(self, cells: np.ndarray) -> np.ndarray:
        """In x, y, yaw, v and w: the first two sides are polar."""
        centres, radii = self.boxes(cells)
        return centres[0] * (2 * radii).prod(axis=0)


def halve(cells: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The two halves of each box, next to one another."""
    halves, columns = np.repeat(cells, 2, axis=1), np.arange(2 * cells.shape[1])
    rows = np.repeat(sides, 2)
    halves[rows, columns] = 2 * halves[rows, columns] + columns % 2
    return halves
