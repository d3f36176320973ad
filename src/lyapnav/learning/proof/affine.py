"""Affine arithmetic over a batch of boxes.

A form encloses a quantity q on a box: |q - centre - slopes . e| <= error, where e in [-1, 1]^5 is the place in the box.
The error is kept as five parts, each blamed on one side of the box, which tells the prover which side to halve.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lyapnav.world.jit import kernel

SIDES = 5
ROUNDING = 1e-13  # what each operation adds to the error, relative to its operands: 900 roundings in float64


@dataclass(frozen=True)
class Form:
    rows: np.ndarray  # (1 + 2 * SIDES, N): the centre, the slopes, the parts of the error. NaN bounds nothing.

    @classmethod
    def sides(cls, centres: np.ndarray, radii: np.ndarray) -> list[Form]:
        """The coordinates of boxes given as two (SIDES, N) arrays."""
        forms = np.zeros((SIDES, 1 + 2 * SIDES, centres.shape[1]))
        for side, rows in enumerate(forms):
            rows[0], rows[1 + side] = centres[side], radii[side]
        return [cls(rows).widen(1e-10) for rows in forms]  # for the rounding in the code that drives

    @property
    def centre(self) -> np.ndarray:
        return self.rows[0]

    @property
    def slopes(self) -> np.ndarray:
        return self.rows[1 : 1 + SIDES]

    @property
    def errors(self) -> np.ndarray:
        return self.rows[1 + SIDES :]

    def range(self) -> tuple[np.ndarray, np.ndarray]:
        return _range(self.rows)

    def take(self, boxes: np.ndarray) -> Form:
        return Form(self.rows.take(boxes, axis=1))

    def widen(self, error: float) -> Form:
        rows = self.rows.copy()
        rows[1 + SIDES :] += error / SIDES
        return Form(rows)

    def along(self, slope: np.ndarray, low: np.ndarray, high: np.ndarray) -> Form:
        """Any quantity that exceeds slope * self by between `low` and `high`."""
        return Form(_along(self.rows, slope, low, high))

    def __add__(self, other: Form | float) -> Form:
        if isinstance(other, Form):
            return Form(_combine(self.rows, 1.0, other.rows, 1.0, 0.0))
        return Form(_combine(self.rows, 1.0, self.rows, 0.0, float(other)))

    def __sub__(self, other: Form | float) -> Form:
        return Form(_combine(self.rows, 1.0, other.rows, -1.0, 0.0)) if isinstance(other, Form) else self + -other

    def __mul__(self, other: Form | float) -> Form:
        if isinstance(other, Form):
            return Form(_multiply(self.rows, other.rows))
        return Form(_combine(self.rows, float(other), self.rows, 0.0, 0.0))

    def __truediv__(self, divisor: float) -> Form:
        return self * (1 / divisor)


@kernel
def _radius(rows: np.ndarray) -> np.ndarray:
    radius = np.zeros(rows.shape[1])
    for row in range(1, len(rows)):
        for n in range(len(radius)):
            radius[n] += abs(rows[row, n])
    return radius


@kernel
def _range(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = _radius(rows), np.empty(rows.shape[1])
    for n in range(len(low)):
        radius = low[n] + ROUNDING * (low[n] + abs(rows[0, n]))
        low[n], high[n] = rows[0, n] - radius, rows[0, n] + radius
    return low, high


@kernel
def _combine(a: np.ndarray, p: float, b: np.ndarray, q: float, constant: float) -> np.ndarray:
    """p * a + q * b + constant."""
    out = np.empty_like(a)
    for n in range(a.shape[1]):
        out[0, n] = p * a[0, n] + q * b[0, n] + constant
    for i in range(1, 1 + SIDES):
        for n in range(a.shape[1]):
            out[i, n] = p * a[i, n] + q * b[i, n]
        for n in range(a.shape[1]):
            error = abs(p) * a[i + SIDES, n] + abs(q) * b[i + SIDES, n]
            size = abs(p) * (abs(a[0, n]) + abs(a[i, n])) + abs(q) * (abs(b[0, n]) + abs(b[i, n])) + abs(constant)
            out[i + SIDES, n] = error + ROUNDING * (error + size)
    return out


@kernel
def _multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    out, radius_a, radius_b = np.empty_like(a), _radius(a), _radius(b)
    for n in range(a.shape[1]):
        out[0, n] = a[0, n] * b[0, n]
    for i in range(1, 1 + SIDES):
        for n in range(a.shape[1]):
            out[i, n] = a[0, n] * b[i, n] + b[0, n] * a[i, n]
        for n in range(a.shape[1]):
            error_a, error_b = a[i + SIDES, n], b[i + SIDES, n]
            curved = ((abs(a[i, n]) + error_a) * radius_b[n] + (abs(b[i, n]) + error_b) * radius_a[n]) / 2
            size = (abs(a[0, n]) + radius_a[n]) * (abs(b[0, n]) + radius_b[n])
            out[i + SIDES, n] = abs(a[0, n]) * error_b + abs(b[0, n]) * error_a + curved + ROUNDING * size
    return out


@kernel
def _along(a: np.ndarray, slope: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    out, radius, blame, size = np.empty_like(a), _radius(a), np.empty(len(slope)), np.empty(len(slope))
    for n in range(len(slope)):
        out[0, n] = slope[n] * a[0, n] + (low[n] + high[n]) / 2
        blame[n] = (high[n] - low[n]) / 2 / radius[n]
        size[n] = 1 + abs(slope[n]) * (abs(a[0, n]) + radius[n]) + abs(low[n]) + abs(high[n])
    for i in range(1, 1 + SIDES):
        for n in range(len(slope)):
            out[i, n] = slope[n] * a[i, n]
        for n in range(len(slope)):
            error = a[i + SIDES, n]
            out[i + SIDES, n] = abs(slope[n]) * error + blame[n] * (abs(a[i, n]) + error) + ROUNDING * size[n]
    return out
