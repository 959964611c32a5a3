"""The child processes that run jobs when there is no Redis."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from spanloop.store.jobs import LANES

from .run import log

_RESTART_SECONDS = 2


@contextmanager
def local_workers() -> Iterator[None]:
    """One for each lane, started again if it dies."""
    stopping = threading.Event()
    threads = [threading.Thread(target=_keep_running, args=(lane, stopping), daemon=True) for lane in LANES]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def _keep_running(lane: str, stopping: threading.Event) -> None:
    # -P keeps a checkout in the working folder from shadowing the installed package.
    command = [sys.executable, "-P", "-m", f"{__package__}.local", lane]
    while not stopping.is_set():
        # Its own session, so Ctrl+C reaches only us. Leaving the block closes its pipe, and it stops.
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as child:
            while child.poll() is None and not stopping.wait(0.2):
                pass
        if not stopping.is_set():
            log.warning("The %s worker stopped with status %s. Starting another.", lane, child.returncode)
            stopping.wait(_RESTART_SECONDS)
