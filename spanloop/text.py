"""Cutting text into words, and telling when two texts are the same."""

import hashlib
import unicodedata
from collections.abc import Iterator

import regex

# These scripts put no space at a word's edge (Korean glues particles to names), so a span
# may begin or end at any of their characters.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\p{{L}}--[{UNSPACED}]]"
_WORD = regex.compile(
    rf"{_LETTER}[{_LETTER}\p{{M}}]*|\p{{Nd}}[\p{{Nd}}\p{{M}}]*|(?![\s\x1c-\x1f])\X(?<![\s\x1c-\x1f])|[^\s\x1c-\x1f]",
    regex.VERSION1,
)
_AROUND_WORDS = regex.compile(f"({_WORD.pattern})", regex.VERSION1)
_READ_WORD = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def word_offsets(text: str) -> list[tuple[int, int]]:
    """Start and end of each word: a run of letters, a run of digits, or any other single character.

    Every character that `str.isspace` rejects lies in exactly one word.
    """
    return list(each_word_offsets(text))


def each_word_offsets(text: str) -> Iterator[tuple[int, int]]:
    return map(regex.Match.span, _WORD.finditer(text))


def gaps_and_words(text: str) -> list[str]:
    """The whitespace before the first word, that word, the whitespace after it, and so on."""
    return _AROUND_WORDS.split(text)


def fold(text: str) -> str:
    """The text without its differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def fingerprint(text: str) -> int:
    """A non-negative 63-bit hash that texts share when they fold to the same thing."""
    return int.from_bytes(hashlib.blake2b(fold(text).encode(), digest_size=8).digest()) >> 1


def count_read_words(text: str) -> int:
    """Words as a reader counts them: between spaces, or each character where a script has no spaces."""
    return len(_READ_WORD.findall(text))
