"""Finding a pose that may be too far from its guess for the matcher: try every pose of a window, coarsely."""

import math

import numpy as np

from lyapnav.mapping.outline import X, Y
from lyapnav.mapping.surface import Match, Spread, Surface, placed
from lyapnav.world.geometry import Pose, norm
from lyapnav.world.jit import kernel, vector_kernel

STEP, TURN = 0.1, 0.025  # m and rad between the poses tried
RANGE = 10.0  # m; one TURN moves hits farther than this by too much
PEAKS = 4
APART = 3  # steps or turns between peaks


def search(surface: Surface, hits: np.ndarray, guess: Pose, window: Spread) -> list[Match]:
    """The best few poses within `window` of `guess`, each refined, the best first."""
    steps, turns = math.ceil(window.position / STEP), math.ceil(window.yaw / TURN)
    points = _spread_out(placed(hits, Pose(yaw=guess.yaw)))
    closeness = _closeness(surface.surfels, float(guess.x), float(guess.y), round(RANGE / STEP) + steps + 1)
    scores = _scores(closeness, points, steps, turns)
    matches = []
    for _ in range(PEAKS):
        peak = [int(index) for index in np.unravel_index(scores.argmax(), scores.shape)]
        scores[tuple(slice(max(index - APART, 0), index + APART + 1) for index in peak)] = -1
        turn, row, column = peak[0] - turns, peak[1] - steps, peak[2] - steps
        pose = Pose(guess.x + column * STEP, guess.y + row * STEP, guess.yaw + turn * TURN)
        matches.append(surface.refine(hits, pose, window))
    return sorted(matches, key=lambda match: -match.fit)


@kernel
def _spread_out(hits: np.ndarray) -> np.ndarray:
    """The positions of hits in range, a step or more apart, so that near walls do not outvote far ones."""
    points, count = np.empty((len(hits), 2)), 0
    for i in range(len(hits)):
        x, y = hits[i, X], hits[i, Y]
        if norm(x, y) < RANGE and (count == 0 or norm(x - points[count - 1, 0], y - points[count - 1, 1]) >= STEP):
            points[count, 0], points[count, 1], count = x, y, count + 1
    return points[:count]


@kernel
def _closeness(surfels: np.ndarray, x: float, y: float, half: int) -> np.ndarray:
    """A table around (x, y) that is 1 on a surfel and falls to 0 two steps away."""
    table = np.zeros((2 * half + 1, 2 * half + 1), np.float32)
    for k in range(len(surfels)):
        u, v = (surfels[k, X] - x) / STEP + half, (surfels[k, Y] - y) / STEP + half
        if 1 <= u < 2 * half - 1 and 1 <= v < 2 * half - 1:
            for row in range(int(v) - 1, int(v) + 3):
                for column in range(int(u) - 1, int(u) + 3):
                    table[row, column] = max(table[row, column], 1 - ((column - u) ** 2 + (row - v) ** 2) / 4)
    return table


@vector_kernel
def _scores(closeness: np.ndarray, points: np.ndarray, steps: int, turns: int) -> np.ndarray:
    """Scores by [turn, row, column]. Among equals, the pose nearest to the guess wins."""
    side, corner = 2 * steps + 1, len(closeness) // 2 - steps + 0.5
    scores = np.zeros((2 * turns + 1, side, side), np.float32)
    for turn in range(len(scores)):
        cos, sin = math.cos((turn - turns) * TURN) / STEP, math.sin((turn - turns) * TURN) / STEP
        for i in range(len(points)):
            left = np.uint64(corner + cos * points[i, 0] - sin * points[i, 1])
            bottom = np.uint64(corner + sin * points[i, 0] + cos * points[i, 1])
            for row in range(np.uint64(side)):
                for column in range(np.uint64(side)):
                    scores[turn, row, column] += closeness[bottom + row, left + column]
        for j in range(side):
            for k in range(side):
                away = norm(j - steps, k - steps) / steps + abs(turn - turns) / turns
                scores[turn, j, k] = (scores[turn, j, k] + 1) * (1 - 0.03 * away)
    return scores
