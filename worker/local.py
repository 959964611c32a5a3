"""A worker without Redis: it claims the next job row. `serve` runs one for each lane."""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import closing

from spanloop import process
from spanloop.errors import SpanloopError
from spanloop.site import Site, open_site

from . import relief, stopping
from .jobs import run_next
from .presence import POLL_SECONDS, present
from .run import log


def work(site: Site, lane: str) -> None:
    with (
        closing(relief.Relief(site)) as second,
        present(site, [lane], second.start_if_needed if lane == "batch" else lambda: None),
    ):
        while not stopping.requested.is_set():
            if not run_next(site, lane):
                time.sleep(POLL_SECONDS[lane])


def _stop_with_parent() -> None:
    """Standard input is a pipe from the parent. It closes however that ends, `kill -9` included."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    process.tune()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    log.setLevel(logging.INFO)
    stopping.stop_on_signals()
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        if sys.argv[1] == relief.ROLE:
            relief.work(open_site())
        else:
            work(open_site(), sys.argv[1])
    except SpanloopError as error:
        sys.exit(str(error))
