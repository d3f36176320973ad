"""The braking guard, which uses no network: after this command, could the robot still stop in time?"""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.world.drive import PERIOD, Drive, State, advance, follow
from lyapnav.world.footprint import body_distance
from lyapnav.world.geometry import clamp, norm, rotate
from lyapnav.world.jit import kernel

MARGIN = 0.018  # m from every obstacle point, at rest
UNSEEN_MARGIN = 0.02  # m from the centre of every unseen cell
SLIP = 0.05  # the share by which the body's travel and turn may differ from what its wheels report
VEER = 0.1  # rad per metre by which unequal wheels may turn the body unreported
CREEP = 0.05  # m of travel whose veering the margin covers, so that a robot can slide out from beside a wall
HOLD = 1.5 * PERIOD  # s that a command may stand before a punctual monitor checks it again
SWEEP_STEP = 0.01  # m that any part of the body moves, at most, between two poses of a sweep
INSTANT = 1e3  # an acceleration that no base exceeds
DOUBT, DX, DY = 4, 5, 6  # columns of a sweep


class Moment(NamedTuple):
    """What is known of the robot's motion when a command is to be sent."""

    state: State  # as odometry last gave it
    since: float  # s, when that was
    now: float  # s
    sent: np.ndarray  # the rows of a CommandLog
    hold: float  # s that the command may stand


@kernel
def extremes(drive: Drive) -> list[Drive]:
    """The bases at the corners of what a profile allows: any less delay, and any harder braking of speed or turn.

    The slowest base travels farthest, but in a curve the others go where it does not.
    """
    speed, turn, acceleration, braking, spin, track, delay = drive
    return [
        Drive(speed, turn, gain, brake, spin_up, track, lag)
        for lag in (delay, 0.0)
        for gain, brake, spin_up in (
            (acceleration, braking, spin),
            (INSTANT, INSTANT, spin),
            (acceleration, braking, INSTANT),
        )
    ]


@kernel
def sweep(moment: Moment, v: float, w: float, base: Drive, reach: float) -> np.ndarray:
    """Rows of (x, y, cos, sin, doubt, dx, dy): the poses through the command (v, w) and a full stop.

    Slip in travel moves a pose by up to (dx, dy) either way. Slip in turn, and veering, move it by `doubt` at most.
    """
    start = moment.now + base.delay
    state = follow(moment.state, moment.since, start, moment.sent, base)
    fastest = max(abs(state[3]), abs(v)) + max(abs(state[4]), abs(w)) * reach
    steps = int(max(fastest / SWEEP_STEP, 1 / PERIOD) * moment.hold) + 1
    travel = norm(state[0] - moment.state[0], state[1] - moment.state[1])
    turn = max(abs(moment.state[4]), abs(state[4])) * (start - moment.since)
    aside, poses = travel * turn, []
    while True:
        doubt = SLIP * (turn * reach + aside) + VEER * max(travel - CREEP, 0.0) ** 2 / 2
        dx, dy = SLIP * (state[0] - moment.state[0]), SLIP * (state[1] - moment.state[1])
        poses.append((state[0], state[1], math.cos(state[2]), math.sin(state[2]), doubt, dx, dy))
        held, before = len(poses) <= steps, state
        if not held and state[3] == 0 and state[4] == 0:
            return np.array(poses)
        state = advance(state, v if held else 0.0, w if held else 0.0, moment.hold / steps, base)
        step, turn = norm(state[0] - before[0], state[1] - before[1]), turn + abs(state[2] - before[2])
        travel, aside = travel + step, aside + step * turn


@kernel
def _gap(poses: np.ndarray, x: float, y: float, vertices: np.ndarray, radius: float, limit: float) -> float:
    """How near, up to `limit`, the swept body may come to a point."""
    i = 0
    while i < len(poses):
        ahead, left = rotate(x - poses[i, 0], y - poses[i, 1], poses[i, 2], -poses[i, 3])
        gap = body_distance(ahead, left, vertices, radius)
        spare = gap - poses[i, DOUBT] - abs(poses[i, DX]) - abs(poses[i, DY]) - limit
        if spare < 0:
            dx, dy = rotate(poses[i, DX], poses[i, DY], poses[i, 2], -poses[i, 3])
            short, long = (
                body_distance(ahead + dx, left + dy, vertices, radius),
                body_distance(ahead - dx, left - dy, vertices, radius),
            )
            # A corner may come nearest between these three, but by no more than the gap changes towards either end.
            limit = min(limit, gap - poses[i, DOUBT] - max(abs(short - gap), abs(long - gap)))
        i += 1 + int(max(spare, 0.0) / (1.5 * SWEEP_STEP))  # No pose that is skipped can be nearer, even with slip.
    return limit


@kernel
def _is_safe(
    moment: Moment, v: float, w: float, base: Drive, points: np.ndarray, vertices: np.ndarray, radius: float
) -> bool:
    """Rows of `points` are (x, y, margin)."""
    reach = math.sqrt((vertices**2).sum(axis=1).max())
    poses = sweep(moment, v, w, base, reach)
    middle, close = poses[len(poses) // 2], []
    horizon = (
        reach + radius + poses[-1, DOUBT] + np.hypot(poses[:, DX], poses[:, DY]).max() + SWEEP_STEP * (len(poses) // 2)
    )
    for i in range(len(points)):
        x, y, margin = points[i, 0], points[i, 1], points[i, 2]
        if norm(x - middle[0], y - middle[1]) > horizon + margin:
            continue
        gap = _gap(poses, x, y, vertices, radius, margin)
        if gap < margin:
            close.append((x, y, gap))
    braking = sweep(moment, 0.0, 0.0, base, reach) if len(close) else poses
    for x, y, gap in close:  # noqa: SIM110 - numba compiles no generators
        if _gap(braking, x, y, vertices, radius, gap + 1.0) > gap + 1e-7:
            return False
    return True


@kernel
def nearest_safe(
    moment: Moment,
    v: float,
    w: float,
    obstacles: np.ndarray,
    unseen: np.ndarray,
    drive: Drive,
    vertices: np.ndarray,
    radius: float,
) -> tuple[float, float]:
    """The command (v, w) if it is safe on every base that the profile allows; else the nearest that is.

    Safe means that the body keeps its margin from `obstacles` and `unseen`, and that it gets no nearer than it must to
    points that braking at once would not keep so far away. Braking itself is therefore always safe. Rows of `obstacles`
    are (x, y, doubt), and those of `unseen` (x, y).
    """
    points = np.empty((len(obstacles) + len(unseen), 3))
    for i in range(len(obstacles)):
        points[i, 0], points[i, 1], points[i, 2] = obstacles[i, 0], obstacles[i, 1], MARGIN + obstacles[i, 2]
    for i in range(len(unseen)):
        points[-1 - i, 0], points[-1 - i, 1], points[-1 - i, 2] = unseen[i, 0], unseen[i, 1], UNSEEN_MARGIN
    state = follow(moment.state, moment.since, moment.now + drive.delay, moment.sent, drive)
    bases = extremes(drive)
    for _, v_next, w_next in _alternatives(state, v, w, drive):
        for base in bases:
            if not _is_safe(moment, v_next, w_next, base, points, vertices, radius):
                break
        else:
            return v_next, w_next
    return 0.0, 0.0


@kernel
def _alternatives(state: State, v: float, w: float, drive: Drive) -> list[tuple[float, float, float]]:
    """The command, then others that the wheels can reach in a period, nearest first. None is faster than asked."""
    slowest = clamp(advance(state, 0.0, 0.0, HOLD, drive)[3], min(v, 0.0), max(v, 0.0))
    turn, dw = advance(state, v, w, PERIOD, drive)[4], drive.turn_acceleration * PERIOD
    turns = (
        turn,
        turn / 2,
        turn / 4,
        turn / 10,
        state[4],
        state[4] - dw,
        state[4] - dw / 2,
        state[4] + dw / 2,
        state[4] + dw,
    )
    options = [(-1.0, v, w)]
    for speed in (v, (2 * v + slowest) / 3, (v + 2 * slowest) / 3, slowest):
        for rate in turns:
            if abs(rate) <= drive.max_turn_rate and abs(rate - state[4]) <= 1.001 * dw:
                options.append((norm(speed - v, (rate - turn) * drive.track / 2), speed, rate))
    return sorted(options)
