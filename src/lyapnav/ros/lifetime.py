"""How each of the stack's processes runs and ends. The supervisor imports this, so it loads no kernels."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def end_with_parent() -> None:
    """The parent holds our standard input open for as long as it lives."""

    def wait() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=wait, daemon=True).start()


def repeat_until_stopped(step: Callable[[], None], farewells: Sequence[Callable[[], None]]) -> None:
    """The farewells run after a signal and after a crash alike."""
    stop = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    with ExitStack() as cleanup:
        for farewell in reversed(farewells):
            cleanup.callback(farewell)
        while not stop.is_set():
            step()
