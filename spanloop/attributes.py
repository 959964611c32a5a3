"""Span attributes with fixed values, such as a sentiment. In files and in the API, each is a key on its span.

A span may carry any further keys. Declaring one as an attribute is what makes its values count: they are then
shown, learnt and measured. A value that is not declared stays on its span, and is otherwise unknown.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from unicodedata import normalize

from spanloop.errors import InputError
from spanloop.limits import NAME_CHARACTERS, clean_name
from spanloop.spans import Choice, Example, Span
from spanloop.wording import names_in

Attributes = Mapping[str, Sequence[str]]
"""Each attribute's name, with its values in order."""
Keys = Mapping[str, Any]
"""What a span carries besides its offsets and its label."""

MOST_ATTRIBUTES = 4
MOST_VALUES = 20
CONFIDENCE_SUFFIX = "_confidence"
_RESERVED = frozenset([*Span._fields, "text", "origin", "confidence", "source", "by", "scores"])


def parse(typed: str) -> tuple[str, list[str]]:
    """`NAME`, or `NAME=A,B`."""
    name, equals, values = typed.partition("=")
    name = checked_name(name)
    return name, checked_values(name, names_in(values)) if equals else []


def checked_name(name: str) -> str:
    name = clean_name(name, "span attribute")
    if name.lower() in _RESERVED or name.endswith(CONFIDENCE_SUFFIX):
        raise InputError(f"Spans use the key {name!r} for something else. Give the attribute another name.")
    if "=" in name or "," in name:
        raise InputError(f"The attribute name {name!r} can't hold a comma or `=`. Name one at a time.")
    return name


def checked_values(name: str, values: Iterable[str]) -> list[str]:
    """Spellings that differ only in case are one value."""
    distinct: dict[str, str] = {}
    for value in values:
        distinct.setdefault(folded(value), clean_name(value, "value's"))
    if not 2 <= len(distinct) <= MOST_VALUES:
        raise InputError(
            f"The attribute {name!r} needs from 2 to {MOST_VALUES} values, and has {len(distinct):,}. "
            "List them with commas, such as positive,negative,neutral."
        )
    if with_comma := [value for value in distinct.values() if "," in value]:
        raise InputError(
            f"The value {with_comma[0]!r} of {name!r} holds a comma, which parts values in a list."
        )
    return list(distinct.values())


def spelling(given: Any) -> str:
    """Files also give numbers and booleans. It is empty for what can be no value."""
    if isinstance(given, bool | int | float):
        return json.dumps(given).removesuffix(".0")
    return given.strip() if isinstance(given, str) else ""


def folded(given: Any) -> str:
    return normalize("NFC", spelling(given)).casefold()


def declared_value(given: Any, values: Sequence[str]) -> str | None:
    return (
        given if given in values else next((each for each in values if folded(each) == folded(given)), None)
    )


def values_in(keys: Keys | None, declared: Attributes) -> dict[str, str]:
    if not keys:
        return {}
    found = {name: declared_value(keys[name], values) for name, values in declared.items() if name in keys}
    return {name: value for name, value in found.items() if value}


def known_values(spans: Mapping[Span, Keys | None], declared: Attributes) -> dict[Span, dict[str, str]]:
    """As `Example.attributes` has them."""
    return {span: values for span, keys in spans.items() if (values := values_in(keys, declared))}


def learnable(declared: Attributes, examples: Iterable[Example]) -> dict[str, list[str]]:
    """Those that some span has a value for. For the others, a model could only guess."""
    met = {name for example in examples for values in example.attributes.values() for name in values}
    return {name: list(values) for name, values in declared.items() if name in met}


def choice_keys(choices: Mapping[str, Choice]) -> dict[str, Any]:
    """`{"sentiment": "positive", "sentiment_confidence": 0.9}`."""
    keys: dict[str, Any] = {}
    for name, choice in choices.items():
        keys |= {name: choice.value, name + CONFIDENCE_SUFFIX: choice.confidence}
    return keys


def suggested_keys(keys: Keys | None, declared: Attributes) -> dict[str, Any]:
    """A suggestion's declared values, each with its confidence if it has one."""
    kept: dict[str, Any] = {}
    for name, value in values_in(keys, declared).items():
        kept[name] = value
        confidence = (keys or {}).get(name + CONFIDENCE_SUFFIX)
        if isinstance(confidence, int | float) and 0 <= confidence <= 1:
            kept[name + CONFIDENCE_SUFFIX] = confidence
    return kept


def revised_keys(earlier: Keys | None, submitted: Keys, declared: Attributes) -> Keys | None:
    """A span's keys after a review. An attribute that it leaves out stays as it was, and None clears one."""
    keys = dict(earlier or {})
    standing = values_in(keys, declared)
    for name, values in declared.items():
        if name not in submitted:
            continue
        value = declared_value(submitted[name], values)
        if value is None and submitted[name] is not None:
            given = str(submitted[name])[:NAME_CHARACTERS]
            raise InputError(f"{given!r} is not a value of {name}. Its values are: {', '.join(values)}.")
        # What the person could not see, such as an undeclared value, is not theirs to clear.
        if value != standing.get(name):
            keys.pop(name, None)
            keys |= {name: value} if value else {}
    return keys or None


def agreed_keys(given: Sequence[Keys | None], declared: Attributes) -> tuple[Keys | None, bool]:
    """One span's keys from several people's, and whether they dispute a value, which is then unknown.

    Someone who gave no value disputes nothing.
    """
    keys = dict(given[-1] or {})
    disputed = False
    for name, values in declared.items():
        stated = {declared_value(each[name], values): each[name] for each in given if each and name in each}
        stated.pop(None, None)
        if len(stated) > 1:
            keys.pop(name, None)
            disputed = True
        elif stated:
            [keys[name]] = stated.values()
    return keys or None, disputed
