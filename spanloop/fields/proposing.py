"""Proposing a field's type, and a project's way of writing dates and numbers, from what is known."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import regex
from babel.numbers import list_currencies

from spanloop.fields import dates, numbers
from spanloop.fields.finding import Finder
from spanloop.fields.values import Field, FieldType, known_values, mentions, plain_values

_TYPED_SHARE = 0.8
_MANY_SHARE = 0.05
_AFTER_A_DATE = regex.compile(r"(?i)T?\d\d?:\d\d[\d:.+-]*\s?(?:Z|[ap]m)?|\b(?:the|\p{L}+day)\b")
_LETTERS_AND_DIGITS = regex.compile(r"[\p{L}\d]+")


def propose(given: Sequence[Any]) -> tuple[FieldType, bool]:
    """The type, and whether there are many values, from what each document gives for one field."""
    per_document = [values for each in given if (values := plain_values(each))]
    values = [raw for own in per_document for raw in own]
    several = sum(len(set(own)) > 1 for own in per_document)
    many = several > _MANY_SHARE * len(per_document)
    kinds: tuple[FieldType, ...] = ("date", "duration", "number")
    for kind in kinds:
        if values and sum(_is_a(kind, raw) for raw in values) >= _TYPED_SHARE * len(values):
            return kind, many
    return "text", many


def _is_a(kind: FieldType, raw: str | float) -> bool:
    """Whether that is all that it is: an address holds a number too."""
    written = str(raw).strip()
    for day_first in (True, False):
        found = mentions(Field("", kind, day_first=day_first), written)
        if len(found) == 1:
            inside = written[found[0].start : found[0].end]
            rest = f"{written[: found[0].start]} {written[found[0].end :]}"
            if kind == "number":
                return _is_an_amount(inside, rest)
            return not _LETTERS_AND_DIGITS.search(_AFTER_A_DATE.sub("", rest))
    return False


def _is_an_amount(digits: str, rest: str) -> bool:
    """Not a code, such as 00123 or INV-77, in which every character counts."""
    unit = "".join(_LETTERS_AND_DIGITS.findall(rest))
    if regex.match(r"0\d", digits) or regex.search(r"\d", unit):
        return False
    has_decimals = any(mark in digits for mark in ".,")
    return not unit or unit in _currencies() or (len(unit) <= 3 and (has_decimals or "$" in rest))


@cache
def _currencies() -> set[str]:
    return list_currencies()


def day_first(date_fields: Sequence[Field], examples: Iterable[tuple[str, dict[str, Any]]]) -> bool | None:
    """From texts with their known values: dates that allow one order only, and values found in one only."""
    votes: Counter[bool] = Counter()
    for text, given in examples:
        votes.update(set(dates.order_evidence(text)))
        finder = Finder(text)
        for field in date_fields:
            for raw in plain_values(given.get(field.name)):
                votes.update(dates.order_evidence(str(raw)))
                for order in (True, False):
                    either = replace(field, day_first=order)
                    votes[order] += finder.finds_all(either, known_values(either, raw) or ())
    return _majority(votes)


def decimal_comma(texts: Iterable[str]) -> bool | None:
    """Section numbers and times look like decimals with a point, so a comma needs only a fair share."""
    votes = Counter(comma for text in texts for comma in numbers.comma_evidence(text))
    votes[True] *= 2
    return _majority(votes)


def _majority(votes: Counter[bool]) -> bool | None:
    return None if votes[True] == votes[False] else votes[True] > votes[False]
