"""JSON that is not laid out by lines: an array of records, or objects one after another. It is streamed."""

import json
import re
from collections.abc import Iterator

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats.dialects import Dialects
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import TOO_DEEP, parse
from spanloop.formats.records import Item, Problem

_SPACE = re.compile(r"[\s\ufeff]*")
_UNREAD = "Nothing after it could be read."
# It only finds where a value ends. The parser of JSON Lines then reads it, so both have the same rules.
_DELIMITER = json.JSONDecoder(strict=False, parse_int=len)


def read(file: InputFile) -> Iterator[Item]:
    dialects = Dialects(file)
    cursor = _Cursor(file)
    try:
        for number, (line, written, in_array) in enumerate(cursor.values(), 1):
            place = f"{file.name}:{line}, record {number}" if in_array else f"{file.name}:{line}"
            try:
                file.check_decoded(written)
                value = parse(written, "Mend this record.")
            except InputError as error:
                yield Problem(place, str(error))
                continue
            if not in_array:
                yield from dialects.read_outermost(place, value)
            elif item := dialects.read(place, {"text": value} if isinstance(value, str) else value):
                yield item
    except InputError as error:
        yield Problem(f"{file.name}:{cursor.line}", str(error))
    yield from dialects.finish()


class _Cursor:
    """A window on the text that holds little more than the value being read."""

    def __init__(self, file: InputFile) -> None:
        self._chunks = file.text_chunks()
        self._window = ""
        self._at = 0
        self.line = 1

    def values(self) -> Iterator[tuple[int, str, bool]]:
        """Each value as it is written, with its line and whether it stands in an array."""
        while sign := self._next_sign():
            if sign != "[":
                yield self.line, self._value(), False
                continue
            self._advance(self._at + 1)
            while (sign := self._next_sign()) != "]":
                if not sign:
                    raise InputError("the file ends before its array's closing ]. Was it cut short?")
                yield self.line, self._value(), True
                if (sign := self._next_sign()) == ",":
                    self._advance(self._at + 1)
                elif sign not in ("]", ""):
                    raise InputError(f"not valid JSON (a comma is missing before {sign!r}). {_UNREAD}")
            self._advance(self._at + 1)

    def _next_sign(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._window, self._at):
                self._advance(space.end())
            if self._at < len(self._window) or not self._widen():
                return self._window[self._at : self._at + 1]

    def _value(self) -> str:
        while True:
            try:
                end = _DELIMITER.raw_decode(self._window, self._at)[1]
            except RecursionError:
                raise InputError(TOO_DEEP) from None
            except json.JSONDecodeError as error:
                at_edge = error.msg.startswith("Unterminated") or error.pos > len(self._window) - 20
                if at_edge and self._widen():
                    continue
                self._advance(error.pos)
                near = self._window[error.pos : error.pos + 30]
                where = f"near {near!r}" if near else "where the file ends"
                raise InputError(f"not valid JSON ({error.msg}, {where}). {_UNREAD}") from None
            written = self._window[self._at : end]
            self._advance(end)
            return written

    def _advance(self, to: int) -> None:
        self.line += self._window.count("\n", self._at, to)
        self._at = to

    def _widen(self) -> bool:
        """It doubles, so that a long value is not parsed again for every chunk."""
        kept = len(self._window) - self._at
        if kept > limits.LINE_CHARACTERS:
            raise InputError(
                f"one JSON value is longer than {limits.LINE_CHARACTERS:,} characters. "
                "Write the records as an array, or one on each line."
            )
        more, size = [], 0
        for chunk in self._chunks:
            more.append(chunk)
            size += len(chunk)
            if size > min(kept, limits.LINE_CHARACTERS - kept):
                break
        if size:
            self._window, self._at = "".join([self._window[self._at :], *more]), 0
        return size > 0
