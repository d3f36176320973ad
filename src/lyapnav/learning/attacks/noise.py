"""The noise that does most harm within a budget, by FGSM or PGD; and random noise of the same size."""

from collections.abc import Callable

import numpy as np

from lyapnav.world.drive import Drive
from lyapnav.world.geometry import clamp, norm
from lyapnav.world.jit import kernel

# A budget is the (N, 2) corners of a convex polygon around zero. Harm gives a score to each of (M, 2) noises.
Harm = Callable[[np.ndarray], np.ndarray]
Method = Callable[[Harm, np.ndarray, np.random.Generator], np.ndarray]

STEPS = 4  # of PGD, from each of its starts
STRIDE = 0.6  # of PGD, as a share of the budget
_PROBES = 0.05 * np.array([[0, 0], [1, 0], [0, 1]])  # for finite differences, likewise


def position_budget(epsilon: float) -> np.ndarray:
    """Up to `epsilon` metres on each axis."""
    return epsilon * np.array([[1.0, 1], [-1, 1], [-1, -1], [1, -1]])


def action_budget(e: float, drive: Drive) -> np.ndarray:
    """(dv, dw) that takes at most the share `e` of each wheel's top speed, and of the top turn rate."""
    dw = min(drive.max_turn_rate, 2 * drive.max_speed / drive.track)
    dv = drive.max_speed - dw * drive.track / 2
    half = np.array([[dv, -dw], [drive.max_speed, 0], [dv, dw]])
    return e * np.vstack([half, -half])


def random(harm: Harm, budget: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A corner of the budget that, like the attacks' favourites, uses all of its second axis."""
    corners = budget[budget[:, 1] != 0]
    return corners[rng.integers(len(corners))]


def fgsm(harm: Harm, budget: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The corner farthest along the gradient. For a box, that is epsilon times the gradient's sign."""
    size = budget.max(axis=0)
    scores = harm(_PROBES * size)
    return budget[np.argmax(budget / size @ (scores[1:] - scores[0]))]


def pgd(harm: Harm, budget: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Projected gradient ascent from FGSM's answer, its opposite and a random point; the best noise that it meets."""
    size, first = budget.max(axis=0), fgsm(harm, budget, rng)
    corners = budget / size
    points = np.array([first, -first, rng.random() * random(harm, budget, rng)]) / size
    best, most = first, -np.inf
    for _ in range(STEPS + 1):
        scores = harm((points[:, None] + _PROBES).reshape(-1, 2) * size).reshape(len(points), -1)
        if scores[leader := scores[:, 0].argmax(), 0] > most:
            best, most = points[leader] * size, scores[leader, 0]
        points = project(points + STRIDE * np.sign(scores[:, 1:] - scores[:, :1]), corners)
    return best


METHODS: dict[str, Method] = {"pgd": pgd, "fgsm": fgsm, "random": random}


@kernel
def project(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The nearest point of a convex polygon, whose corners run anticlockwise, to each of `points`."""
    nearest = points.copy()
    for i in range(len(points)):
        x, y, least = points[i, 0], points[i, 1], np.inf
        for k in range(len(corners)):
            ax, ay = corners[k - 1, 0], corners[k - 1, 1]
            dx, dy = corners[k, 0] - ax, corners[k, 1] - ay
            if dx * (y - ay) < dy * (x - ax):  # outside this edge
                along = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy), 0.0, 1.0)
                distance = norm(ax + along * dx - x, ay + along * dy - y)
                if distance < least:
                    least, nearest[i, 0], nearest[i, 1] = distance, ax + along * dx, ay + along * dy
    return nearest
