"""JSON Lines: one record on each line. It is Spanloop's own format, and that of several other tools."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spanloop.errors import InputError
from spanloop.formats import native
from spanloop.formats.dialects import Dialects
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import EXAMPLE, encode, parse
from spanloop.formats.records import Entry, Item, Problem

__all__ = ["encode", "read", "write"]

_ADVICE = f"Each line must be one whole object, such as {EXAMPLE}."


def read(file: InputFile) -> Iterator[Item]:
    dialects = Dialects(file)
    for number, line in enumerate(file.lines(), 1):
        line = line.lstrip("\ufeff").rstrip()  # files that were joined with `cat` keep a mark each
        if not line:
            continue
        place = f"{file.name}:{number}"
        try:
            file.check_decoded(line)
            value = parse(line, _ADVICE)
        except InputError as error:
            yield Problem(place, str(error))
            continue
        if number == 1 and not "".join(file.opening_lines[1:]).strip():
            yield from dialects.read_outermost(place, value)
        elif item := dialects.read(place, value):
            yield item
    yield from dialects.finish()


def write(entries: Iterable[Entry], labels: Sequence[str], notes: Counter[str]) -> Iterator[bytes]:
    for entry in entries:
        record: dict[str, Any] = {"id": entry.id, "text": entry.text}
        if entry.spans is not None:
            record["spans"] = native.span_objects(entry.spans)
        record["meta"] = entry.meta
        if entry.fields is not None:
            record["fields"] = entry.fields
        if entry.annotator is not None:
            record["annotator"] = entry.annotator
        yield encode(record | entry.own_keys if entry.own_keys else record)
