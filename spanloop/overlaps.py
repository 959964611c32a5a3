"""Finding the spans that overlap one, among many."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from itertools import accumulate
from operator import attrgetter
from typing import Generic, TypeVar

from spanloop.spans import Span, Suggestion, overlap

Placed = TypeVar("Placed", Span, Suggestion)

_START = attrgetter("start")


class ByPlace(Generic[Placed]):
    def __init__(self, spans: Iterable[Placed] = ()) -> None:
        self.spans: list[Placed] = sorted(spans, key=_START)

    def add(self, span: Placed) -> None:
        insort(self.spans, span, key=_START)

    def overlapping(self, span: Span | Suggestion) -> list[Placed]:
        """Those that start inside it, and the few before it, which is enough unless spans nest deeply."""
        first = bisect_left(self.spans, span.start, key=_START)
        last = bisect_left(self.spans, span.end, key=_START)
        return [other for other in self.spans[max(first - 8, 0) : last] if overlap(other, span)]


def apart_from(spans: Iterable[Placed], others: Iterable[Span]) -> list[Placed]:
    """Those that overlap none of the others, however those nest."""
    ordered = sorted(others)
    furthest_ends = list(accumulate((other.end for other in ordered), max, initial=0))
    return [span for span in spans if furthest_ends[bisect_left(ordered, span.end, key=_START)] <= span.start]
