"""Letting annotators write before jobs do. SQLite has one writer at a time, and keeps no queue for it.

A waiting writer sleeps and tries again, so a job that writes batch after batch could keep it out for good.
So the web process stamps a file with the time whenever it wants to write, and jobs look at that first.
"""

import os
import time
from contextlib import suppress
from math import inf
from pathlib import Path

_CLAIM_SECONDS = 0.01  # it also bridges the gap between a save and the request for the next document
_MOST_WAIT_SECONDS = 0.1  # so that jobs go on, however busy the annotators are
_BUSY_SECONDS = 10


class RightOfWay:
    def __init__(self, database_file: Path) -> None:
        self._file = database_file.with_name(f"{database_file.name}-turn")

    def claim(self) -> None:
        with suppress(OSError):  # on a full disk, the write itself says what is wrong
            self._file.touch(0o600)
            os.utime(self._file, (time.time(),) * 2)  # the system's own stamps are too coarse

    def is_claimed(self) -> bool:
        return self._quiet_seconds() < _CLAIM_SECONDS

    def is_often_claimed(self) -> bool:
        return self._quiet_seconds() < _BUSY_SECONDS

    def must_give(self, waited_seconds: float) -> bool:
        return waited_seconds < _MOST_WAIT_SECONDS and self.is_claimed()

    def _quiet_seconds(self) -> float:
        try:
            return abs(time.time() - self._file.stat().st_mtime)
        except FileNotFoundError:
            return inf
