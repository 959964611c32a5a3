"""Cutting a long document into sentences or paragraphs, in such a way that they can be joined again."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from sentencex import get_sentence_boundaries

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats.records import Piece, Record, piece_id
from spanloop.spans import Span, Suggestion
from spanloop.text import fingerprint

Unit = Literal["sentences", "paragraphs"]

LONG_TEXT_CHARACTERS = 1000
"""Past this, a document takes minutes to read, and the upload page proposes to split."""

_BREAK = r"(?:\r\n|\n|\r(?!\n))"
_BLANK_LINE = re.compile(rf"{_BREAK}[^\S\r\n]*{_BREAK}")
_LINE_END = re.compile(_BREAK)
_ENCLOSING = re.compile(r"""["'`“”„‘’‚«»‹›()\[\]{}<>「」『』（）《》〈〉【】]""")
_INK = re.compile(r"\S")


def find_cuts(records: Sequence[Record], unit: Unit) -> list[int]:
    """Where the second and later pieces of the records' one text start. None lies inside anyone's span."""
    text = records[0].text
    if unit == "sentences":
        candidates = list(_sentence_starts(text))
    else:  # without blank lines, each line is a paragraph
        pattern = _BLANK_LINE if _BLANK_LINE.search(text.strip()) else _LINE_END
        candidates = [match.end() for match in pattern.finditer(text)]
    spans = sorted((span for record in records for span in _all_spans(record)), key=lambda span: -span.start)
    starts: list[int] = []
    reach = 0
    for candidate in [0, *candidates]:
        if starts and candidate <= starts[-1]:
            continue
        if not (ink := _INK.search(text, candidate)):
            break
        while spans and spans[-1].start < ink.start():
            reach = max(reach, spans.pop().end)
        if reach <= ink.start():
            starts.append(ink.start())
    return starts[1:]


def _sentence_starts(text: str) -> Iterator[int]:
    """The splitter never cuts between quotes or brackets, so a stray one would swallow pages."""
    for sentence in get_sentence_boundaries("en", text):
        offset, long_text = sentence["start_index"], sentence["text"]
        yield offset
        if len(long_text) > LONG_TEXT_CHARACTERS:
            masked = _ENCLOSING.sub(" ", long_text)
            for inner in get_sentence_boundaries("en", masked)[1:]:
                ink = _INK.search(masked, inner["start_index"])
                start = ink.start() if ink else 0
                # An opening quote goes with its sentence.
                while start and _ENCLOSING.match(long_text, start - 1):
                    start -= 1
                yield offset + start


def cut(record: Record, cuts: Sequence[int]) -> list[Record]:
    if not cuts:
        return [record]
    if len(piece_id(record.id, len(cuts) + 1)) > limits.ID_CHARACTERS:
        raise InputError(
            f"the id leaves no room to number its pieces within {limits.ID_CHARACTERS} characters."
        )
    lead = len(record.text) - len(record.text.lstrip())
    starts = [lead, *cuts]
    source_hash = f"{fingerprint(record.text):x}"
    pieces = []
    for number, (start, end) in enumerate(pairwise([*starts, len(record.text)]), 1):
        text = record.text[start:end].rstrip()
        place = Piece(
            of=record.id,
            number=number,
            count=len(starts),
            start=start,
            before=record.text[:lead] if number == 1 else "",
            after=record.text[start + len(text) : end],
            fingerprint=source_hash,
        )
        pieces.append(
            replace(
                record,
                id=piece_id(record.id, number),
                text=text,
                piece=place,
                reviews=[replace(verdict, spans={}, rejected=[], origins={}) for verdict in record.reviews],
                suggestions=None if record.suggestions is None else [],
                suggestion_keys={},
                notes=record.notes if number == 1 else [],
                warnings=record.warnings if number == 1 else [],
                pdf=record.pdf if number == 1 else None,
            )
        )

    def locate(span: Span | Suggestion) -> tuple[Record, Span]:
        index = bisect_right(starts, span.start) - 1
        moved = Span(span.start - starts[index], span.end - starts[index], span.label)
        if moved.end > len(pieces[index].text):
            raise InputError(
                f"span {span.start}–{span.end} crosses a place where {record.id!r} is already cut. "
                "Shorten the span, or use a project in which the document is not split."
            )
        return pieces[index], moved

    for position, verdict in enumerate(record.reviews):
        for span, extra in verdict.spans.items():
            piece, moved = locate(span)
            piece.reviews[position].spans[moved] = extra
            if verdict.origins:
                piece.reviews[position].origins[moved] = verdict.origins[span]
        for piece, moved in map(locate, verdict.rejected):
            piece.reviews[position].rejected.append(moved)
    for suggestion in record.suggestions or ():
        piece, moved = locate(suggestion)
        piece.suggestions = [
            *(piece.suggestions or ()),
            suggestion._replace(start=moved.start, end=moved.end),
        ]
        if keys := record.suggestion_keys.get(suggestion.span):
            piece.suggestion_keys[moved] = keys
    return pieces


def _all_spans(record: Record) -> Iterator[Span | Suggestion]:
    yield from record.suggestions or ()
    for verdict in record.reviews:
        yield from (*verdict.spans, *verdict.rejected)
