"""Parsing, checking and showing single JSON values."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic_core import from_json, to_json

from spanloop import limits
from spanloop.errors import InputError

EXAMPLE = '{"text": "Some text"}'
TOO_DEEP = f"not valid JSON here: it is nested more than {limits.JSON_DEPTH} levels deep. Flatten it."


def parse(written: str, advice: str) -> Any:
    try:
        return from_json(written)
    except ValueError as error:
        cause = str(error).replace(" line 1 ", " ")
        if cause.startswith("recursion limit"):
            raise InputError(TOO_DEEP) from None
        raise InputError(f"not valid JSON ({cause}). {advice}") from None


def encode(record: Mapping[str, Any]) -> bytes:
    """As one line, with its ending."""
    line = to_json(record, inf_nan_mode="null")
    # JSON allows these raw, but `str.splitlines` and some editors break the line there.
    if not line.isascii():
        for separator in "\x85\u2028\u2029":
            line = line.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return line + b"\n"


def as_cell(value: Any) -> str:
    return to_json(value, inf_nan_mode="null").decode()


def shown(value: Any) -> str:
    written = to_json(value).decode()
    return written if len(written) <= 60 else written[:60] + "…"


def listed(value: Any, key: str) -> list[Any]:
    """The value of a key that must be a list, if it is there."""
    if value is None:
        return []
    if not isinstance(value, list):
        raise InputError(f'"{key}" is {shown(value)}. It must be a list.')
    return value


def objects(value: Any, key: str) -> list[dict[str, Any]]:
    entries = listed(value, key)
    for entry in entries:
        if not isinstance(entry, dict):
            raise InputError(f'"{key}" holds {shown(entry)}. Each of its entries must be an object.')
    return entries


def plain_key(key: str) -> str:
    return key.strip().lower()


def find_key(keys: Iterable[str], wanted: str) -> str | None:
    """As it is spelled, or else in another case or with spaces around it."""
    alike = [key for key in keys if plain_key(key) == plain_key(wanted)]
    return wanted if wanted in alike else next(iter(alike), None)


def with_plain_keys(given: dict[str, Any], keys: frozenset[str]) -> dict[str, Any]:
    """Read `Text` and `text ` as `text`, where the object lacks the plain key."""
    if given.keys() <= keys:
        return given
    mended: dict[str, Any] = {}
    for key, value in given.items():
        plain = key.strip().lower()
        mended[plain if plain in keys and plain not in given and plain not in mended else key] = value
    return mended
