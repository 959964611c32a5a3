"""Letting annotators write before jobs do. SQLite has one writer at a time, and keeps no queue for it.

A waiting writer sleeps and tries again, so a job that writes batch after batch could keep it out for good.
So the web process holds a shared lock on a file for as long as it wants to write, and other processes look
at that lock first. The system lifts the lock of a process that dies.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MOST_WAIT_SECONDS = 0.1  # so that jobs go on, however busy the annotators are
_POLL_SECONDS = 0.002


class RightOfWay:
    def __init__(self, database_file: Path) -> None:
        self._file = database_file.with_name(f"{database_file.name}-turn")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        with self._opened() as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            yield

    def is_claimed(self) -> bool:
        with self._opened() as descriptor:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            return False

    def give(self) -> None:
        deadline = time.monotonic() + _MOST_WAIT_SECONDS
        while self.is_claimed() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)

    @contextmanager
    def _opened(self) -> Iterator[int]:
        descriptor = os.open(self._file, os.O_RDONLY | os.O_CREAT, 0o600)
        try:
            yield descriptor
        finally:
            os.close(descriptor)
