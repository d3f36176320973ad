"""Holding processes to a share of one core, and weighing them. Linux only; it needs no privileges."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Sequence
from pathlib import Path

CHECK = 0.02  # s between looks at what they have used
WINDOW = 0.1  # s over which unused time can be saved up, as in a cgroup's default quota


class Throttle:
    """Pins the processes to one core, and stops them all whenever they have overdrawn their share of it."""

    def __init__(self, pids: Sequence[int], share: float) -> None:
        self._pids, self._share = pids, share
        self._is_over = threading.Event()
        self.stopped = 0.0  # s in all
        core = max(os.sched_getaffinity(0))
        for thread in (thread for pid in pids for thread in _threads(pid)):
            os.sched_setaffinity(int(thread.name), {core})
        self._thread = threading.Thread(target=self._hold, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_over.set()
        self._thread.join()

    def _hold(self) -> None:
        with contextlib.suppress(OSError):  # One of them has ended.
            credit, then, used = 0.0, time.monotonic(), self._used()
            while not self._is_over.wait(CHECK):
                now, total = time.monotonic(), self._used()
                credit = min(credit + (now - then) * self._share - (total - used), WINDOW * self._share)
                then, used = now, total
                if credit < 0:
                    self._stop(-credit / self._share)

    def _used(self) -> float:
        return sum(map(cpu_seconds, self._pids))

    def _stop(self, seconds: float) -> None:
        began = time.monotonic()
        try:
            self._signal(signal.SIGSTOP)
            time.sleep(seconds)
        finally:
            self._signal(signal.SIGCONT)
        self.stopped += time.monotonic() - began

    def _signal(self, number: int) -> None:
        for pid in self._pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)


def cpu_seconds(pid: int) -> float:
    """Of all its threads. The clock's id is the one that clock_getcpuclockid gives, which Python does not wrap."""
    return time.clock_gettime(~pid << 3 | 2)


def queued_seconds(pid: int) -> float:
    """For which its main thread was ready to run, but had to wait for a core."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9


def megabytes(pid: int) -> dict[str, float]:
    """Such as Pss, which shares each page among those that map it, and Anonymous, which others cannot sway."""
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()[1:]
    return {name.rstrip(":"): int(size) / 1024 for name, size, _ in map(str.split, lines)}


def _threads(pid: int) -> list[Path]:
    return list(Path(f"/proc/{pid}/task").iterdir())
