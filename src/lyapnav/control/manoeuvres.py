"""The two moves that are not the policy's: turning to the final yaw, and making room to turn."""

import math

from lyapnav.world.drive import PERIOD, Drive, State
from lyapnav.world.geometry import wrap

ALIGNED = 0.025  # rad
STUCK = 0.6  # s of standing vetoed after which the robot makes room
SHUFFLE = 1.0  # s that one such move lasts
SHUFFLE_SPEED = 0.08  # m/s


def align(state: State, yaw: float, drive: Drive) -> float:
    """The turn rate towards `yaw`; zero once there, or if it is NaN."""
    error = wrap(yaw - state[2])
    if not abs(error) > ALIGNED:
        return 0.0
    stoppable = min(math.sqrt(drive.turn_acceleration * abs(error)), abs(error) / (4 * PERIOD))
    # Many bases ignore a turn rate much below 0.25 rad/s.
    return math.copysign(min(max(stoppable, 0.25), drive.max_turn_rate), error)


class Escape:
    """A robot with corners may lack the room to turn on the spot. It shuffles forwards and back, under the guard."""

    def __init__(self) -> None:
        self._free_at = -math.inf  # when the robot last moved, or was not held by the guard
        self._until = -math.inf
        self._speed = -SHUFFLE_SPEED

    def note(self, held: bool, now: float) -> None:
        if not held or now < self._until:
            self._free_at = now
        elif now - self._free_at > STUCK:
            self._until, self._speed = now + SHUFFLE, -self._speed

    def speed(self, now: float) -> float | None:
        """The speed to shuffle at, or None if the robot need not."""
        return self._speed if 0 < self._until - now <= SHUFFLE else None
