"""Running many independent episodes on all cores."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from tqdm import tqdm

Job = TypeVar("Job")
Row = TypeVar("Row")


def run_all(episode: Callable[[Job], Row], jobs: Sequence[Job], label: str) -> list[Row]:
    """`episode` of each job, in order. Each job carries its own seed, so the results do not depend on the cores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    first = episode(jobs[0])  # Compiles once, here, what the workers would each compile.
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
        rest = pool.map(episode, jobs[1:], chunksize=max(len(jobs) // (50 * cores), 1))
        return [first, *tqdm(rest, label, total=len(jobs), initial=1, unit="run", disable=None)]
