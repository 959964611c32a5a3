"""A text's words and their shapes, from arrays of its characters, with no Python step for each word."""

from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from spanloop.text import word_offsets

Indices = NDArray[np.int64]
Traits = NDArray[np.uint16]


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


# How a character makes words: not at all, in a run of its kind, alone, or depending on its neighbours.
_SPACE, _LINE_BREAK, _LETTER, _NUMERAL, _ALONE, _COMBINING = (1 << bit for bit in range(6))
# What `str` says of it. The last is a capital after a cased character, or a small letter after any other.
_LOWER, _UPPER, _TITLE, _HAS_LOWER, _DIGIT, _ALPHA, _BREAKS_TITLE = (1 << bit for bit in range(6, 13))
_CASED = _LOWER | _UPPER | _TITLE

# By code point, filled in as characters are met.
_known_traits: Traits = np.zeros(0x110000, np.uint16)


def find_words(text: str) -> tuple[Indices, Indices, Indices]:
    """The `word_offsets`, (words, 2), the shape of each word's case, and that of the gap that follows it.

    The text must start and end with a line break.
    """
    traits = _traits_of(text)
    starts, ends = _edges(text, traits)
    after_cased = np.roll(traits, 1) & _CASED > 0
    after_cased[starts] = False
    traits[(traits & _CASED > 0) & (after_cased != (traits & _LOWER > 0))] |= _BREAKS_TITLE
    first, held = traits[starts], np.bitwise_or.reduceat(traits, starts)  # of a word and the gap after it
    cases = {
        Shape.LOWER: held & _CASED == _LOWER,
        Shape.TITLE: (held & _CASED > 0) & (held & _BREAKS_TITLE == 0),
        Shape.UPPER: held & _CASED == _UPPER,
        Shape.DIGITS: first & _DIGIT > 0,
        Shape.SYMBOL: first & _ALPHA == 0,
        Shape.MIXED: held & _HAS_LOWER > 0,
    }
    gaps = {Shape.BEFORE_LINE_BREAK: held & _LINE_BREAK > 0, Shape.BEFORE_SPACE: traits[ends] & _SPACE > 0}
    return (
        np.stack([starts, ends], 1),
        _first_that_fits(cases, Shape.CASELESS),
        _first_that_fits(gaps, Shape.BEFORE_ATTACHED),
    )


def _first_that_fits(shapes: dict[Shape, NDArray[np.bool_]], otherwise: Shape) -> Indices:
    return np.select(list(shapes.values()), [shape.value for shape in shapes], otherwise.value)


def _edges(text: str, traits: Traits) -> tuple[Indices, Indices]:
    inked = traits & _SPACE == 0
    joins_previous = traits & np.roll(traits, 1) & (_LETTER | _NUMERAL) > 0
    is_first, is_last = inked & ~joins_previous, inked & ~np.roll(joins_previous, -1)
    # No word crosses a line break, so only the lines with a combining character need the full rules.
    breaks = np.flatnonzero(traits & _LINE_BREAK)
    for line in np.unique(breaks.searchsorted(np.flatnonzero(traits & _COMBINING))).tolist():
        start, end = breaks[line - 1 : line + 1].tolist()
        firsts, pasts = start + np.array(word_offsets(text[start:end])).T
        is_first[start:end] = is_last[start:end] = False
        is_first[firsts] = is_last[pasts - 1] = True
    return np.flatnonzero(is_first), np.flatnonzero(is_last) + 1


def _traits_of(text: str) -> Traits:
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    traits = _known_traits.take(points)
    if traits.all():
        return traits
    for point in np.unique(points[traits == 0]).tolist():
        _known_traits[point] = _part_in_words(chr(point)) | _case_traits(chr(point))
    return _known_traits.take(points)


def _part_in_words(character: str) -> int:
    """Found by trial, so that `word_offsets` alone says what a word is."""

    def joins(first: str, second: str) -> bool:
        return word_offsets(first + second) == [(0, 2)]

    if not word_offsets(character):
        return _SPACE | _LINE_BREAK * (character == "\n")
    letter, numeral = joins("a", character), joins("1", character)
    if (letter and numeral) or joins("가", character) or joins(character, "-"):
        return _COMBINING
    if letter or numeral:
        return _LETTER if letter else _NUMERAL
    return _COMBINING if joins(character, character) else _ALONE


def _case_traits(character: str) -> int:
    return (
        _LOWER * character.islower()
        | _UPPER * character.isupper()
        | _TITLE * (character.istitle() and not character.isupper())
        | _HAS_LOWER * (character.lower() != character)
        | _DIGIT * character.isdigit()
        | _ALPHA * character.isalpha()
    )
