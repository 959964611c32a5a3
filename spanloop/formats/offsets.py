"""Offsets that were counted in something other than characters."""

import re
from bisect import bisect_left
from collections.abc import Callable

Recount = Callable[[int], int]

_WIDE = re.compile("[\U00010000-\U0010ffff]")


def has_wide_characters(text: str) -> bool:
    """Those that take two UTF-16 units, such as emoji."""
    return not text.isascii() and _WIDE.search(text) is not None


def to_utf16(text: str) -> Recount:
    wide = [match.start() for match in _WIDE.finditer(text)]
    return lambda offset: offset + bisect_left(wide, offset)


def from_utf16(text: str) -> Recount:
    """It gives -1 for an offset in the middle of a character."""
    wide = [match.start() + earlier for earlier, match in enumerate(_WIDE.finditer(text))]
    middles = {start + 1 for start in wide}
    return lambda offset: -1 if offset in middles else offset - bisect_left(wide, offset)


def from_single_line_ends(text: str) -> Recount:
    """For offsets that were counted before the text's line ends became CR LF."""
    ends = [match.start() - earlier for earlier, match in enumerate(re.finditer("\r\n", text))]
    return lambda offset: offset + bisect_left(ends, offset)
