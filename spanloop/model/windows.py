"""Overlapping windows, through which an encoder reads a text of any length."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Window(NamedTuple):
    """The encoder reads subwords `start` to `end`, and its output is kept from `keep_start` to `keep_end`."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def cut_windows(start: int, end: int, size: int) -> list[Window]:
    """Windows of at most `size` that keep each subword once, with `size / 8` or more of context."""
    if end - start <= size:
        return [Window(start, end, start, end)]
    margin = size // 8
    inner = end - start - 2 * margin
    count = -(-inner // (size - 2 * margin))
    cuts = [start + margin + inner * part // count for part in range(count + 1)]
    return [
        Window(
            cuts[part] - margin,
            cuts[part + 1] + margin,
            cuts[part] if part > 0 else start,
            cuts[part + 1] if part < count - 1 else end,
        )
        for part in range(count)
    ]


def cut_texts(lengths: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    """The windows of texts that lie end to end, in no set order: (windows, 4). Most texts are one window."""
    ends = lengths.cumsum()
    whole = np.stack([ends - lengths, ends] * 2, 1)
    long = whole[lengths > size, :2].tolist()
    return np.vstack([whole[lengths <= size], *(cut_windows(start, end, size) for start, end in long)])
