"""Candidates for a text field whose values are whole lines near the top, as in a letterhead."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import regex

from spanloop.fields.finding import Finder
from spanloop.fields.values import Field, Mention, Value, as_text

_LINE = regex.compile(r"\S(?:[^\n]*\S)?")
_TOP_LINES = 40
_LONGEST_LINE = 200
_USUAL_SHARE = 0.97


class LineRuns(NamedTuple):
    starts: int
    """A run starts in one of the first so many lines."""
    longest: int

    def within(self, text: str) -> Iterator[Mention]:
        lines = _top_lines(text)
        for first, (start, _) in enumerate(lines[: self.starts]):
            for _, end in lines[first : first + self.longest]:
                if end - start <= self.longest * _LONGEST_LINE and (value := as_text(text[start:end])):
                    yield Mention(start, end, value)


def usual_runs(field: Field, sightings: Iterable[tuple[Finder, tuple[Value, ...]]]) -> LineRuns | None:
    """None unless most of the known values are such lines."""
    runs, count = [], 0
    for finder, values in sightings:
        for value in values:
            count += 1
            lines = _top_lines(finder.text)
            for start, end, _ in finder.find(field, value)[:1]:
                own = [number for number, line in enumerate(lines) if line[0] < end and start < line[1]]
                whole = own and as_text(finder.text[lines[own[0]][0] : lines[own[-1]][1]])
                if whole and whole.key == value.key:
                    runs.append((own[0] + 1, len(own)))
    if 2 * len(runs) <= count:
        return None
    return LineRuns(*(sorted(each)[int(_USUAL_SHARE * len(runs))] for each in zip(*runs, strict=True)))


def _top_lines(text: str) -> list[tuple[int, int]]:
    return [line.span() for line in islice(_LINE.finditer(text), _TOP_LINES)]
