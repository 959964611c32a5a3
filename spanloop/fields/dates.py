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
_OLDEST_LIKELY_YEAR = 1900

_YEAR = r"(?P<year>[12]\d{3})"
_RECENT_YEAR = r"(?:19|20)\d\d"
_ANY_YEAR = r"(?P<year>[12]\d{3}|\d\d(?!:\d))"
# Beside a month's name, two digits may as well be a price, a time or a count.
_SHORT_YEAR = r"(?P<year>\d\d)(?![.,:]\d|\s?(?:%|(?:[ap]\.?m|(?:day|week|month|year)s?)\b))"
_DAY = r"(?P<day>\d\d?)(?:\s?(?:st|nd|rd|th|er|º|°))?"
_GAP = r"[\s,./_'’-]{0,6}"
_NUMERIC = regex.compile(
    rf"""(?=\d)(?<!\d[./]?)(?:
      {_YEAR} \s?[-/.年년]\s? (?P<month>\d\d?) \s?[-/.月월]\s? (?P<day>\d\d?) [日일]?
      (?![-/.]{_RECENT_YEAR}(?![-/.]?\d))  # or else the first number was no year
    | (?P<first>\d\d?) \s?(?P<mark>[-/.])\s? (?P<second>\d\d?) \s?(?P=mark)\s? {_ANY_YEAR}
    | (?P<year>{_RECENT_YEAR}) (?P<month>0\d|1[0-2]) (?P<day>\d\d)
    | (?P<first>\d\d) (?P<second>\d\d) (?P<year>{_RECENT_YEAR})
    )(?!\d)""",
    regex.VERBOSE,
)
_WORD = regex.compile(r"\p{L}{3,}")
_DAY_BEFORE = regex.compile(
    rf"(?ri)(?:(?<!\d:?){_DAY}|\b(?P<ordinal>(?:(?:twenty|thirty)[\s-])?\p{{L}}+(?:st|nd|rd|th)))"
    rf"{_GAP}(?:day\s*)?(?:(?:of|de)\s*)?"
)
_YEAR_BEFORE = regex.compile(rf"(?r)(?<!\d){_YEAR}{_GAP}")
_CLOSING_YEAR = rf"{_GAP}(?:(?:(?:of|de|del)\s+)?{_YEAR}|{_SHORT_YEAR})(?!\d)"
_YEAR_AFTER = regex.compile(rf"(?i){_CLOSING_YEAR}")
# In "May 12-14, 2019" the 14 is no year.
_DAY_AND_YEAR_AFTER = regex.compile(
    rf"(?i){_GAP}(?:the\s+)?{_DAY}(?!\d)(?!-\d\d?[\s,]+{_RECENT_YEAR}){_CLOSING_YEAR}"
)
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
        # In "Section 4. May 12, 2019" the 4 is no day; in "4 May 12 1030" the 1030 is no year.
        if both and (int(both["year"]) >= _OLDEST_LIKELY_YEAR or not day):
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
