"""Showing that a first start is compiling, not hanging."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from lyapnav.world.paths import cache_folder

PAUSE = 3.0  # s between lines


class _Progress(event.Listener):
    def __init__(self, process: str) -> None:
        self._process = process
        self._began, self._told = time.monotonic(), -PAUSE
        self.count = 0

    def on_start(self, compiling: event.Event) -> None:
        kernel = compiling.data["dispatcher"].py_func
        if kernel.__module__.startswith("lyapnav."):
            self.count += 1
            if time.monotonic() - self._began - self._told >= PAUSE:
                self.tell(f"compiling kernel {self.count}, in {kernel.__module__.removeprefix('lyapnav.')}")

    def on_end(self, compiling: event.Event) -> None:
        """Only starts are counted."""

    def tell(self, words: str) -> None:
        self._told = time.monotonic() - self._began
        print(f"[{self._told:3.0f} s] {self._process}: {words}", file=sys.stderr, flush=True)


@contextmanager
def compiling(process: str) -> Iterator[None]:
    """Silent if every kernel is in the cache."""
    progress = _Progress(process)
    with event.install_listener("numba:compile", progress):
        yield
    if progress.count:
        progress.tell(f"compiled; later starts load the kernels from {cache_folder()}")
