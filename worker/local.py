"""A worker without Redis: it claims the next job row. `serve` runs one for each lane."""

import logging
import os
import signal
import sys
import threading
import time

from spanloop.errors import UnavailableError
from spanloop.site import open_site
from spanloop.store import jobs

from . import stopping
from .jobs import run_job
from .presence import POLL_SECONDS, present
from .run import log


def work(lane: str) -> None:
    site = open_site()
    with present(site, [lane]):
        while not stopping.requested.is_set():
            try:
                with site.database.read() as connection:
                    waiting = jobs.ready(connection, [lane])
                if waiting:
                    run_job(site, waiting[0].id)
                    continue
            except UnavailableError as error:
                log.warning("%s", error)
                time.sleep(3)
            time.sleep(POLL_SECONDS[lane])


def _stop_with_parent() -> None:
    """Standard input is a pipe from `serve`. It closes however `serve` ends, `kill -9` included."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    log.setLevel(logging.INFO)
    stopping.stop_on_signals()
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    work(sys.argv[1])
