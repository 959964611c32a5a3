"""A text without its case, spaces and punctuation, and the way back to its offsets."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import regex
from numpy.typing import NDArray

from spanloop.text import word_offsets

_AND = regex.compile(r"(?i)\band(?<=\S\s+and)(?=\s+\S)")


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


def _translated(text: str, table: _Table) -> str:
    """The word "and" goes the way of "&", which is punctuation, since one is written for the other."""
    return _AND.sub("   ", text).translate(table)


class Letters:
    def __init__(self, text: str) -> None:
        self.text = text
        self.key = _translated(text, _LETTERS)

    def places(self, key: str) -> Iterator[tuple[int, int]]:
        """Where whole words of the text have this key."""
        position = self.key.find(key) if key else -1
        while position >= 0:
            first, last = self._ends.searchsorted(
                np.array([position, position + len(key) - 1], np.int32), "right"
            ).tolist()
            whole = self._is_edge(first) and self._is_edge(last + 1)
            if whole:
                yield first, last + 1
            position = self.key.find(key, position + (len(key) if whole else 1))

    @cached_property
    def _ends(self) -> NDArray[np.int32]:
        """For each character, how much of the key has been written once it is read."""
        return np.frombuffer(_translated(self.text, _LENGTHS).encode(), np.uint8).cumsum(dtype=np.int32)

    def _is_edge(self, offset: int) -> bool:
        return offset == 0 or word_offsets(self.text[offset - 1 : offset + 1]) != [(0, 2)]
