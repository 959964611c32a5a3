"""What every worker does beside its jobs: say that it is alive, and advance the schedule."""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from secrets import token_hex

from spanloop import schedule, uploads
from spanloop.errors import UnavailableError
from spanloop.site import Site
from spanloop.store import workers

from .run import log

POLL_SECONDS = {"interactive": 0.04, "batch": 0.25}
_SCHEDULE_SECONDS = 0.5
_CHECK_IN_SECONDS = 3


@contextmanager
def present(
    site: Site, lanes: Sequence[str], dispatch: Callable[[], str | None] = lambda: None
) -> Iterator[None]:
    """`dispatch` is called on every tick, and returns what keeps this worker from working, if anything."""
    name = f"{socket.gethostname()}:{os.getpid()}:{token_hex(2)}"
    leaving = threading.Event()

    def keep_up() -> None:
        checked_in = advanced = float("-inf")
        while not leaving.is_set():
            try:
                if time.monotonic() - advanced >= _SCHEDULE_SECONDS:
                    schedule.advance(site.database, site.settings)
                    advanced = time.monotonic()
                problem = dispatch()
                if time.monotonic() - checked_in >= _CHECK_IN_SECONDS:
                    with site.database.write() as connection:
                        workers.check_in(connection, name, lanes, problem)
                    checked_in = time.monotonic()
                    uploads.clear_old(site)
            except Exception as error:  # whatever it was, the schedule must outlive it
                log.warning("%s", error, exc_info=not isinstance(error, UnavailableError))
                leaving.wait(_CHECK_IN_SECONDS)
            leaving.wait(min(POLL_SECONDS[lane] for lane in lanes))

    thread = threading.Thread(target=keep_up, daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        thread.join(timeout=5)
        with suppress(UnavailableError), site.database.write() as connection:
            workers.check_out(connection, name)
