"""Keeping documents that would teach the same thing from standing together at the head of the queue."""

from heapq import nsmallest
from zlib import crc32

from spanloop.text import fold, gaps_and_words

# A long text is known by a sample of its word triples, the same sample as any near copy of it gives.
_MOST_TRIPLES = 48
_MOST_CHARACTERS = 20_000
# Copies differ a little in worth, and the better one may be scored later.
_ABOUT_AS_GOOD = 0.7
_SHARED_BY_CHANCE = 0.4
_LEAST_NOVELTY = 0.05
_MOST_REMEMBERED = 500_000


class Spreader:
    """Give it documents in falling order of worth, as far as that is known."""

    def __init__(self) -> None:
        self._best_with: dict[int, float] = {}

    def novelty(self, text: str, worth: float) -> float:
        """1 for a new text, and near 0 for a copy of one that is worth about as much or more."""
        if len(self._best_with) > _MOST_REMEMBERED:
            self._best_with.clear()
        triples = _triples(text)
        shared = sum(self._best_with.get(triple, -1) >= _ABOUT_AS_GOOD * worth for triple in triples)
        for triple in triples:
            self._best_with[triple] = max(worth, self._best_with.get(triple, 0))
        return min(1, max(_LEAST_NOVELTY, (1 - shared / len(triples)) / (1 - _SHARED_BY_CHANCE)))


def _triples(text: str) -> list[int]:
    """Hashed, and with all numbers alike, since texts from one template differ mostly in those."""
    words = ["0" if word.isdigit() else word for word in gaps_and_words(fold(text[:_MOST_CHARACTERS]))[1::2]]
    triples = (" ".join(words[first : first + 3]) for first in range(max(1, len(words) - 2)))
    return nsmallest(_MOST_TRIPLES, {crc32(triple.encode(errors="replace")) for triple in triples})
