"""Lining up a text's words, which the lattice tags, with the subwords that the encoder reads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from spanloop.text import word_offsets

Indices = NDArray[np.int64]

# The tokenizer needs hundreds of bytes a character, so it gets a long text in slices.
WORDS_PER_SLICE = 2_000
_SURROGATE = re.compile("[\ud800-\udfff]")


class Shape(IntEnum):
    """What a tokenizer may hide about a word. Each word has one shape from each group.

    Saved models depend on these numbers.
    """

    LOWER = 0
    TITLE = auto()
    UPPER = auto()
    MIXED = auto()
    CASELESS = auto()
    DIGITS = auto()
    SYMBOL = auto()

    ATTACHED = auto()
    AFTER_SPACE = auto()
    AFTER_LINE_BREAK = auto()

    OWN_SUBWORDS = auto()
    SHARES_WITH_PREVIOUS = auto()
    SHARES_WITH_NEXT = auto()
    SHARES_WITH_BOTH = auto()
    DROPPED = auto()

    BEFORE_ATTACHED = auto()
    BEFORE_SPACE = auto()
    BEFORE_LINE_BREAK = auto()


@dataclass(frozen=True, slots=True)
class Tokenized:
    """One text, ready for the model. A text with any word has at least one subword."""

    offsets: Indices
    """(words, 2): start and end in the text."""
    shapes: Indices
    """(words, 4)"""
    edges: Indices
    """(words, 2): the positions in `subwords` of each word's first and last."""
    subwords: Indices
    """(subwords,): vocabulary ids, without special tokens."""
    owners: Indices
    """(subwords,): the word that each belongs to or precedes."""


def tokenize(tokenizer: Tokenizer, text: str) -> Tokenized:
    words = word_offsets(text)
    offsets = _pairs(words)
    subwords, covers = _subwords(tokenizer, text, offsets)
    first = covers[:, 1].searchsorted(offsets[:, 0], "right")
    last = covers[:, 0].searchsorted(offsets[:, 1]) - 1

    shapes = np.empty((len(words), 4), np.int64)
    shapes[:, 0] = [_case(text[start:end]) for start, end in words]
    shapes[:1, 1] = Shape.AFTER_LINE_BREAK
    shapes[1:, 1] = [_gap(text[end:start]) for (_, end), (start, _) in pairwise(words)]
    shapes[:, 3] = np.roll(shapes[:, 1], -1) + (Shape.BEFORE_ATTACHED - Shape.ATTACHED)
    shared = first[1:] <= last[:-1]
    shapes[:, 2] = Shape.OWN_SUBWORDS
    shapes[1:, 2] += shared
    shapes[:-1, 2] += 2 * shared
    # Such a word, say NUL or a zero-width space, is read through the subwords on either side.
    shapes[first > last, 2] = Shape.DROPPED

    edges = np.stack([first, last], 1).clip(0, len(subwords) - 1)
    owners = np.minimum(last.searchsorted(np.arange(len(subwords))), len(words) - 1)
    return Tokenized(offsets, shapes, edges, subwords, owners)


def _subwords(tokenizer: Tokenizer, text: str, offsets: Indices) -> tuple[Indices, Indices]:
    """Vocabulary ids, (subwords,), and the start and end of each in the text, (subwords, 2)."""
    ids, covers = [np.empty(0, np.int64)], [_pairs([])]
    for word in range(0, len(offsets), WORDS_PER_SLICE):
        words = offsets[word : word + WORDS_PER_SLICE]
        start, end = words[0, 0], words[-1, 1]
        # Byte-level vocabularies know a word best with a space before it.
        piece = " " + _SURROGATE.sub("\ufffd", text[start:end])
        encoding = tokenizer.encode(piece, add_special_tokens=False)
        # If the tokenizer drops everything, any one subword gives the words something to be read through.
        ids.append(np.array(encoding.ids or [0], np.int64))
        covers.append(_pairs(encoding.offsets or [(0, 0)]) + (start - 1))
    return np.concatenate(ids), np.maximum.accumulate(np.concatenate(covers))


def _pairs(pairs: Sequence[tuple[int, int]]) -> Indices:
    return np.fromiter(chain.from_iterable(pairs), np.int64, 2 * len(pairs)).reshape(-1, 2)


def _case(word: str) -> Shape:
    if word.islower():
        return Shape.LOWER
    if word.istitle():
        return Shape.TITLE
    if word.isupper():
        return Shape.UPPER
    if word[0].isdigit():
        return Shape.DIGITS
    if not word[0].isalpha():
        return Shape.SYMBOL
    return Shape.CASELESS if word.lower() == word else Shape.MIXED


def _gap(whitespace: str) -> Shape:
    if not whitespace:
        return Shape.ATTACHED
    return Shape.AFTER_LINE_BREAK if "\n" in whitespace else Shape.AFTER_SPACE
