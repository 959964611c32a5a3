"""Lining up a text's words, which the lattice tags, with the subwords that the encoder reads."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
from tokenizers import Tokenizer

from spanloop.model.words import Indices, Shape, find_words

# The tokenizer needs hundreds of bytes a character, so it gets a long text in slices.
WORDS_PER_SLICE = 2_000
CHARACTERS_AT_ONCE = 500_000
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Tokenized:
    """One text, or several end to end, ready for the model. A text with any word has at least one subword."""

    offsets: Indices
    """(words, 2): start and end in its own text."""
    shapes: Indices
    """(words, 4)"""
    edges: Indices
    """(words, 2): the positions in `subwords` of each word's first and last."""
    subwords: Indices
    """(subwords,): vocabulary ids, without special tokens."""
    owners: Indices
    """(subwords,): the word that each belongs to or precedes."""
    word_counts: Indices
    """(texts,)"""
    subword_counts: Indices
    """(texts,)"""

    def offsets_by_text(self) -> list[Indices]:
        ends = self.word_counts.cumsum().tolist()
        return [self.offsets[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def tokenize(tokenizer: Tokenizer, *texts: str) -> Tokenized:
    """Many short texts take far less time together than one by one."""
    whole = "\n" + "\n".join(texts) + "\n"
    offsets, cases, gaps = find_words(whole)  # offsets: (words, 2), in `whole`
    text_starts = _array([1, *(len(text) + 1 for text in texts)]).cumsum()  # (texts + 1,)
    word_bounds = offsets[:, 0].searchsorted(text_starts)  # (texts + 1,)
    text_of = np.arange(len(texts)).repeat(np.diff(word_bounds))  # (words,)

    starts_slice = (np.arange(len(offsets)) - word_bounds[text_of]) % WORDS_PER_SLICE == 0
    slices = np.stack([offsets[starts_slice, 0], offsets[np.roll(starts_slice, -1), 1]], 1)
    subwords, covers = _subwords(tokenizer, whole, slices)
    subword_bounds = covers[:, 0].searchsorted(text_starts - 1)  # (texts + 1,)
    first = covers[:, 1].searchsorted(offsets[:, 0], "right")
    last = covers[:, 0].searchsorted(offsets[:, 1]) - 1

    shapes = np.empty((len(offsets), 4), np.int64)
    shapes[:, 0] = cases
    # The last word is followed by a line break, as the first follows one.
    shapes[:, 1] = np.roll(gaps, 1) + (Shape.ATTACHED - Shape.BEFORE_ATTACHED)
    shapes[:, 3] = gaps
    shared = first[1:] <= last[:-1]
    shapes[:, 2] = Shape.OWN_SUBWORDS
    shapes[1:, 2] += shared
    shapes[:-1, 2] += 2 * shared
    # Such a word, say NUL or a zero-width space, is read through the subwords on either side.
    shapes[first > last, 2] = Shape.DROPPED

    edges = np.stack([first, last], 1).clip(
        subword_bounds[text_of, None], subword_bounds[text_of + 1, None] - 1
    )
    subword_counts = np.diff(subword_bounds)
    owners = np.minimum(
        last.searchsorted(np.arange(len(subwords))), word_bounds[1:].repeat(subword_counts) - 1
    )
    own_offsets = offsets - text_starts[text_of, None]
    return Tokenized(own_offsets, shapes, edges, subwords, owners, np.diff(word_bounds), subword_counts)


def _subwords(tokenizer: Tokenizer, text: str, slices: Indices) -> tuple[Indices, Indices]:
    """Vocabulary ids, (subwords,), and the start and end of each in the text, (subwords, 2)."""
    text = _SURROGATE.sub("\ufffd", text)
    ids, covers = [], []
    for some in np.split(slices, np.flatnonzero(np.diff(slices[:, 0] // CHARACTERS_AT_ONCE)) + 1):
        # Byte-level vocabularies know a word best with a space before it.
        pieces = [" " + text[start:end] for start, end in some.tolist()]
        encodings = tokenizer.encode_batch(pieces, add_special_tokens=False)
        # If the tokenizer drops everything, any one subword gives the words something to be read through.
        ids.append(_array(chain.from_iterable(each.ids or [0] for each in encodings)))
        pairs = chain.from_iterable(each.offsets or [(0, 0)] for each in encodings)
        shifts = (some[:, :1] - 1).repeat(_array(len(each) or 1 for each in encodings), 0)
        covers.append(_array(chain.from_iterable(pairs)).reshape(-1, 2) + shifts)
    return np.concatenate(ids), np.maximum.accumulate(np.concatenate(covers))


def _array(numbers: Iterable[int]) -> Indices:
    return np.fromiter(numbers, np.int64)
