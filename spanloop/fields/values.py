"""What a field is, and when two of its values are the same."""

import dataclasses
import math
from decimal import Decimal
from typing import Any, Literal, NamedTuple, get_args

from spanloop.fields import dates, durations, numbers
from spanloop.fields.letters import Letters

FieldType = Literal["text", "date", "number", "duration"]
FIELD_TYPES: tuple[FieldType, ...] = get_args(FieldType)


@dataclasses.dataclass(frozen=True, slots=True)
class Field:
    name: str
    type: FieldType = "text"
    many: bool = False
    day_first: bool = True
    """The project's: 03/05/2019 is in May."""
    decimal_comma: bool = False
    """The project's: 1.250 is over a thousand."""
    by_value: bool = dataclasses.field(default=False, compare=False)
    """Files have given it by value alone, so their reviews did not look for it, whatever they cover."""


class Value(NamedTuple):
    key: str
    """Two values are the same if their keys are."""
    shown: str
    """`2019-05-03`, `9.00`, `3 years`, or text on one line. It reads back to the same key."""


class Mention(NamedTuple):
    start: int
    end: int
    value: Value


def mentions(field: Field, text: str) -> list[Mention]:
    """Every date, number or duration in the text, in order. Text has no form to be known by."""
    match field.type:
        case "date":
            return [
                Mention(start, end, Value(day.isoformat(), day.isoformat()))
                for start, end, day in dates.scan(text, field.day_first)
            ]
        case "number":
            found = numbers.scan(text, field.decimal_comma)
            return [Mention(start, end, _number(number)) for start, end, number in found]
        case "duration":
            lengths = durations.scan(text, field.decimal_comma)
            return [Mention(start, end, _duration(length)) for start, end, length in lengths]
    return []


def normalise(field: Field, raw: str | float) -> Value | None:
    """None unless it holds exactly one value of the field's type."""
    if field.type == "text":
        return as_text(str(raw))
    if field.type == "number" and not isinstance(raw, str):
        return _number(Decimal(str(raw)))
    found = {mention.value.key: mention.value for mention in mentions(field, str(raw))}
    return found.popitem()[1] if len(found) == 1 else None


def as_text(written: str) -> Value | None:
    key = Letters(written).key
    return Value(key, " ".join(written.split())) if key else None


def read(field: Field, raw: str | float) -> Value | None:
    """What is not of the field's type, such as a term that is "perpetual", is compared as text."""
    return normalise(field, raw) or as_text(str(raw))


def known_values(field: Field, given: Any) -> tuple[Value, ...] | None:
    """From a record's `fields`. Empty if it is known to be absent, and None if it says nothing usable."""
    if given is None or given == []:
        return ()
    values = (read(field, raw) for raw in plain_values(given))
    return tuple({value.key: value for value in values if value}.values()) or None


def plain_values(given: Any) -> list[str | float]:
    """The strings and numbers in a known value. Nothing else can stand in a text."""
    return [
        raw
        for raw in (given if isinstance(given, list) else [given])
        if (type(raw) in (str, int) and str(raw).strip()) or (type(raw) is float and math.isfinite(raw))
    ]


def _number(number: Decimal) -> Value:
    return Value(_shortest(number), numbers.written(number))


def _duration(length: durations.Duration) -> Value:
    months, minutes = (
        sum((amount * sizes.get(unit, 0) for unit, amount in length.items()), Decimal(0))
        for sizes in (durations.MONTHS, durations.MINUTES)
    )
    parts = (
        f"{numbers.written(amount)} {unit}{'' if amount == 1 else 's'}" for unit, amount in length.items()
    )
    return Value(f"P{_shortest(months)}MT{_shortest(minutes)}M", " ".join(parts))


def _shortest(number: Decimal) -> str:
    """`Decimal.normalize` would round a long number."""
    plain = f"{number:f}" if number else "0"
    return plain.rstrip("0").rstrip(".") if "." in plain else plain
