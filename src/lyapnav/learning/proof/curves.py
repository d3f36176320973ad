"""Functions of one affine form. Each is enclosed by its chord, and by how far it can stray from that."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from lyapnav.learning.proof.affine import Form
from lyapnav.roa.region import ELONGATION, gauge
from lyapnav.world.jit import kernel

Function = Callable[[np.ndarray], np.ndarray]
Span = tuple[np.ndarray, np.ndarray]


def clamp(x: Form, low: float, high: float) -> Form:
    return _polyline(x, x.range(), lambda t: np.clip(t, low, high), filter(math.isfinite, (low, high)))


def absolute(x: Form) -> Form:
    return _polyline(x, x.range(), np.abs, [0.0])


def folded(angle: Form, limit: float) -> Form:
    """min(|wrap(angle)|, limit), where the angle stays within one and a half turns of zero."""
    low, high = angle.range()
    span = np.where((low > -3 * math.pi) & (high < 3 * math.pi), low, np.nan), high
    corner = min(limit, math.pi)
    kinks = [turn * math.tau + side * corner for turn in (-1, 0, 1) for side in (-1, 0, 1)]
    return _polyline(angle, span, lambda t: np.minimum(_off_axis(t), limit), kinks)


def sin(x: Form) -> Form:
    low, high = span = x.range()
    ends, sag = (np.sin(low), np.sin(high)), (high - low) ** 2 / 8
    return _smooth(x, span, ends, -np.minimum(np.maximum(*ends) + sag, 1), -np.maximum(np.minimum(*ends) - sag, -1))


def cos(x: Form) -> Form:
    return sin(x + math.pi / 2)


def reciprocal(x: Form, least: float = 0.0) -> Form:
    """1 / x, for an x that is known to be at least `least`. It has no bound where x may reach zero."""
    low, high = x.range()
    low = np.maximum(low, least)
    low = np.where(low > 0, low, np.nan)
    slope = -1 / (low * high)
    return x.along(slope, 2 * np.sqrt(-slope), 1 / low + 1 / high)


def softsign(x: Form, knee: float) -> Form:
    """x / (|x| + knee)."""
    low, high = span = x.range()
    least = np.where(high > 0, -2 * knee / _cube(np.maximum(low, 0) + knee), 0.0)
    most = np.where(low < 0, 2 * knee / _cube(np.maximum(-high, 0) + knee), 0.0)
    return _rising(x, span, lambda t: t / (np.abs(t) + knee), least, most)


def tanh(x: Form) -> Form:
    low, high = span = x.range()
    bend = -2 / np.cosh(_nearest_zero(span)) ** 2  # The second derivative is -2 tanh / cosh^2, and within 0.77 of zero.
    return _rising(x, span, np.tanh, (bend * np.tanh(high)).clip(-0.77, 0), (bend * np.tanh(low)).clip(0, 0.77))


def arctan(x: Form) -> Form:
    low, high = span = x.range()
    return _rising(x, span, np.arctan, np.maximum(-2 * high, -0.65).clip(max=0), np.minimum(-2 * low, 0.65).clip(min=0))


def secant(tangent: Form) -> Form:
    """sqrt(1 + tangent^2)."""
    low, high = span = tangent.range()
    ends = np.sqrt(1 + low**2), np.sqrt(1 + high**2)
    return _smooth(tangent, span, ends, np.zeros_like(low), 1 / (1 + _nearest_zero(span) ** 2))


def softplus(x: Form) -> Form:
    span = x.range()
    bend = 0.25 / np.cosh(_nearest_zero(span) / 2) ** 2
    return _rising(x, span, lambda t: np.maximum(t, 0) + np.log1p(np.exp(-np.abs(t))), np.zeros_like(bend), bend)


def unit_gauge(sight: Form) -> Form:
    """region.gauge at one metre from the subgoal, where the line of sight is at this angle to the plan.

    It is (t cos - q) / (t^2 - 1) with q = sqrt(1 - t^2 sin^2) on the tail's round end, then |sin|, then 1. Its slope is
    continuous. Only on the round end does it bend upwards, and more so the farther from the axis.
    """
    low, high = span = sight.range()
    off, radius = _off_axis((low + high) / 2), (high - low) / 2
    t = ELONGATION - 1
    joint = math.atan(1 / t)
    angle = np.minimum(off + radius, joint)
    square = (t * np.sin(angle)) ** 2
    q = np.sqrt(1 - square)
    bend = (t**2 / q * (1 + square / q**2) - t * math.cos(joint)) / (t**2 - 1)
    least = np.where((off + radius >= joint) & (off - radius <= math.pi / 2), -np.minimum(off + radius, 1), 0.0)
    return _smooth(sight, span, (_gauge(low), _gauge(high)), least, np.where(off - radius <= joint, bend, 0.0))


@kernel
def _gauge(sights: np.ndarray) -> np.ndarray:
    levels = np.empty_like(sights)
    for n, sight in enumerate(sights):
        levels[n] = gauge(-math.cos(sight), math.sin(sight), 0.0)
    return levels


def _polyline(x: Form, span: Span, function: Function, kinks: Iterable[float]) -> Form:
    """A function that is straight between its kinks strays most at one of them."""
    low, high = span
    start = function(low)
    slope = (function(high) - start) / (high - low)
    below = above = start - slope * low
    for kink in kinks:
        place = np.minimum(np.maximum(low, kink), high)
        offset = function(place) - slope * place
        below, above = np.minimum(below, offset), np.maximum(above, offset)
    return x.along(slope, below, above)


def _smooth(x: Form, span: Span, ends: Span, least: np.ndarray, most: np.ndarray) -> Form:
    """A function with these values at the ends of `span`, whose second derivative lies between `least` and `most`."""
    low, high = span
    slope, sag = (ends[1] - ends[0]) / (high - low), (high - low) ** 2 / 8
    offset = ends[0] - slope * low
    return x.along(slope, offset - sag * np.maximum(most, 0), offset - sag * np.minimum(least, 0))


def _rising(x: Form, span: Span, function: Function, least: np.ndarray, most: np.ndarray) -> Form:
    """A monotonic function also strays from its chord by no more than it rises."""
    ends = function(span[0]), function(span[1])
    cap = np.abs(ends[1] - ends[0]) * 8 / (span[1] - span[0]) ** 2
    return _smooth(x, span, ends, np.maximum(least, -cap), np.minimum(most, cap))


def _nearest_zero(span: Span) -> np.ndarray:
    return np.maximum(np.maximum(span[0], -span[1]), 0)


def _off_axis(angle: np.ndarray) -> np.ndarray:
    return np.abs(angle - math.tau * np.rint(angle / math.tau))


def _cube(x: np.ndarray) -> np.ndarray:
    return x * x * x
