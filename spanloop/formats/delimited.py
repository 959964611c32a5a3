"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats import known_values, native, tables
from spanloop.formats.dialects import Dialects
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import as_cell
from spanloop.formats.records import Entry, Item, Problem

csv.field_size_limit(limits.LINE_CHARACTERS)

# A spreadsheet may run a cell that begins so. An apostrophe in front stops that, so one that is part of
# the text is guarded too, and reading takes off exactly what writing put on.
_NEEDS_GUARD = re.compile(r"[\t\r\n']|[\s\0\ufeff]*[=+\-@＝＋－＠]")
_STATED_SEPARATOR = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_TEXT_COLUMN = re.compile(rf"(?:{'|'.join(tables.TEXT_COLUMNS)})\b")
_NO_SEPARATOR = "\udc00"  # no decoded text holds it


class _Layout(NamedTuple):
    names_text: bool
    width: int
    separator: str
    rows: list[list[str]]
    """From the header on."""


def resembles(file: InputFile, *, named_as_prose: bool) -> bool:
    """Short names, with the text column's among them or over rows that all have as many cells."""
    if named_as_prose and not (file.options.text_column or _TEXT_COLUMN.search(file.opening.lower())):
        return False  # as below, but a folder of texts is spared four attempts at parsing each
    names_text, width, _, rows = _layout(file)
    if width < 2 or any(len(name.split()) > 4 for name in rows[0]):
        return False
    like_a_sentence = any(name.startswith(" ") for name in rows[0])
    # The opening may end in the middle of its last row.
    regular = len(rows) > 1 and all(len(row) == len(rows[0]) for row in rows[1:-1] or rows)
    if names_text:
        return regular or not like_a_sentence
    return regular and not (like_a_sentence or named_as_prose)


def read(file: InputFile) -> Iterator[Item]:
    dialects = Dialects(file)
    yield from tables.read_with_header(file, _rows(file), dialects)
    yield from dialects.finish()


def lines_of(header: Sequence[str], rows: Iterable[Iterable[str]]) -> Iterator[bytes]:
    """CSV in which no cell can run as a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)

    def line(cells: Iterable[str]) -> bytes:
        buffer.seek(0)
        buffer.truncate()
        writer.writerow("'" + cell if _NEEDS_GUARD.match(cell) else cell for cell in cells)
        return buffer.getvalue().encode()

    yield "\ufeff".encode() + line(header)  # without the mark, Excel does not read UTF-8
    yield from map(line, rows)


def write(entries: Iterable[Entry], labels: Sequence[str], notes: Counter[str]) -> Iterator[bytes]:
    def cells(entry: Entry) -> list[str]:
        if _NEEDS_GUARD.match(entry.text):
            notes["Texts that got an apostrophe in front, against formulas; offsets do not count it"] += 1
        return [
            str(entry.id),
            entry.text,
            "" if entry.spans is None else as_cell(native.span_objects(entry.spans)),
            as_cell(entry.meta) if entry.meta else "",
            "" if entry.fields is None else as_cell(entry.fields),
            "" if entry.spans is None else entry.annotator or "",
        ]

    return lines_of(tables.OWN_COLUMNS, map(cells, entries))


def _layout(file: InputFile) -> _Layout:
    """With the separator that finds the text column and the most columns."""
    stated = _STATED_SEPARATOR.fullmatch(file.opening_lines[0]) if file.opening_lines else None
    layouts = []
    for separator in stated[1] if stated and stated[1] in ",;\t|: " else ",\t;|":
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(islice(csv.reader(file.opening_lines, delimiter=separator), 2 * tables.OPENING_ROWS))
        header = tables.find_header(rows, file.options.text_column)
        rows = [row for row in rows[header:] if tables.filled(row)]
        if header is None:
            widths = Counter(map(len, rows))
            width = max(widths, key=lambda width: (widths[width], width), default=0)
        else:
            width = len(rows[0])
        layouts.append(_Layout(header is not None, width, separator, rows))
    return max(layouts, key=lambda layout: (layout.names_text, layout.width))


def _rows(file: InputFile) -> Iterator[tables.Row | Problem]:
    layout = _layout(file)
    header = layout.rows[0] if layout.rows else []
    separator = layout.separator if layout.width > 1 else _NO_SEPARATOR
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:] if name)
    guarded = tables.is_own(header) or (header[:2] == known_values.OWN_KEYS and not layout.names_text)
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in file.lines():
            if not taken and line.startswith("\ufeff"):  # files that were joined with `cat` keep a mark each
                line = line[1:]
            taken.append(line)
            yield line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=spaced, strict=True)
    while True:
        first_line = reader.line_num + 1
        taken.clear()
        try:
            rows = [next(reader)]
        except StopIteration:
            return
        except csv.Error:
            if separator != "\t":
                yield Problem(
                    f"{file.name}:{first_line}",
                    "a quotation mark is not closed where its cell ends. Put the whole cell between "
                    'quotation marks, and double those inside it: "She said ""yes""".',
                )
                continue
            # Many programs write TSV without any quoting, so a quotation mark is part of the text.
            rows = [line.rstrip("\r\n").split("\t") for line in taken]
        for number, cells in enumerate(rows, first_line):
            place = f"{file.name}:{number}"
            try:
                file.check_decoded("".join(cells))
            except InputError as error:
                yield Problem(place, str(error))
                continue
            if guarded:
                cells = [
                    cell[1:] if cell[:1] == "'" and _NEEDS_GUARD.match(cell, 1) else cell for cell in cells
                ]
            yield place, cells
