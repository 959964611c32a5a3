"""A text without its case, spaces and punctuation, and the way back to its offsets."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import regex
from numpy.typing import NDArray

from spanloop.text import word_offsets

_AND = regex.compile(
    r"(?i)(?<=\S\s+)and(?=\s+\S)"
)  # "&" is punctuation, and the two are written for each other


class _Table(dict[int, str]):
    """For `str.translate`, filled as characters are met."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        self[code] = converted = self._convert(chr(code))
        return converted


def _kept(character: str) -> str:
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(each for each in folded if unicodedata.category(each)[0] not in "PZC")


_LETTERS = _Table(_kept)
_LENGTHS = _Table(lambda character: chr(len(_kept(character))))


class Letters:
    def __init__(self, text: str) -> None:
        self.text = text
        self._without_and = _AND.sub("   ", text)
        self.key = self._without_and.translate(_LETTERS)

    def places(self, key: str) -> Iterator[tuple[int, int]]:
        """Where whole words of the text have this key."""
        position = self.key.find(key) if key else -1
        while position >= 0:
            first, last = self._ends.searchsorted([position, position + len(key) - 1], "right").tolist()
            whole = self._is_edge(first) and self._is_edge(last + 1)
            if whole:
                yield first, last + 1
            position = self.key.find(key, position + (len(key) if whole else 1))

    @cached_property
    def _ends(self) -> NDArray[np.int64]:
        """For each character, how much of the key has been written once it is read."""
        return np.frombuffer(self._without_and.translate(_LENGTHS).encode(), np.uint8).cumsum(dtype=np.int64)

    def _is_edge(self, offset: int) -> bool:
        return offset == 0 or word_offsets(self.text[offset - 1 : offset + 1]) != [(0, 2)]
