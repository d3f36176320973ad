"""Noticing that something other than our commands is moving the robot, and cancelling it."""

import copy
import math

import numpy as np

from lyapnav.world.drive import PERIOD, CommandLog, Drive, follow
from lyapnav.world.geometry import clamp
from lyapnav.world.jit import kernel
from lyapnav.world.messages import Odometry

MEMORY = 0.7  # s, beyond the delay, for which a command may still show in the wheels
NOISE = np.array([0.04, 0.1])  # m/s and rad/s that odometry may be off
LEAST, MOST = 0.4, 1.2  # times its command that a rolling base may turn
ROLLING = 0.05  # m/s; below it, a base may be stuck and not turn at all
FADE = 2.0  # s in which unexplained motion is forgotten
ALARM = np.array([0.01, 0.03])  # m and rad of it that count as a push
CANCELLING = (2.0, 30.0)  # s after its last sign for which a first push is cancelled, and each later one
STUCK = 0.3  # s of standing still that end that sooner
SETTLING = 0.15  # s that the estimate takes to follow a push


class Pushes:
    """Wheels that lag, slip, stick or ignore small commands do less than they are told, or do it later.

    Only motion that no recent command explains counts as a push, so those faults leave the commands as they are.
    """

    def __init__(self, drive: Drive) -> None:
        self.count = 0  # of pushes felt
        self._drive = drive
        self._last: Odometry | None = None
        self._unexplained = np.zeros(2)  # m, rad
        self._push = np.zeros(2)  # the (v, w) that seems to be added to each command
        self._pushed = self._moved = -math.inf

    @property
    def is_cancelling(self) -> bool:
        return self._pushed > -math.inf

    def note(self, odometry: Odometry, sent: CommandLog) -> None:
        last, now, self._last = self._last or odometry, float(odometry.stamp), odometry
        elapsed = clamp(now - last.stamp, 0.0, PERIOD)
        rates = np.array([(last.v, last.w), (odometry.v, odometry.w)], float)
        excess = _unexplained(rates, sent.rows, now - self._drive.delay - MEMORY)
        if _adds_up(self._unexplained, excess, elapsed):
            self.count += not self.is_cancelling
            self._pushed = now
        if self.is_cancelling:
            self._estimate(rates, now - elapsed, now, sent)

    def _estimate(self, rates: np.ndarray, since: float, now: float, sent: CommandLog) -> None:
        if (np.abs(rates[1]) > NOISE / 2).any():
            self._moved = now
        if now - self._moved > STUCK or now - self._pushed > CANCELLING[self.count > 1]:
            self._push, self._pushed = np.zeros(2), -math.inf
            return
        expected = follow((0.0, 0.0, 0.0, rates[0, 0], rates[0, 1]), since, now, self.added_to(sent).rows, self._drive)
        limits = np.array(self._drive[:2])
        self._push = np.clip(self._push + (now - since) / SETTLING * (rates[1] - expected[3:]), -limits, limits)

    def added_to(self, sent: CommandLog) -> CommandLog:
        """The commands as the wheels seem to get them."""
        if not self.is_cancelling:
            return sent
        felt = copy.copy(sent)
        felt.rows = sent.rows + np.append(0.0, self._push)
        return felt

    def cancel(self, v: float, w: float) -> tuple[float, float]:
        """The command that the push turns into (v, w). Where the wheels cannot do both, steering comes first."""
        if not self.is_cancelling:
            return v, w
        drive, (v, w) = self._drive, ((v, w) - self._push).tolist()
        w = clamp(w, -drive.max_turn_rate, drive.max_turn_rate)
        spare = max(drive.max_speed - abs(w) * drive.track / 2, 0.0)
        return clamp(v, -spare, spare), w


@kernel
def _adds_up(unexplained: np.ndarray, excess: np.ndarray, elapsed: float) -> bool:
    """Add to the `unexplained` motion. Returns whether it has grown to a push."""
    unexplained[:] = unexplained * math.exp(-elapsed / FADE) + excess * elapsed
    return (excess * (unexplained > ALARM)).any()


@kernel
def _unexplained(rates: np.ndarray, commands: np.ndarray, since: float) -> np.ndarray:
    """By how much the newer of two measured (v, w) lies outside what the commands in force could have caused.

    A rate that is on its way back is only late, and does not count.
    """
    recent, excess = commands[max(np.searchsorted(commands[:, 0], since) - 1, 0) :, 1:], np.zeros(2)
    for axis in range(2):
        least = LEAST if axis == 1 and abs(rates[1, 0]) > ROLLING else 0.0
        low, high = recent[:, axis].min(), recent[:, axis].max()
        low, high = min(least * low, MOST * low), max(least * high, MOST * high)
        before, after = np.maximum(low - rates[:, axis], rates[:, axis] - high)
        if after >= before:
            excess[axis] = max(after - NOISE[axis], 0.0)
    return excess
