"""Batches of similar length under a budget that shrinks when memory runs out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch

from spanloop.errors import ShortOfMemoryError

Result = TypeVar("Result")

SMALLEST_BUDGET = 32


def batches_by_length(lengths: Sequence[int], budget: float) -> Iterator[list[int]]:
    """Positions in `lengths`, longest first, in batches that fit the budget when padded.

    An item that exceeds the budget is a batch by itself.
    """
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        size = max(1, int(budget // max(1, lengths[order[start]])))
        yield order[start : start + size]
        start += size


@dataclass(slots=True)
class TokenBudget:
    """How many subwords, padding included, the encoder reads at once."""

    tokens: int

    def run(self, work: Callable[[], Result]) -> Result:
        """Call `work`, and again with half the budget each time that it runs out of memory."""
        while True:
            try:
                return work()
            except (MemoryError, RuntimeError) as error:
                if not is_out_of_memory(error):
                    raise
            # Only here, past the handler, has the traceback let go of the failed attempt's tensors.
            torch.cuda.empty_cache()
            if self.tokens <= SMALLEST_BUDGET:
                raise ShortOfMemoryError(
                    "The model ran out of memory even on the smallest batch. "
                    "Free some memory, choose a smaller encoder, or split very long documents."
                )
            self.tokens //= 2


def is_out_of_memory(error: Exception) -> bool:
    # On the CPU, torch raises a plain RuntimeError that names its allocator.
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error)
