"""What every worker does beside its jobs: say that it is alive, advance the schedule, and tidy up."""

import os
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from secrets import token_hex

from spanloop import process, schedule, upkeep
from spanloop.errors import UnavailableError
from spanloop.site import Site
from spanloop.store import jobs, workers

from .run import log

POLL_SECONDS = {"interactive": 0.04, "batch": 0.1}
_SCHEDULE_SECONDS = 0.5
_CHECK_IN_SECONDS = 3
_TIDY_SECONDS = 5


@contextmanager
def present(
    site: Site, lanes: Sequence[str], dispatch: Callable[[], str | None] = lambda: None
) -> Iterator[None]:
    """`dispatch` is called on every tick, and returns what keeps this worker from working, if anything."""
    name = f"{socket.gethostname()}:{os.getpid()}:{token_hex(2)}"
    problem: str | None = None
    suspects: set[int] = set()

    def tick() -> None:
        nonlocal problem
        problem = dispatch()

    def check_in() -> None:
        # After an outage of the database every job looks silent. So one is taken back only if it has
        # stayed silent between two check-ins, both of which could write.
        nonlocal suspects
        earlier, suspects = suspects, set()
        with site.database.write(durable=False) as connection:
            workers.check_in(connection, name, lanes, problem)
        with site.database.read() as connection:
            silent = {job.id for job in jobs.silent(connection)}
        if silent & earlier:
            schedule.take_back_silent_jobs(site.database, earlier)
        suspects = silent

    chores = {tick: min(POLL_SECONDS[lane] for lane in lanes), check_in: _CHECK_IN_SECONDS}
    if "batch" in lanes:
        process.step_back()
        chores[partial(schedule.advance, site.database, site.settings)] = _SCHEDULE_SECONDS
        chores[partial(upkeep.tidy, site)] = _TIDY_SECONDS
    leaving = threading.Event()
    threads = {
        chore: threading.Thread(target=_repeat, args=(chore, seconds, leaving), daemon=True)
        for chore, seconds in chores.items()
    }
    for thread in threads.values():
        thread.start()
    try:
        yield
    finally:
        leaving.set()
        for chore in (tick, check_in):
            threads[chore].join(timeout=2)
        with suppress(UnavailableError), site.database.write() as connection:
            workers.check_out(connection, name)


def _repeat(chore: Callable[[], None], seconds: float, leaving: threading.Event) -> None:
    while not leaving.is_set():
        try:
            chore()
        except Exception as error:  # whatever it was, the chore must outlive it
            log.warning("%s", error, exc_info=not isinstance(error, UnavailableError))
            leaving.wait(_CHECK_IN_SECONDS)
        leaving.wait(seconds)
