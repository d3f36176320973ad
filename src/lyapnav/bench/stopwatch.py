"""Timing us beside a peer."""

import time
from collections.abc import Callable
from typing import Any

Row = dict[str, Any]


def seconds(work: Callable[..., Any], *args: Any) -> float:
    """CPU time."""
    began = time.thread_time()
    work(*args)
    return time.thread_time() - began


def row(work: str, peer: str, ours: Any, theirs: Any) -> Row:
    return {"work": work, "peer": peer, "ours_ms": 1e3 * ours, "peer_ms": 1e3 * theirs, "ratio": float(theirs / ours)}
