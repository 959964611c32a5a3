"""How our own processes are set up. A program that only imports the library is left as it is."""

import atexit
import gc
import os

_NICENESS = 5


def tune() -> None:
    # Torch's threads otherwise spin while they wait, and all but stop when another program takes a core.
    # It reads this once, when it loads.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # With Python's own threshold, a batch of records lives long enough to set off full collections, which
    # walk every loaded library and took a fifth of an import's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # or exiting takes a second, once torch is loaded


def settle_in() -> None:
    """For the server, once it is loaded. Garbage is then sought among few objects, and so often."""
    gc.freeze()
    gc.set_threshold(2000)


def step_back() -> None:
    """Let annotators' requests have the processor first. Threads and children started later inherit it."""
    os.setpriority(os.PRIO_PROCESS, 0, max(os.getpriority(os.PRIO_PROCESS, 0), _NICENESS))
