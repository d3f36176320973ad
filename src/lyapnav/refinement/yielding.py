"""Giving way to movers: drive on, wait somewhere on the band, or step aside.

Each choice is tried by rolling the real policy forward against what the movers may do.
"""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.refinement.band import SPACING
from lyapnav.roa.network import Network
from lyapnav.roa.policy import steer
from lyapnav.world.drive import Drive, State, advance, stopping_distance
from lyapnav.world.footprint import body_distance
from lyapnav.world.geometry import norm, rotate, segment_distance
from lyapnav.world.jit import kernel

HORIZON = 3.5  # s
STEP = 0.1  # s
BERTH = 0.10  # m to keep from a mover now ...
DOUBT = 0.15  # ... and this share more of the way that it is expected to walk
VEER = 0.4  # the share of its speed with which it may go sideways, in the next second
WHIM = 0.5  # the weight of a mover at rest turning back, falling to none at ...
PURPOSEFUL = 0.9  # ... this speed, in m/s
CONTACT = 25.0  # s of delay that a second in contact is worth
BLAME = 5.0  # times as much if the robot drives towards the mover
STICKINESS = 0.15  # s by which another choice must be better


class Body(NamedTuple):
    actor: Network
    drive: Drive
    vertices: np.ndarray
    radius: float


class Choice(NamedTuple):
    """Go to (x, y), which is the band's `subgoal` or else beside the band, and wait there until `until`."""

    subgoal: int  # -1 for a step aside
    x: float
    y: float
    until: float  # s from now


DRIVE_ON = Choice(0, 0.0, 0.0, 0.0)


@kernel
def choose(body: Body, state: State, band: np.ndarray, movers: np.ndarray, points: np.ndarray, last: Choice) -> Choice:
    """The choice that costs least in risk and delay; one that waits until 0 drives on."""
    best, movers = DRIVE_ON, _futures(movers, points)
    least, risk = _cost(body, state, band, movers, best, math.inf)
    if risk < STICKINESS:
        return best
    least -= STICKINESS * (last.until == 0)
    for choice in _choices(body, state, band, movers, points, last):
        bonus = STICKINESS * (last.until > 0 and norm(choice.x - last.x, choice.y - last.y) < SPACING)
        cost = _cost(body, state, band, movers, choice, least + bonus)[0] - bonus
        if cost < least:
            best, least = choice, cost
    return best


@kernel
def _futures(movers: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Rows of a mover, when it turns back, and how likely that is.

    It walks straight on until something is in its way. One that strolls may also turn back for no reason.
    """
    futures, count = np.empty((3 * len(movers), 7)), 0
    for mover in movers:
        x, y, vx, vy, radius = mover
        speed, wall = max(norm(vx, vy), 1e-6), math.inf
        for px, py in points:
            ahead, left = rotate(px - x, py - y, vx / speed, -vy / speed)
            if ahead > 0 and abs(left) < radius / 2:
                wall = min(wall, max(ahead - radius, 0.0) / speed)
        whim = WHIM * (1 - speed / PURPOSEFUL)
        for turn, weight in ((wall, 1.0), (0.2, whim), (1.2, whim)):
            if weight > 0 and turn <= wall:
                futures[count, :5], futures[count, 5], futures[count, 6] = mover, turn, weight
                count += 1
    return futures[:count]


@kernel
def _choices(
    body: Body, state: State, band: np.ndarray, movers: np.ndarray, points: np.ndarray, last: Choice
) -> list[Choice]:
    drive, choices = body.drive, []
    braking = int((state[3] * drive.delay + state[3] ** 2 / (2 * drive.braking)) / SPACING)
    stride = max(int(0.25 * drive.max_speed / SPACING), 4)
    for index in range(min(braking, len(band) - 1), min(braking + 7 * stride, len(band)), stride):
        for until in (0.6, 1.2, 1.8, 2.5, HORIZON):
            if until > index * SPACING / drive.max_speed:
                choices.append(Choice(index, band[index].x, band[index].y, until))
    asides = [(last.x, last.y)] if last.subgoal < 0 else [(0.0, 0.0)][:0]
    for angle in (0.35, -0.35, 0.7, -0.7, 1.2, -1.2, 1.8, -1.8, 2.6, -2.6, 0.0):
        for distance in (0.3 + 0.25 * drive.max_speed, 0.5 + 0.8 * drive.max_speed):
            asides.append(
                (state[0] + distance * math.cos(state[2] + angle), state[1] + distance * math.sin(state[2] + angle))
            )
    room = math.sqrt((body.vertices**2).sum(axis=1).max()) + body.radius + 0.04
    for x, y in asides:
        if _is_open(state, x, y, points, room) and not _is_in_a_lane(x, y, movers, room):
            choices += [Choice(-1, x, y, STEP), Choice(-1, x, y, HORIZON)]
    return choices


@kernel
def _is_open(state: State, x: float, y: float, points: np.ndarray, room: float) -> bool:
    for px, py in points:
        if segment_distance(px, py, state[0], state[1], x, y) < min(room, norm(px - state[0], py - state[1])):
            return False
    return True


@kernel
def _is_in_a_lane(x: float, y: float, movers: np.ndarray, room: float) -> bool:
    """Fleeing ahead of a stroller looks safe for now, but only puts off the meeting, perhaps to a dead end."""
    for mover_x, mover_y, vx, vy, radius, turn, weight in movers:
        if weight == 1 and norm(vx, vy) < PURPOSEFUL:
            time = min(turn, 3 * HORIZON)
            if segment_distance(x, y, mover_x, mover_y, mover_x + vx * time, mover_y + vy * time) < radius + room:
                return True
    return False


@kernel
def _cost(
    body: Body, state: State, band: np.ndarray, movers: np.ndarray, choice: Choice, limit: float
) -> tuple[float, float]:
    """The cost in seconds, and the part of it that is risk. It gives up once past `limit`."""
    drive = body.drive
    ahead = int((stopping_distance(drive) + 0.15) / SPACING)
    state = advance(state, state[3], state[4], drive.delay, drive)
    passed, is_aside, risk, early = 0, choice.subgoal < 0, 0.0, 0.0
    for step in range(1, int(HORIZON / STEP) + 1):
        time = drive.delay + step * STEP
        while passed < len(band) - 1 and _apart(state, band[passed + 1]) <= _apart(state, band[passed]):
            passed += 1
        if is_aside and time > choice.until and norm(choice.x - state[0], choice.y - state[1]) < ahead * SPACING / 2:
            is_aside = False
        last = choice.subgoal if choice.subgoal >= 0 and time < choice.until + drive.delay else len(band) - 1
        target = band[min(passed + ahead + int(2 * _apart(state, band[passed]) / SPACING), last)]
        x, y = (choice.x, choice.y) if is_aside else (target.x, target.y)
        v, w = steer(body.actor, state, x, y, drive) if norm(x - state[0], y - state[1]) > 0.08 else (0.0, 0.0)
        state = advance(state, v, w, STEP, drive)
        risk += _risk(body, state, movers, time) * STEP
        if risk > limit:
            return math.inf, risk
        if passed >= len(band) - 3:
            early = HORIZON - step * STEP
            break
    remaining = (len(band) - passed) * SPACING + _apart(state, band[passed])
    return risk + HORIZON - early + remaining / drive.max_speed, risk


@kernel
def _apart(state: State, subgoal: np.void) -> float:
    return norm(subgoal["x"] - state[0], subgoal["y"] - state[1])


@kernel
def _risk(body: Body, state: State, movers: np.ndarray, time: float) -> float:
    cos, sin, risk = math.cos(state[2]), math.sin(state[2]), 0.0
    for x, y, vx, vy, radius, turn, weight in movers:
        walked = min(time, 2 * turn - time)
        berth = BERTH + DOUBT * norm(vx, vy) * time
        ahead, left = rotate(x + vx * walked - state[0], y + vy * walked - state[1], cos, -sin)
        if norm(ahead, left) < 2 * berth + radius + body.radius + 1.0:
            gap = body_distance(ahead, left, body.vertices, body.radius) - radius
            # It may veer, so what should pass just behind the axle may meet the body just before it.
            towards = state[3] * (ahead + VEER * norm(vx, vy) * min(time, 1.0)) / norm(ahead, left)
            towards += abs(state[4]) * 0.1 * (len(body.vertices) > 1)
            blame = 1 + BLAME * min(max(towards / 0.1, 0.0), 1.0)
            risk += weight * blame * min(max(1 - gap / (2 * berth), 0.0), 1.5) ** 3
    return CONTACT * risk * math.exp(-time)
