"""How our own processes are set up. A program that only imports the library is left as it is."""

import atexit
import ctypes
import gc
import os
import platform

_NICENESS = 10
_M_ARENA_MAX = -8


def tune() -> None:
    # Torch's threads otherwise spin while they wait, and all but stop when another program takes a core.
    # It reads this once, when it loads.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # With Python's own threshold, a batch of records lives long enough to set off full collections, which
    # walk every loaded library and took a fifth of an import's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # or exiting takes a second, once torch is loaded


def settle_in() -> None:
    """Keep the server small. Call it once everything is loaded, and before any thread starts."""
    # glibc would give each thread a heap of its own, which keeps all that the thread has ever needed.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    gc.freeze()  # garbage is then sought among few objects, so it can be sought often
    gc.set_threshold(2000)


def step_back() -> None:
    """Let annotators' requests have the processor first. Threads and children started later inherit it."""
    os.setpriority(os.PRIO_PROCESS, 0, max(os.getpriority(os.PRIO_PROCESS, 0), _NICENESS))
