"""Regular expressions that can't hold up a worker."""

from collections.abc import Iterator
from contextlib import contextmanager

import regex

from spanloop.errors import InputError

LONGEST_EXPRESSION = 10_000
_MOST_UNROLLED = 100_000
_SECONDS = 1.0
_CHARACTERS_PER_FURTHER_SECOND = 100_000
_PARTS = regex.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{(\d+)(?:,\d*)?\}|.", regex.DOTALL)


def compiled(expression: str, *, match_case: bool = True) -> regex.Pattern[str]:
    if len(expression) > LONGEST_EXPRESSION:
        raise InputError(
            f"The regular expression is longer than {LONGEST_EXPRESSION:,} characters. Use a word list."
        )
    if _unrolled_size(expression) > _MOST_UNROLLED:
        raise InputError(f"The regular expression {expression[:60]!r} repeats too much. Lower its counts.")
    try:
        return regex.compile(expression, regex.MULTILINE | (0 if match_case else regex.IGNORECASE))
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise InputError(f"The regular expression {expression[:60]!r} can't be read: {error}.") from None


def _unrolled_size(expression: str) -> int:
    """Compiling writes each repeat out, so `(a{9999}){9999}` would take gigabytes, with no time limit."""
    groups: list[list[int]] = [[]]
    for part in _PARTS.finditer("".join(expression.split())):
        if part[0] == "(":
            groups.append([])
        elif part[0] == ")" and len(groups) > 1:
            inner = sum(groups.pop())
            groups[-1].append(inner)
        elif (part[1] or part[0] == "+") and groups[-1]:
            groups[-1][-1] = min(groups[-1][-1] * (int((part[1] or "1")[:9]) + 1), _MOST_UNROLLED + 1)
        else:
            groups[-1].append(1)
    return sum(map(sum, groups))


def time_limit(text: str) -> float:
    return _SECONDS + len(text) / _CHARACTERS_PER_FURTHER_SECOND


@contextmanager
def overrun_reported(text: str) -> Iterator[None]:
    try:
        yield
    except (TimeoutError, MemoryError):
        raise InputError(
            f"The rule ran past its time limit of {time_limit(text):.0f} s on one document. Simplify it: "
            "a repeat inside a repeat, as in (a+)+, is the usual cause."
        ) from None
