"""Keeps a job's file up to date, off the node's thread."""

import math
from concurrent.futures import Executor, Future
from pathlib import Path

from lyapnav.planning.sweeping.job import Job, load_job
from lyapnav.world.errors import InputError
from lyapnav.world.files import write_atomically

PERIOD = 2.0  # s between saves


class Ledger:
    """Without a path, nothing is kept."""

    def __init__(self, path: Path | None, executor: Executor) -> None:
        self._path, self._executor = path, executor
        self._saved = -math.inf
        self.trouble = ""  # a sentence, while the file cannot be read or written

    def load(self) -> Job | None:
        try:
            return load_job(self._path) if self._path and self._path.exists() else None
        except (InputError, OSError) as error:
            self.trouble = f"{error}."
            return None

    def is_due(self, now: float) -> bool:
        return abs(now - self._saved) >= PERIOD

    def save(self, job: Job, now: float) -> None:
        self._saved = now
        if self._path:
            self._executor.submit(write_atomically, self._path, job.to_bytes()).add_done_callback(self._check)

    def discard(self) -> None:
        if self._path:
            self._executor.submit(self._path.unlink, True).add_done_callback(self._check)

    def _check(self, write: Future[None]) -> None:
        self.trouble = f"Progress cannot be saved: {write.exception()}." if write.exception() else ""
