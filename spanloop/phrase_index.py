"""Finding known phrases in a text, in time that does not grow with their number."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, TypeVar

Meaning = TypeVar("Meaning")


class PhraseIndex(Generic[Meaning]):
    def __init__(self, meanings: Mapping[str, Meaning]) -> None:
        """Each phrase is given as its words, joined by spaces."""
        self._meanings = meanings
        lengths: dict[str, set[int]] = defaultdict(set)
        for phrase in meanings:
            lengths[phrase.partition(" ")[0]].add(phrase.count(" ") + 1)
        self._lengths = {word: sorted(counts, reverse=True) for word, counts in lengths.items()}

    def find(
        self, text: str, offsets: Sequence[tuple[int, int]], words: Sequence[str]
    ) -> Iterator[tuple[int, int, Meaning]]:
        """Whole words only, the longest phrase first from the left, and none that overlap."""
        free_from = 0
        for first, word in enumerate(words):
            if first < free_from or word not in self._lengths:
                continue
            for length in self._lengths[word]:
                last = min(first + length, len(words)) - 1
                start, end = offsets[first][0], offsets[last][1]
                phrase = " ".join(words[first : last + 1])
                if phrase in self._meanings and not inside_word(text, start) and not inside_word(text, end):
                    yield start, end, self._meanings[phrase]
                    free_from = last + 1
                    break


def inside_word(text: str, offset: int) -> bool:
    """Words are cut between letters and digits, but nobody sees the word `B` in `B52`."""
    around = text[offset - 1 : offset + 1] if offset else ""
    return len(around) == 2 and around.isascii() and around.isalnum()
