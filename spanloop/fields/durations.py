"""Finding the lengths of time in a text: "three (3) years", "18-month", "the second anniversary"."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache

import regex
from babel.units import format_unit
from text_to_num import alpha2digit, text2num

from spanloop.fields.numbers import from_digits

Duration = dict[str, Decimal]
"""Amounts by unit, the largest unit first."""

# Months differ in length, so no number of days equals one.
MONTHS = {"year": 12, "month": 1}
MINUTES = {"week": 10_080, "day": 1_440, "hour": 60, "minute": 1}
_UNITS = [*MONTHS, *MINUTES]
_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl")
_ONE = frozenset(["a", "an", "ein", "eine", "einem", "einen", "einer", "eines"])

_WORD = regex.compile(r"\p{L}{2,}")
_AMOUNT_BEFORE = regex.compile(
    r"""(?rix)(?:(?P<word>\b\p{L}+)[\s-]*){0,5}
    (?:\(?\s*(?<![\d.,/])(?P<digits>\d+(?:[.,]\d+)?)(?P<ordinal>st|nd|rd|th)?\s*\)?[\s-]*)?
    (?:\b(?:full|calendar|consecutive)\s+)?"""
)
_HALF_BEFORE = regex.compile(r"(?ri)(?:\band\s+(?:a|one)[\s-]half|(?<=\d)(?:\s1/2|\s?½))[\s-]*")
_HALF_AFTER = regex.compile(r"(?i)\s+and\s+a\s+half\b")
_HALF_OF = regex.compile(r"(?ri)\bhalf\s+(?:of\s+)?")
_ONE_FRENCH_YEAR = regex.compile(r"(?i)un\b|1\s")
_HALF = Decimal("0.5")
_JOINER = regex.compile(r",?\s*(?:and\s+)?")


def scan(text: str, decimal_comma: bool) -> list[tuple[int, int, Duration]]:
    found: list[tuple[int, int, Duration]] = []
    for start, end, unit, amount in _amounts(text, decimal_comma):
        if found and _JOINER.fullmatch(text, found[-1][1], start):
            first, _, larger = found[-1]
            if _UNITS.index(unit) > max(map(_UNITS.index, larger)):
                found[-1] = first, end, larger | {unit: amount}
                continue
        found.append((start, end, {unit: amount}))
    return found


def _amounts(text: str, decimal_comma: bool) -> Iterator[tuple[int, int, str, Decimal]]:
    units = _unit_names()
    for word in _WORD.finditer(text):
        name = word[0].casefold()
        if name not in units:
            continue
        unit, language = units[name]
        reach, end = max(0, word.start() - 80), word.end()
        half = _HALF_BEFORE.match(text, reach, word.start())
        before = _AMOUNT_BEFORE.match(text, reach, half.start() if half else word.start())
        if not before or (before["ordinal"] and name != "anniversary"):
            continue
        words = sorted(zip(before.starts("word"), before.captures("word"), strict=True))
        start, amount = _spelt_out(words, language, ordinal=name == "anniversary")
        if before["digits"]:
            in_digits = from_digits(before["digits"], decimal_comma)
            if in_digits != amount:  # the words before it are no part of it
                start, amount = before.start("digits"), in_digits
        # "(2) an affiliate" is English.
        if amount is None or (name == "an" and not _ONE_FRENCH_YEAR.match(text, start)):
            continue
        if half or (half := _HALF_AFTER.match(text, end)):
            end, amount = max(end, half.end()), amount + _HALF
        elif amount == 1 and (half := _HALF_OF.match(text, reach, start)):
            start, amount = half.start(), _HALF
        yield start, end, unit, amount


def _spelt_out(words: list[tuple[int, str]], language: str, ordinal: bool) -> tuple[int, Decimal | None]:
    """The longest number that the words end with, and where it starts."""
    for index, (start, _) in enumerate(words):
        phrase = " ".join(word for _, word in words[index:]).casefold()
        if ordinal:
            if (digits := alpha2digit(phrase, language, 0)[:-2]).isdecimal():
                return start, Decimal(digits)
        elif phrase in _ONE:
            return start, Decimal(1)
        elif not phrase.startswith("and "):
            with suppress(ValueError):
                return start, Decimal(text2num(phrase, language))
    return 0, None


@cache
def _unit_names() -> dict[str, tuple[str, str]]:
    """The unit and the language of each word."""
    names = {"anniversary": ("year", "en"), "mo": ("month", "en"), "mos": ("month", "en")}
    for unit in _UNITS:
        for count in (1, 2):
            names[format_unit(count, f"duration-{unit}", "short", locale="en").split()[-1]] = unit, "en"
            for language in _LANGUAGES:
                name = format_unit(count, f"duration-{unit}", "long", locale=language).split()[-1].casefold()
                for form in (name, name + "n") if language == "de" else (name,):  # "von zwei Jahren"
                    names.setdefault(form, (unit, language))
    return names
