"""The one runner of many independent episodes: on all local cores, or on a Dask cluster."""

import argparse
import asyncio
import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from tqdm import tqdm

from lyapnav.world.errors import InputError

Job = TypeVar("Job")
Row = TypeVar("Row")

BATCHES = 50  # for each worker: few enough to cost nothing, and enough for all to finish together
CONNECT = 10.0  # s to wait for a scheduler


def add_cluster(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler; by default, all local cores")


def run_all(episode: Callable[[Job], Row], jobs: Sequence[Job], label: str, cluster: str | None = None) -> list[Row]:
    """`episode` of each job, in order. Each job carries its own seed, so the results do not depend on where it ran."""
    with _on_cluster(cluster) if cluster else _on_cores() as (pool, workers):
        rows = [episode(jobs[0])]  # Meets bad input here, and compiles once what local workers would each compile.
        size = len(jobs) // (BATCHES * workers) + 1
        batches = [jobs[first : first + size] for first in range(1, len(jobs), size)]
        with tqdm(desc=label, total=len(jobs), initial=1, unit="run", disable=None) as progress:
            for batch in pool.map(partial(_run_batch, episode), batches):
                rows += batch
                progress.update(len(batch))
    return rows


def _run_batch(episode: Callable[[Job], Row], jobs: Sequence[Job]) -> list[Row]:
    return [episode(job) for job in jobs]


@contextmanager
def _on_cores() -> Iterator[tuple[Executor, int]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
        yield pool, cores


@contextmanager
def _on_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client, rpc
    except ModuleNotFoundError as error:
        raise InputError("--cluster needs Dask; install lyapnav with its `cluster` extra") from error

    async def count_threads() -> int:
        """A Client would wait for ever at a port that is open but no scheduler's, such as the dashboard's."""
        async with rpc(address) as scheduler:
            return sum((await asyncio.wait_for(scheduler.ncores(), CONNECT)).values())

    try:
        threads = asyncio.run(count_threads())
    except (OSError, ValueError, asyncio.TimeoutError) as error:
        raise InputError(f"no Dask scheduler answers at {address}; give one such as tcp://HOST:8786") from error
    if not threads:
        raise InputError(f"the Dask cluster at {address} has no workers; start some with `dask worker {address}`")
    with Client(address) as client:
        yield client.get_executor(pure=False), threads
