"""The braking guard, which uses no network: after this command, could the robot still stop in time?"""

import math

import numpy as np

from lyapnav.world.drive import PERIOD, Drive, State, advance
from lyapnav.world.footprint import body_distance
from lyapnav.world.geometry import norm, rotate
from lyapnav.world.jit import kernel

MARGIN = 0.015  # m from every obstacle point, at rest
MARGIN_TIME = 0.015  # s of travel added to that
HOLD = 1.5 * PERIOD  # s that a command may stand before the monitor checks it again
SWEEP_STEP = 0.015  # m that the body moves, at most, between two poses of a sweep


@kernel
def sweep(state: State, v: float, w: float, drive: Drive, reach: float) -> np.ndarray:
    """The poses, as (x, y, cos, sin), from `state` through the command (v, w) and a full stop."""
    fastest = max(abs(state[3]), abs(v)) + max(abs(state[4]), abs(w)) * reach
    steps = int(fastest * HOLD / SWEEP_STEP) + 1
    poses = [(state[0], state[1], math.cos(state[2]), math.sin(state[2]))]
    while len(poses) <= steps or state[3] != 0 or state[4] != 0:
        held = len(poses) <= steps
        state = advance(state, v if held else 0.0, w if held else 0.0, HOLD / steps, drive)
        poses.append((state[0], state[1], math.cos(state[2]), math.sin(state[2])))
    return np.array(poses)


@kernel
def _gap(
    poses: np.ndarray, x: float, y: float, vertices: np.ndarray, radius: float, reach: float, limit: float
) -> float:
    """How near, up to `limit`, the swept body comes to a point."""
    for i in range(len(poses)):
        dx, dy = x - poses[i, 0], y - poses[i, 1]
        if dx * dx + dy * dy < max(reach + radius + limit, 0.0) ** 2:
            ahead, left = rotate(dx, dy, poses[i, 2], -poses[i, 3])
            limit = min(limit, body_distance(ahead, left, vertices, radius))
    return limit


@kernel
def nearest_safe(
    state: State,
    v: float,
    w: float,
    obstacles: np.ndarray,
    unseen: np.ndarray,
    drive: Drive,
    vertices: np.ndarray,
    radius: float,
) -> tuple[float, float]:
    """The command (v, w) if it is safe from `state`, the state in which it takes hold; else the nearest that is.

    Safe means that the body keeps its margin from `obstacles` and stays off `unseen`, and that it gets no nearer than
    it must to points that braking at once would not keep so far away. Braking itself is therefore always safe.
    """
    reach = math.sqrt((vertices**2).sum(axis=1).max())
    braking = sweep(state, 0.0, 0.0, drive, reach)
    speed = abs(state[3]) + drive.acceleration * HOLD
    margin = MARGIN + MARGIN_TIME * speed
    horizon = reach + radius + margin + speed * (HOLD + speed / (2 * drive.braking)) + SWEEP_STEP
    limits = []
    for points, wanted in ((obstacles, margin), (unseen, 0.0)):
        for i in range(len(points)):
            x, y = points[i, 0], points[i, 1]
            if norm(x - state[0], y - state[1]) < horizon:
                limits.append((x, y, _gap(braking, x, y, vertices, radius, reach, wanted) - 1e-7))
    for v_next, w_next in _alternatives(state, v, w, drive):
        poses = sweep(state, v_next, w_next, drive, reach)
        for x, y, limit in limits:
            if _gap(poses, x, y, vertices, radius, reach, limit) < limit:
                break
        else:
            return v_next, w_next
    return 0.0, 0.0


@kernel
def _alternatives(state: State, v: float, w: float, drive: Drive) -> list[tuple[float, float]]:
    """The command, then others that the wheels can reach in a period, nearest first. None is faster than asked."""
    v_reached, w_reached = advance(state, v, w, PERIOD, drive)[3:]
    v_braked = advance(state, 0.0, 0.0, HOLD, drive)[3]
    dw = drive.turn_acceleration * PERIOD
    turns = (w_reached, state[4], state[4] - dw, state[4] - dw / 2, state[4] + dw / 2, state[4] + dw)
    options = [
        (norm(v_next - v_reached, (w_next - w_reached) * drive.track / 2), v_next, w_next)
        for v_next in np.linspace(v_reached, v_braked, 4)
        for w_next in turns
        if abs(w_next) <= drive.max_turn_rate
    ]
    return [(v, w)] + [(v_next, w_next) for _, v_next, w_next in sorted(options)]
