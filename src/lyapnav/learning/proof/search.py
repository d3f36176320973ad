"""The search for counterexamples, by gradient. It differentiates the code that drives, so whatever it finds replays."""

from typing import Any

import numpy as np

from lyapnav.learning.proof.loop import Loop, to_states

NUDGE = 1e-4  # for finite differences; this and all steps are shares of the domain's sides
STRIDES = np.geomspace(0.03, 0.001, 10)


def climb(loop: Loop, points: np.ndarray) -> np.ndarray:
    """Move (N, 5) points to where V rises most in one step, without taking them out of the operating region."""
    top, best = loop.ladder()[-1], loop.values(points)
    for stride in STRIDES:
        slope, next_slope = _gradients(loop, points, best)
        uphill = _free(loop, points, next_slope - slope)
        moved = _move(loop, points, stride * uphill / (np.linalg.norm(uphill, axis=1, keepdims=True) + 1e-12))
        values = loop.values(moved)
        better = (values[1] - values[0] > best[1] - best[0]) & (values[0] < np.maximum(top, best[0]))
        points, best = np.where(better[:, None], moved, points), np.where(better, values, best)
    return points


def steepest(loop: Loop, points: np.ndarray, count: int) -> np.ndarray:
    """The `count` points, of those in the operating region, on which V falls least for its size."""
    value, next_value = loop.values(points)
    inside = value < loop.ladder()[-1]
    return points[inside][np.argsort(-next_value[inside] / value[inside], kind="stable")[:count]]


def counterexamples(loop: Loop, points: np.ndarray, most: int = 10) -> list[dict[str, Any]]:
    """States that leave an ROA in one step, found by starting from `points`; the farthest exits first."""
    points = climb(loop, points)
    points = np.vstack([points, _onto_rungs(loop, points)])
    (value, next_value), ladder = loop.values(points), loop.ladder()
    level = np.append(ladder, np.inf)[np.searchsorted(ladder, value, side="right")]
    depth = np.minimum(level - value, next_value - level)
    return [
        {"state": to_states(points[[n]])[0].tolist(), "level": level[n], "value": value[n], "next_value": next_value[n]}
        for n in np.argsort(-depth)[:most]
        if depth[n] > 0
    ]


def _onto_rungs(loop: Loop, points: np.ndarray) -> np.ndarray:
    """A rise of V is only an exit where it crosses a rung. Newton's method puts the nearest halfway up the rise."""
    ladder = loop.ladder()
    for _ in range(4):
        values = loop.values(points)
        middle, slope = values.mean(axis=0), _free(loop, points, _gradients(loop, points, values).mean(axis=0), True)
        miss = ladder[np.abs(ladder - middle[:, None]).argmin(axis=1)] - middle
        points = _move(loop, points, slope * (miss / ((slope**2).sum(axis=1) + 1e-12))[:, None])
    return points


def _gradients(loop: Loop, points: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of V before and after the step: (2, N, 5)."""
    low, high = loop.domain()
    return np.stack([loop.values(points + nudge) - values for nudge in np.diag(NUDGE * (high - low))], axis=2) / NUDGE


def _free(loop: Loop, points: np.ndarray, direction: np.ndarray, both_ways: bool = False) -> np.ndarray:
    """`direction` without the parts that the domain's edge blocks."""
    low, high = loop.domain()
    blocked = ((points <= low) & (both_ways | (direction < 0))) | ((points >= high) & (both_ways | (direction > 0)))
    return np.where(blocked, 0.0, direction)


def _move(loop: Loop, points: np.ndarray, step: np.ndarray) -> np.ndarray:
    low, high = loop.domain()
    return np.clip(points + step * (high - low), low, high)
