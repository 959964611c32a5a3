"""What CSV, Excel and Parquet share: finding the header, and reading a row as a record."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from pydantic_core import from_json, to_json

from spanloop.errors import InputError
from spanloop.formats import known_values
from spanloop.formats.dialects import Dialects
from spanloop.formats.documents import missing, show_columns
from spanloop.formats.huggingface import TAG_KEYS
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import plain_key
from spanloop.formats.records import Item, Note, Problem

Cells = Sequence[Any]
Row = tuple[str, Cells]
"""With its place."""
_RowReader = Callable[[str, dict[str, Any]], Item | None]

OWN_COLUMNS = ("id", "text", "spans", "meta", "fields", "annotator")
TEXT_COLUMNS = ("text", "tokens")
OPENING_ROWS = 30
_STRUCTURED = frozenset(["spans", "meta", "fields", "label", "entities", "annotations", "tokens", *TAG_KEYS])
_WAY_IN = "give it with --values, or as the known values of an upload"
_WHOLE_NUMBER = re.compile(r"(0|[1-9][0-9]{0,17})(\.0)?")


class NoTextColumnError(InputError):
    pass


def is_own(header: Cells) -> bool:
    """Whether Spanloop wrote this table."""
    return all(name in header for name in OWN_COLUMNS)


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled(cells: Cells) -> int:
    return sum(not is_blank(cell) for cell in cells)


def find_header(rows: Sequence[Cells], text_column: str | None) -> int | None:
    """The row that names the text column. A title and such may stand above it, but no other header."""
    names = {plain_key(text_column)} if text_column else TEXT_COLUMNS
    return _row_naming(rows, lambda cell: plain_key(cell) in names)


def find_key_header(rows: Sequence[Cells], key: str | None) -> int | None:
    """The same for a sheet of known values."""
    return _row_naming(
        rows, lambda cell: plain_key(cell) == plain_key(key) if key else known_values.is_key(cell)
    )


def _row_naming(rows: Sequence[Cells], is_wanted: Callable[[str], bool]) -> int | None:
    naming = [
        index
        for index, cells in enumerate(rows[:OPENING_ROWS])
        if any(isinstance(cell, str) and is_wanted(cell) for cell in cells)
        and (not index or not filled(rows[index - 1]) or filled(rows[index - 1]) < filled(cells))
    ]
    return next((index for index in naming if filled(rows[index]) > 1), next(iter(naming), None))


def read_with_header(
    file: InputFile, rows: Iterator[Row | Problem], dialects: Dialects, *, or_values: bool = True
) -> Iterator[Item]:
    opening = list(islice(rows, OPENING_ROWS))
    cells = [() if isinstance(row, Problem) else row[1] for row in opening]
    index = find_header(cells, file.options.text_column)
    if index is None:
        index = find_key_header(cells, file.options.key_column)
    if index is None:
        for row in opening:
            if isinstance(row, Problem):  # it may have been the header
                yield row
                return
        if not any(map(filled, cells)):
            return
        widest = max(map(filled, cells))
        index = next(index for index, row in enumerate(cells) if filled(row) > widest / 2)
    yield from (Note("Rows above the header, left out") for row in cells[:index] if filled(row))
    yield from read_rows(file, cells[index], chain(opening[index + 1 :], rows), dialects, or_values=or_values)


def read_rows(
    file: InputFile,
    header: Cells,
    rows: Iterable[Row | Problem],
    dialects: Dialects,
    *,
    or_values: bool = True,
) -> Iterator[Item]:
    names = _column_names(header)
    has_text = any(plain_key(name) in TEXT_COLUMNS for name in names)
    if file.holds_values or (or_values and not has_text and known_values.resembles(file, names)):
        if known_values.answered_columns(names) and not file.holds_values:
            if not (file.in_collection or file.beside_pdfs):
                raise InputError(f"this holds {known_values.MODEL_ANSWERS}. If someone has, {_WAY_IN}.")
            yield Note(f"Sheets of answers, left out; once one is checked, {_WAY_IN}")
            return
        read_row = _values_reader(file, names)
    else:
        read_row = _record_reader(file, names, header, dialects)
    named_width = max(number for number, cell in enumerate(header, 1) if not is_blank(cell))
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        place, cells = row
        given = {name: cell for name, cell in zip(names, cells, strict=False) if not is_blank(cell)}
        if filled(cells[named_width:]):
            yield Problem(
                place,
                f"this row has {len(cells)} cells, but the header names {named_width}. "
                "Name every column, and put quotation marks around a text that holds the separator.",
            )
        elif cells == header:
            yield Note("Rows that repeat the header, left out")
        elif given:
            try:
                item = read_row(place, given)
            except InputError as error:
                yield Problem(place, str(error))
                continue
            if item:
                yield item
            if len(cells) < named_width:
                yield Note("Rows with fewer cells than the header, which an unquoted line break can cause")


def _record_reader(file: InputFile, names: list[str], header: Cells, dialects: Dialects) -> _RowReader:
    text_column, id_column = _chosen_columns(file, names, header)
    structured = [name for name in names if plain_key(name) in _STRUCTURED and name != text_column]
    own = is_own(header)

    def read_row(place: str, given: dict[str, Any]) -> Item | None:
        if text_column and not (text_column in given or "tokens" in given):
            raise InputError(f"the cell under {text_column!r} holds no text. Fill it, or remove the row.")
        if text_column and isinstance(given.get(text_column), int | float):
            given[text_column] = str(given[text_column])
        if id_column:
            given[id_column] = _id(given.get(id_column), exact=own)
        for name in structured:
            if isinstance(given.get(name), str):
                given[name] = _structure(given[name])
        return dialects.read(place, given)

    return read_row


def _values_reader(file: InputFile, names: list[str]) -> _RowReader:
    file.detected.columns, file.detected.format = names, known_values.TITLE
    keys = known_values.key_columns(file, names)
    file.detected.key_column = keys[0]
    columns = {*keys, *(known_values.answered_columns(names) or names)}

    def read_row(place: str, given: dict[str, Any]) -> Item:
        given = {name: cell for name, cell in given.items() if name in columns}
        given |= {key: _id(given[key], exact=False) for key in keys if key in given}
        given |= {
            name: _structure(cell) for name, cell in given.items() if name not in keys and type(cell) is str
        }
        return known_values.read_row(place, given, keys, file)

    return read_row


def _column_names(header: Cells) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = f"column {number}" if is_blank(cell) else str(cell).strip()
        names[f"{name} (column {number})" if name in names else name] = None
    return list(names)


def _chosen_columns(file: InputFile, names: list[str], header: Cells) -> tuple[str | None, str | None]:
    show_columns(file, names)
    options, detected = file.options, file.detected
    if detected.text_column is None and (options.text_column or "tokens" not in map(plain_key, names)):
        cause = missing(options.text_column or "text", "text", "column", names)
        headless = " If it has no header, read it with --format text --lines." if len(names) == 1 else ""
        keyed = " If it holds known values, give it with --values." * any(map(known_values.is_key, names))
        raise NoTextColumnError(f"{cause}{headless or keyed}")
    if options.id_column and detected.id_column is None:
        raise missing(options.id_column, "id", "column", names)
    if not options.text_column and sum(plain_key(str(cell)) == "text" for cell in header) > 1:
        detected.text_column = None
        raise InputError(f"several columns are named text. Choose one of {names} (--text-column).")
    return detected.text_column, detected.id_column


def _id(cell: Any, *, exact: bool) -> Any:
    """A table can't tell 12 from "12" or 12.0, so they are all the number."""
    if not isinstance(cell, str):
        return cell
    cell = cell if exact else cell.strip()
    number = _WHOLE_NUMBER.fullmatch(cell)
    return int(number[1]) if number and not (exact and number[2]) else cell


def _structure(cell: str) -> Any:
    """A list or an object, written as JSON or, as pandas does, as a Python literal. Else the cell itself."""
    if cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return from_json(cell)
        # NumPy writes a list without commas, and Python would join its strings into one.
        if len(cell) < 100_000 and not re.search(r"""['"]\s+['"]""", cell):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                with warnings.catch_warnings(action="ignore"):
                    literal = ast.literal_eval(cell.strip())
                return from_json(to_json(literal))
    return cell
