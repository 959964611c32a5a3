"""Finding the dates in a text.

General date parsers swap day and month whenever one order fails, so only the month names come from a library.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import cache

import regex
from babel.dates import get_month_names
from text_to_num import alpha2digit

_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "pl", "ru", "tr", "ms", "id")

_YEAR = r"(?P<year>[12]\d{3})"
_ANY_YEAR = r"(?P<year>[12]\d{3}|\d\d(?!:\d))"
_DAY = r"(?P<day>\d\d?)(?:\s?(?:st|nd|rd|th|er|º|°))?"
_GAP = r"[\s,./_'’-]{0,6}"
_NUMERIC = regex.compile(
    rf"""(?=\d)(?<!\d[./]?)(?:
      {_YEAR} \s?[-/.年년]\s? (?P<month>\d\d?) \s?[-/.月월]\s? (?P<day>\d\d?) [日일]?
    | (?P<first>\d\d?) \s?(?P<mark>[-/.])\s? (?P<second>\d\d?) \s?(?P=mark)\s? {_ANY_YEAR}
    | (?P<year>(?:19|20)\d\d) (?P<month>0\d|1[0-2]) (?P<day>\d\d)
    | (?P<first>\d\d) (?P<second>\d\d) (?P<year>(?:19|20)\d\d)
    )(?!\d)""",
    regex.VERBOSE,
)
_WORD = regex.compile(r"\p{L}{3,}")
_DAY_BEFORE = regex.compile(
    rf"(?ri)(?:(?<!\d){_DAY}|\b(?P<ordinal>(?:(?:twenty|thirty)[\s-])?\p{{L}}+(?:st|nd|rd|th)))"
    rf"{_GAP}(?:day\s*)?(?:(?:of|de)\s*)?"
)
_YEAR_BEFORE = regex.compile(rf"(?r)(?<!\d){_YEAR}{_GAP}")
_YEAR_AFTER = regex.compile(rf"(?i){_GAP}(?:(?:of|de|del)\s+)?{_ANY_YEAR}(?!\d)")
_DAY_AND_YEAR_AFTER = regex.compile(rf"(?i){_GAP}(?:the\s+)?{_DAY}(?!\d){_GAP}{_ANY_YEAR}(?!\d)")
_DAY_AFTER = regex.compile(rf"(?i){_GAP}{_DAY}(?!\d)")


def scan(text: str, day_first: bool) -> list[tuple[int, int, date]]:
    """Whole dates only. One that is impossible in the given order is not read in the other."""
    found = []
    for start, end, parts in (*_numeric(text, day_first), *_with_month_name(text)):
        with suppress(ValueError):
            found.append((start, end, _date(*parts)))
    return sorted(found)


def order_evidence(text: str) -> Iterator[bool]:
    """For each date that can be read in one order only, whether its day comes first."""
    for match in _NUMERIC.finditer(text):
        if match["mark"]:
            low, high = sorted([int(match["first"]), int(match["second"])])
            if 1 <= low <= 12 < high <= 31:
                yield int(match["first"]) == high


def _date(year: str, month: int, day: int) -> date:
    return date(int(year) if len(year) == 4 else datetime.strptime(f"{int(year):02}", "%y").year, month, day)


def _numeric(text: str, day_first: bool) -> Iterator[tuple[int, int, tuple[str, int, int]]]:
    for match in _NUMERIC.finditer(text):
        names = (
            ("month", "day") if match["month"] else ("second", "first") if day_first else ("first", "second")
        )
        yield match.start(), match.end(), (match["year"], int(match[names[0]]), int(match[names[1]]))


def _with_month_name(text: str) -> Iterator[tuple[int, int, tuple[str, int, int]]]:
    months = _months()
    for word in _WORD.finditer(text):
        if not (month := months.get(word[0].casefold())):
            continue
        before = max(0, word.start() - 40), word.start()
        both = _DAY_AND_YEAR_AFTER.match(text, word.end())
        day, year = _DAY_BEFORE.match(text, *before), _YEAR_AFTER.match(text, word.end())
        # In "Section 4. May 12, 2019" the 4 is no day; in "4 May 12 10:30" the 10 is no year.
        if both and (len(both["year"]) == 4 or not day):
            yield word.start(), both.end(), (both["year"], month, int(both["day"]))
        elif day and year:
            digits = day["day"] or alpha2digit(day["ordinal"], "en", 0)[:-2]
            if digits.isdecimal():
                yield day.start(), year.end(), (year["year"], month, int(digits))
        elif (year := _YEAR_BEFORE.match(text, *before)) and (day := _DAY_AFTER.match(text, word.end())):
            yield year.start(), day.end(), (year["year"], month, int(day["day"]))


@cache
def _months() -> dict[str, int]:
    return {
        name.casefold().rstrip("."): number
        for language in reversed(_LANGUAGES)  # so that the first language to use a name decides
        for names in (
            get_month_names("wide", locale=language),
            get_month_names("abbreviated", locale=language),
        )
        for number, name in names.items()
    }
