"""How our own processes are set up. A program that only imports the library is left as it is."""

import gc
import os


def tune() -> None:
    # Torch's threads otherwise spin while they wait, and all but stop when another program takes a core.
    # It reads this once, when it loads.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # With Python's own threshold, a batch of records lives long enough to set off full collections, which
    # walk every loaded library and took a fifth of an import's time.
    gc.set_threshold(50_000)
