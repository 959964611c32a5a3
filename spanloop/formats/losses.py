"""What several formats can't hold, counted under one wording."""

from collections import Counter
from collections.abc import Iterable

from spanloop.formats.records import Entry
from spanloop.spans import Span


def count_attributes(entry: Entry, notes: Counter[str]) -> None:
    if entry.spans and (count := sum(map(bool, entry.spans.values()))):
        notes["Spans whose further keys this format can't hold"] += count


def without_overlaps(spans: Iterable[Span], notes: Counter[str], note: str) -> list[Span]:
    """In order. Of spans that overlap, the first to begin stays, and of those the longest."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end, span.label)):
        if kept and span.start < kept[-1].end:
            notes[note] += 1
        else:
            kept.append(span)
    return kept
