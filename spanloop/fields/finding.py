"""Finding a known value in a text, despite spacing, case and format."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter

import regex

from spanloop.fields.letters import Letters
from spanloop.fields.values import Field, Mention, Value, mentions, normalise, read
from spanloop.spans import Span

_START, _END = attrgetter("start"), attrgetter("end")
_OPENING, _CLOSING = regex.compile(r"\p{P}*"), regex.compile(r"(?r)\p{P}*")


class Finder:
    """One text, which is scanned once however many values are sought in it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._scanned: dict[Field, list[Mention]] = {}

    def of_type(self, field: Field) -> list[Mention]:
        if field not in self._scanned:
            self._scanned[field] = mentions(field, self.text)
        return self._scanned[field]

    def find(self, field: Field, value: Value) -> list[Mention]:
        if field.type != "text" and normalise(field, value.shown):
            return [mention for mention in self.of_type(field) if mention.value.key == value.key]
        return [self._with_its_marks(start, end, value) for start, end in self._letters.places(value.key)]

    def finds_all(self, field: Field, values: Iterable[Value]) -> bool:
        return all(self.find(field, value) for value in values)

    def value_at(self, field: Field, start: int, end: int) -> Mention | None:
        """What a span says. One that holds a part of a date or a number, or a little more, means that one."""
        typed = self.of_type(field)
        touched = typed[bisect_right(typed, start, key=_END) : bisect_left(typed, end, key=_START)]
        if touched:
            return max(touched, key=lambda mention: min(mention.end, end) - max(mention.start, start))
        value = read(field, self.text[start:end])
        return value and Mention(start, end, value)

    @cached_property
    def _letters(self) -> Letters:
        return Letters(self.text)

    def _with_its_marks(self, start: int, end: int, value: Value) -> Mention:
        """Take in the full stop of "Inc." or a closing bracket, where the text has it too."""
        opening, closing = _OPENING.match(value.shown), _CLOSING.match(value.shown)
        if opening and self.text.endswith(opening[0], 0, start):
            start -= len(opening[0])
        if closing and self.text.startswith(closing[0], end):
            end += len(closing[0])
        return Mention(start, end, value)


def find(field: Field, text: str, value: Value) -> list[Span]:
    return [Span(start, end, field.name) for start, end, _ in Finder(text).find(field, value)]
