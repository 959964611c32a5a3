"""What people search for: a phrase in a text or a value in its meta, and the words that index both."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from zlib import crc32

import regex
from pydantic_core import to_json

from spanloop.errors import InputError
from spanloop.text import UNSPACED

LONGEST_QUERY = 500

# Scripts without spaces are indexed a character at a time, so any stretch of them can be found.
_ALONE = rf"[[\p{{L}}\p{{M}}\p{{N}}]&&[{UNSPACED}]]"
_JOINED = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_WORD = regex.compile(rf"{_JOINED}+|{_ALONE}", regex.VERSION1)
_JOINS = regex.compile(_JOINED, regex.VERSION1)
_SIGNS = regex.compile(r"[\p{P}\p{S}]+")
_ASCII_WORDS = bytes(code if chr(code).isalnum() else 32 for code in range(256)).lower()


def words_of(text: str) -> list[str]:
    """Runs of letters and digits, without their case."""
    if text.isascii():  # ten times as quick, which an import feels
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return _WORD.findall(unicodedata.normalize("NFC", text.casefold()))


class Phrase:
    """Whole words in a row, in any case and spacing. With `*` at an end, the word there may go on."""

    def __init__(self, typed: str) -> None:
        if len(typed) > LONGEST_QUERY:
            raise InputError(f"A search can be at most {LONGEST_QUERY} characters long.")
        typed = typed.strip()
        literal = typed.strip("*").strip() or typed
        starts_in_word, ends_in_word = (bool(_JOINS.match(literal[at:][:1])) for at in (0, -1))
        self.words = words_of(literal)
        self.open_start = starts_in_word and typed.startswith("*")
        self.open_end = ends_in_word and typed.endswith("*")
        self.signs = [signs for signs in _SIGNS.findall(literal) if _has_one_form(signs)]
        """What it holds besides words, which no index has."""
        forms = {unicodedata.normalize("NFC", literal), unicodedata.normalize("NFD", literal), literal}
        either = "|".join(r"\s+".join(map(regex.escape, form.split())) for form in sorted(forms))
        before = f"(?<!{_JOINED})" if starts_in_word and not self.open_start else ""
        after = rf"(?!\p{{M}}){_JOINED}*" if self.open_end else f"(?!{_JOINED})" if ends_in_word else ""
        self._pattern = regex.compile(f"{before}(?:{either}){after}", regex.VERSION1 | regex.IGNORECASE)

    def hits(self, text: str) -> Iterator[tuple[int, int]]:
        """Start and end of each, widened to whole words."""
        for match in self._pattern.finditer(text):
            start = match.start()
            while self.open_start and start and _JOINS.match(text[start - 1]):
                start -= 1
            yield start, match.end()

    def is_in(self, text: str) -> bool:
        return self._pattern.search(text) is not None


def _has_one_form(signs: str) -> bool:
    return signs.lower() == signs.upper() == unicodedata.normalize("NFD", signs)


def meta_pairs(conditions: Iterable[str]) -> dict[str, str]:
    pairs = [condition.partition("=") for condition in conditions]
    for key, equals, _ in pairs:
        if not equals:
            raise InputError(f"The meta filter {key!r} must look like KEY=VALUE.")
    return {key: value for key, _, value in pairs}


def meta_test(conditions: Iterable[str]) -> Callable[[Mapping[str, Any]], bool]:
    """Whether a document's meta holds each KEY=VALUE."""
    wanted = meta_pairs(conditions).items()
    return lambda meta: all(key in meta and as_typed(meta[key]) == value for key, value in wanted)


def meta_words(meta: Mapping[str, Any]) -> list[str]:
    """A word for each key and value. No text has it, since `§` is not a letter."""
    return [f"§m{crc32(f'{key}={as_typed(value)}'.encode()):x}" for key, value in meta.items()]


def as_typed(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value).decode()
