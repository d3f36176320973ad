"""The elastic band: tension shortens the plan, and repulsion keeps it from obstacles."""

import math

import numpy as np

from lyapnav.world.geometry import clamp, norm
from lyapnav.world.jit import kernel
from lyapnav.world.memory import within

SPACING = 0.04  # m between subgoals
GAIN = 30.0  # 1/m; the curvature that a repulsion coefficient of 1 holds against the tension
BLOCK = 12  # subgoals that share one search for the points near them
MAX_SHIFT = 0.03  # m in one iteration, so that the band cannot hop over a chair leg


@kernel
def respace(band: np.ndarray) -> np.ndarray:
    """The same line with subgoals evenly spaced between its ends and its pinned subgoals."""
    arcs = np.zeros(len(band))
    for i in range(1, len(band)):
        arcs[i] = arcs[i - 1] + norm(band[i].x - band[i - 1].x, band[i].y - band[i - 1].y)
    spaced = np.empty(len(band) + int(arcs[-1] / SPACING) + 1, band.dtype)
    spaced[0], count, start = band[0], 1, 0
    for end in range(1, len(band)):
        if not (band[end].pinned or end == len(band) - 1):
            continue
        parts, i = max(round((arcs[end] - arcs[start]) / SPACING), 1), start + 1
        for part in range(1, parts):
            arc = arcs[start] + (arcs[end] - arcs[start]) * part / parts
            while arcs[i] < arc:
                i += 1
            back = (arcs[i] - arc) / (arcs[i] - arcs[i - 1])
            spaced[count] = band[i]
            spaced[count].x += back * (band[i - 1].x - band[i].x)
            spaced[count].y += back * (band[i - 1].y - band[i].y)
            spaced[count].pinned = False
            count += 1
        spaced[count], count, start = band[end], count + 1, end
    return spaced[:count]


@kernel
def heading(band: np.ndarray, i: int) -> tuple[float, float]:
    """The band's unit tangent at subgoal i."""
    before, after = band[max(i - 1, 0)], band[min(i + 1, len(band) - 1)]
    length = norm(after.x - before.x, after.y - before.y)
    return ((after.x - before.x) / length, (after.y - before.y) / length) if length > 1e-9 else (1.0, 0.0)


@kernel
def around(block: np.ndarray, points: np.ndarray, reach: float) -> np.ndarray:
    """The few of (N, 2) `points` that may lie within `reach` of a block of subgoals."""
    return within(
        points, block["x"].min() - reach, block["y"].min() - reach, block["x"].max() + reach, block["y"].max() + reach
    )


@kernel
def repulsion(band: np.ndarray, obstacles: np.ndarray, half_width: float, comfort: float) -> np.ndarray:
    """For each subgoal, k_re in [-1, 1] (positive to the left) from the nearest point on each side, and its slope."""
    coefficients = np.zeros((len(band), 2))
    points, nearest, sideways = obstacles, np.empty(2), np.empty(2)
    for i in range(len(band)):
        if i % BLOCK == 0:
            points = around(band[i : i + BLOCK], obstacles, half_width + comfort)
        cos, sin = heading(band, i)
        nearest[:], sideways[:] = (half_width + comfort) ** 2, 0.0
        for k in range(len(points)):
            dx, dy = band[i].x - points[k, 0], band[i].y - points[k, 1]
            square = dx * dx + dy * dy
            if square < (half_width + comfort) ** 2:
                left = dy * cos - dx * sin
                if square < nearest[int(left > 0)]:
                    nearest[int(left > 0)], sideways[int(left > 0)] = square, left
        for side in range(2):
            distance = max(math.sqrt(nearest[side]), 1e-6)
            squeeze, lever = min(1 - (distance - half_width) / comfort, 1.0), sideways[side] / distance
            coefficients[i, 0] += lever * (squeeze + 2 * squeeze**3) / 3
            coefficients[i, 1] += lever**2 * (1 + 6 * squeeze**2) / 3 / comfort
    return coefficients


@kernel
def relax(band: np.ndarray, coefficients: np.ndarray) -> None:
    """Move the subgoals sideways to where the linearised forces balance.

    Solving for all at once, a tridiagonal system, settles in a few iterations what small steps would take hundreds for.
    """
    count = len(band)
    normals, ratios, shifts = np.zeros((count, 2)), np.zeros(count), np.zeros(count)
    for i in range(1, count - 1):
        if band[i].pinned:
            continue
        cos, sin = heading(band, i)
        normals[i, 0], normals[i, 1] = -sin, cos
        tension = 0.0  # k_in = 1 times the sum of the unit vectors to both neighbours
        for j in (i - 1, i + 1):
            dx, dy = band[j].x - band[i].x, band[j].y - band[i].y
            tension += (dy * cos - dx * sin) / max(norm(dx, dy), 1e-9)
        force = SPACING * (tension + GAIN * SPACING * coefficients[i, 0])
        pivot = 2 + SPACING**2 * (GAIN * coefficients[i, 1] + 4.0) - ratios[i - 1]  # The 4 damps free stretches.
        ratios[i], shifts[i] = 1 / pivot, (force + shifts[i - 1]) / pivot
    for i in range(count - 2, 0, -1):
        shifts[i] += ratios[i] * shifts[i + 1]
    for i in range(1, count - 1):
        band[i].x += clamp(shifts[i], -MAX_SHIFT, MAX_SHIFT) * normals[i, 0]
        band[i].y += clamp(shifts[i], -MAX_SHIFT, MAX_SHIFT) * normals[i, 1]
