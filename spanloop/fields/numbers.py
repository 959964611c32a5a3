"""Finding the numbers in a text, whichever marks group their digits."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

import regex
from babel.numbers import parse_decimal
from text_to_num import text2num

_SCALES = {
    "thousand": 3,
    **dict.fromkeys(["lakh", "lakhs"], 5),
    **dict.fromkeys(["million", "millions", "millionen", "mio", "mn"], 6),
    **dict.fromkeys(["crore", "crores"], 7),
    **dict.fromkeys(["billion", "bn", "milliarden", "mrd"], 9),
    "trillion": 12,
}
_MONEY_SCALES = {"k": 3, "m": 6, "mm": 6}
"""Without a currency, 3m is a length."""
_CURRENCY = r"(?-i:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD|RM)"
_SPACERS = "'’\u00a0\u202f\u2009"
_MOST_CHARACTERS = 40


def _pattern(spacers: str) -> regex.Pattern[str]:
    """The parts of a date, a time or a fraction are not numbers."""
    return regex.compile(
        rf"""(?=[-−–.\d])(?:(?<![\w.)–-])(?P<minus>[-−–]){_CURRENCY}?)?(?<!\d[/:.,]?)
        (?P<digits>(?>(?:\d{{1,3}}(?:[{spacers}]\d{{3}}){{1,12}}(?!\d)|\d+)(?:[.,]\d+)*)|(?<![\w.])\.\d++)
        (?![/:]\d|\x20?[¼½¾]|\x20[13]/[24]\b(?!/))
        (?:\s?(?P<scale>{"|".join(_SCALES)})\b
        |(?P<scale>(?=[km])(?<={_CURRENCY}\s?[\d.,]{{1,20}})(?:{"|".join(_MONEY_SCALES)}))\b
        |e(?P<exponent>[-+]\d\d?)\b
        |(?<=[.,]\d\d)(?P<minus>-)(?!\S))?""",
        regex.VERBOSE | regex.IGNORECASE,
    )


# Only where commas are decimal does a plain space group digits. Elsewhere "2 100.00" is a count and a price.
_IN_DIGITS = {False: _pattern(_SPACERS), True: _pattern(_SPACERS + r"\x20")}
_NUMBER_WORD = (
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)"
    r"teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|billion)\b"
)
_IN_WORDS = regex.compile(
    rf"(?i)\b(?<!\d\s?|\b(?:half|quarter|point)\s(?:of\s)?(?:a\s)?){_NUMBER_WORD}"
    rf"(?:(?:[\s-]+|(?<=hundred|thousand|ion)\s+and\s+){_NUMBER_WORD}){{0,20}}+"
    rf"(?!(?:\s+and\s+(?:a|one))?[\s-]half|\s+point\s+{_NUMBER_WORD})"  # better unread than read in part
)
_WIDE_MARKS = regex.compile(r"(?:．(?=\d)|，(?=\d{3}(?!\d)))(?<=\d.)")
_EITHER_WAY = regex.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = regex.compile(r"\d{1,3}(?:[.,]\d{2,3})*[.,]\d{3}|\d*")


def scan(text: str, decimal_comma: bool) -> list[tuple[int, int, Decimal]]:
    found = []
    text = _WIDE_MARKS.sub(lambda mark: "." if mark[0] == "．" else ",", text)
    for match in _IN_DIGITS[decimal_comma].finditer(text):
        if (number := from_digits(match["digits"], decimal_comma)) is not None:
            if match["exponent"]:
                number = number.scaleb(int(match["exponent"]))
            elif match["scale"]:
                number = number.scaleb((_SCALES | _MONEY_SCALES)[match["scale"].casefold()])
            found.append((match.start(), match.end(), number.copy_negate() if match["minus"] else number))
    for match in _IN_WORDS.finditer(text):
        with suppress(ValueError):
            found.append((match.start(), match.end(), Decimal(text2num(" ".join(match[0].split()), "en"))))
    return sorted(found)


def from_digits(written: str, decimal_comma: bool) -> Decimal | None:
    """`decimal_comma` decides only where the digits themselves don't, as in 1.250."""
    if len(written) > _MOST_CHARACTERS:
        return None
    digits = regex.sub(rf"[{_SPACERS} ]", "", written)
    comma = _has_decimal_comma(digits)
    comma = decimal_comma if comma is None else comma
    whole, _, fraction = digits.partition("," if comma else ".")
    if not _GROUPED.fullmatch(whole) or (fraction and not fraction.isdecimal()):
        return None
    return parse_decimal(digits, locale="de" if comma else "en")


def comma_evidence(text: str) -> Iterator[bool]:
    """For each number with two decimals, whether a comma comes before them."""
    for match in _IN_DIGITS[False].finditer(text):
        mark = match["digits"][-3:-2]
        if mark in (",", ".") and from_digits(match["digits"], False) is not None:
            yield mark == ","


def written(number: Decimal) -> str:
    """With a decimal point, and so that it reads the same under either convention."""
    plain = f"{number:f}"
    return plain + "0" if _EITHER_WAY.fullmatch(plain.lstrip("-")) else plain


def _has_decimal_comma(digits: str) -> bool | None:
    marks = [character for character in digits if character in ".,"]
    if not marks or _EITHER_WAY.fullmatch(digits):
        return None
    last_is_decimal = marks.count(marks[-1]) == 1
    return (marks[-1] == ",") == last_is_decimal
