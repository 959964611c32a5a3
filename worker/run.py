"""A job while it runs: its progress, its heartbeat, and being told to stop."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection

from spanloop.errors import SpanloopError, UnavailableError
from spanloop.site import Site
from spanloop.store import jobs
from spanloop.store.jobs import Job

from . import stopping

_BEAT_SECONDS = 0.5

log = logging.getLogger("spanloop.worker")

OnProgress = Callable[[float | None, str], None]


class CancelledError(SpanloopError):
    def __init__(self) -> None:
        super().__init__("The job was cancelled.")


class Run:
    def __init__(self, site: Site, job: Job, on_progress: OnProgress | None = None) -> None:
        self.site = site
        self.job = job
        self._on_progress = on_progress
        self._latest: tuple[float | None, str] = (None, "")
        self._wanted = True
        self._ended = threading.Event()
        # A thread, since one step of a job (a download, a long document) can outlast the heartbeat's limit.
        self._heart = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> "Run":
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._heart.join()

    def report(self, fraction: float | None, message: str) -> None:
        """Cheap enough for every step. It is also where a cancelled job stops."""
        stopping.check()
        if not self._wanted:
            raise CancelledError
        self._latest = (fraction, message)
        if self._on_progress:
            self._on_progress(fraction, message)

    def finish(self, connection: Connection, message: str, result: Any = None) -> None:
        """Call it in the transaction that publishes the work, so that both happen or neither does."""
        if not jobs.finish(connection, self.job, "done", progress=1, message=message, result=result):
            raise CancelledError

    def _beat(self) -> None:
        while not self._ended.wait(_BEAT_SECONDS):
            try:
                with self.site.database.write(durable=False) as connection:
                    self._wanted = jobs.beat(connection, self.job, *self._latest)
            except UnavailableError as error:
                log.warning("%s", error)
