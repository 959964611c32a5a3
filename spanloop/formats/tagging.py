"""Between spans over a text and tags over its tokens."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

from spanloop.formats.marks import Mark
from spanloop.spans import Span
from spanloop.text import word_offsets

Token = tuple[int, int]

OUTSIDE = "O"
_PREFIXED = re.compile(r"([BIESLUM])[-_](.+)")
_SUFFIXED = re.compile(r"(.+)-([BI])")
_UNTYPED = "Entity"


@lru_cache(maxsize=4096)
def split_tag(tag: str) -> tuple[str, str]:
    """Its position, such as B or I, and its label. A bare label, as in the IO scheme, has no position."""
    if tag == OUTSIDE:
        return OUTSIDE, ""
    if tag in ("B", "I", "E", "S"):
        return tag, _UNTYPED
    if match := _PREFIXED.fullmatch(tag):
        return match[1], match[2]
    if match := _SUFFIXED.fullmatch(tag):
        return match[2], match[1]
    return "", tag


def marks_of(tokens: Sequence[Token], tags: Sequence[str]) -> list[Mark]:
    """One rule reads IO, IOB1, IOB2, IOBES and BILOU: a tag goes on with a span unless it can't."""
    marks: list[Mark] = []
    unfinished = None
    for (start, end), tag in zip(tokens, tags, strict=True):
        if tag == OUTSIDE:
            unfinished = None
            continue
        position, label = split_tag(tag)
        if label == unfinished and position not in ("B", "S", "U"):
            start = marks.pop().start
        marks.append(Mark(start, end, label))
        unfinished = None if position in ("E", "L", "S", "U") else label
    return marks


def place_words(words: Sequence[str], text: str | None, notes: list[str]) -> tuple[str, list[Token]]:
    """In the given text if they spell it, or else in a text of the words with a space between each."""
    if text is not None:
        if (tokens := _found_in(text, words)) is not None:
            return text, tokens
        notes.append("Texts that their tokens do not spell, replaced by the tokens with spaces between")
    ends = accumulate(len(word) + 1 for word in words)
    return " ".join(words), [(end - 1 - len(word), end - 1) for word, end in zip(words, ends, strict=True)]


def _found_in(text: str, words: Sequence[str]) -> list[Token] | None:
    tokens, at = [], 0
    for word in words:
        start = text.find(word, at)
        if start < 0 or text[at:start].strip():
            return None
        at = start + len(word)
        tokens.append((start, at))
    return None if text[at:].strip() else tokens


def tokenise(text: str, spans: Iterable[Span]) -> list[Token]:
    """Words, cut again wherever a span begins or ends inside one."""
    tokens = word_offsets(text)
    starts, ends = {start for start, _ in tokens}, {end for _, end in tokens}
    cuts = {edge for span in spans for edge in span[:2] if edge not in starts and edge not in ends}
    return list(zip(sorted(starts | cuts), sorted(ends | cuts), strict=True)) if cuts else tokens


def token_range(tokens: Sequence[Token], span: Span) -> tuple[int, int]:
    return bisect_left(tokens, (span.start,)), bisect_left(tokens, (span.end,))


def iob2_tags(tokens: Sequence[Token], spans: Iterable[Span]) -> list[str]:
    """The spans must not overlap."""
    tags = [OUTSIDE] * len(tokens)
    for span in spans:
        first, after = token_range(tokens, span)
        tags[first:after] = [f"B-{span.label}"] + [f"I-{span.label}"] * (after - first - 1)
    return tags
