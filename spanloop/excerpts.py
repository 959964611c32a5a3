"""A short stretch of a text, cut into plain and marked pieces for a list or a preview."""

from collections.abc import Iterable
from typing import NamedTuple

from spanloop.spans import Span, Suggestion

_LEAD_CHARACTERS = 60


class Piece(NamedTuple):
    text: str
    label: str | None = None
    confidence: float | None = None


def excerpt(text: str, spans: Iterable[Span | Suggestion], length: int, around: int = 0) -> list[Piece]:
    """The opening, or the stretch at this offset. Of overlapping spans it shows the outermost."""
    position = max(around - _LEAD_CHARACTERS, 0)
    end = position + length
    pieces = [Piece("…")] if position else []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if position <= span.start < end:
            confidence = span.confidence if isinstance(span, Suggestion) else None
            pieces += [
                Piece(text[position : span.start]),
                Piece(text[span.start : min(span.end, end)], span.label, confidence),
            ]
            position = span.end
    return [*pieces, Piece(text[position:end] + ("…" if end < len(text) else ""))]
