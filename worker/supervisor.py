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


def start_worker(role: str) -> subprocess.Popen[bytes]:
    """It stops when its standard input is closed."""
    # -P keeps a checkout in the working folder from shadowing the installed package.
    command = [sys.executable, "-P", "-m", f"{__package__}.local", role]
    # A group of its own, so Ctrl+C reaches only us. In a session of its own, Linux would ignore its niceness.
    return subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)


def _keep_running(lane: str, stopping: threading.Event) -> None:
    while not stopping.is_set():
        with start_worker(lane) as child:
            while child.poll() is None and not stopping.wait(0.2):
                pass
        if not stopping.is_set():
            log.warning("The %s worker stopped with status %s. Starting another.", lane, child.returncode)
            stopping.wait(_RESTART_SECONDS)
