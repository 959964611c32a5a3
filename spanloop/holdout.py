"""Which documents are only measured on. A hash decides, so a text always falls on the same side."""

from typing import Literal

Split = Literal["train", "dev", "test"]


def is_held_out(fingerprint: int) -> bool:
    return fingerprint % 10 == 0


def split_of(fingerprint: int, held_out: bool) -> Split:
    """Eight, one and one in ten. Held-out documents are the test split, so they never train anything."""
    return "test" if held_out else "dev" if fingerprint % 10 == 1 else "train"
