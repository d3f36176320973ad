"""The two moves that are not the policy's: turning to the final yaw, and making room to turn."""

import math
from typing import NamedTuple

from lyapnav.world.drive import PERIOD, Drive, State
from lyapnav.world.geometry import Pose, wrap

ALIGNED = 0.025  # rad
STUCK = 0.6  # s of standing vetoed after which the robot makes room
FREE = 0.3  # s without a veto after which the robot has room
LONGEST = 12.0  # s that a robot shuffles on along a wall
PLACE = 0.3  # m within which it is stuck in the same place as before
SHUFFLE_SPEED = 0.08  # m/s
LOOK = 0.5  # s that a look aside lasts
LOOK_RATE = 0.7  # rad/s
LOOK_AGAIN = 2.5  # s between looks, at least


class Shuffle(NamedTuple):
    way: int  # 1 is forwards
    towards: float  # the share of the policy's turn rate that it keeps
    away: float  # rad/s against the way that the policy wanted to turn when it began
    seconds: float


SHUFFLES = (Shuffle(1, 1, 0, 1.4), Shuffle(-1, 0.25, 0, 1.4), Shuffle(1, 0, 1, 3.0), Shuffle(-1, 0, 0.25, 3.0))


def align(state: State, yaw: float, drive: Drive) -> float:
    """The turn rate towards `yaw`; zero once there, or if it is NaN."""
    error = wrap(yaw - state[2])
    if not abs(error) > ALIGNED:
        return 0.0
    stoppable = min(math.sqrt(drive.turn_acceleration * abs(error)), abs(error) / (4 * PERIOD))
    # Many bases ignore a turn rate much below 0.25 rad/s.
    return math.copysign(min(max(stoppable, 0.25), drive.max_turn_rate), error)


class Escape:
    """What a robot that the guard holds tries, under the guard.

    If it wants to go straight on it looks aside, since one of its own posts may hide the floor ahead. If it wants to
    turn and its corners lack the room, it shuffles on until they have it, and backs out if that is barred. If
    neither frees it, as in the corner of a room, it tries both again turning the other way.
    """

    def __init__(self) -> None:
        self._anchor = Pose()  # where the robot last got on
        self._place, self._tries = Pose(), 0  # where it is stuck, and how often it has shuffled there
        self._moved = self._vetoed = self._shuffled = self._looked = -math.inf
        self._shuffle, self._side, self._look, self._turn = SHUFFLES[0], 1.0, LOOK_RATE, 0.0

    def note(self, vetoed: bool, pose: Pose, now: float) -> None:
        self._tries = 0 if pose.distance(self._place) > PLACE else self._tries
        is_free = not 0 <= now - self._vetoed < FREE
        self._vetoed = now if vetoed else self._vetoed
        if is_free or pose.distance(self._anchor) > 0.015 or abs(wrap(pose.yaw - self._anchor.yaw)) > 0.1:
            self._anchor, self._moved = pose, now
        elif now - self._moved > STUCK:
            self._moved = now
            if abs(self._turn) < LOOK_RATE / 2 and abs(now - self._looked) > LOOK_AGAIN:
                self._looked, self._look = now, -self._look
            else:
                self._place = self._place if self._tries else pose
                self._shuffle, self._side = SHUFFLES[self._tries % len(SHUFFLES)], math.copysign(1.0, self._turn)
                self._shuffled, self._tries = now, self._tries + 1

    def move(self, turn: float, now: float) -> tuple[float, float] | None:
        """The (v, w) to use, given the policy's turn rate; None if the robot need not escape."""
        self._turn = turn
        if 0 <= now - self._looked < LOOK:
            return 0.0, self._look
        way, towards, away, seconds = self._shuffle
        is_sliding = self._shuffle == SHUFFLES[0] and now - self._vetoed < FREE
        if not 0 <= now - self._shuffled < (LONGEST if is_sliding else seconds):
            return None
        return way * SHUFFLE_SPEED, towards * turn - away * self._side
