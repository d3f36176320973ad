"""Keeping the page small, however long the run."""

from typing import Any

import numpy as np


def spread(count: int, limit: int) -> np.ndarray:
    """At most `limit` evenly spaced indices below `count`, with the first and the last."""
    return np.linspace(0, count - 1, min(count, limit)).round().astype(int)


def extremes(values: np.ndarray, buckets: int) -> np.ndarray:
    """The indices of both ends, and of the least and greatest value in each bucket, so that no peak is lost."""
    parts = np.array_split(np.arange(len(values)), min(buckets, len(values)))
    picks = [part[pick(values[part])] for part in parts for pick in (np.argmin, np.argmax)]
    return np.unique([0, *picks, len(values) - 1])


def compact(values: Any) -> Any:
    """Nested lists, to the millimetre or millisecond."""
    return np.round(np.asarray(values, float), 3).tolist()
