"""Excel workbooks (.xlsx). Every visible sheet that has the text column is read."""

import datetime
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.escape import unescape

from spanloop.errors import InputError
from spanloop.formats import known_values, tables
from spanloop.formats.dialects import Dialects
from spanloop.formats.input_file import InputFile
from spanloop.formats.records import Item, Note
from spanloop.formats.streams import damage_reported

_KIND = "Excel file"
_MOST_ROWS = 2**20
_QUOTED = re.compile(r'"[^"]*"|\\.')
_NOT_XML = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read(file: InputFile) -> Iterator[Item]:
    # openpyxl warns of styles and extensions that it does not know, which don't matter here.
    with damage_reported(_KIND), warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(file.seekable(), read_only=True, data_only=True, keep_links=False)
    file.callback(workbook.close)
    dialects = Dialects(file)
    if file.holds_values:
        yield from _read_values(file, workbook, dialects)
        return
    detected = file.detected
    without_text: list[tuple[tables.NoTextColumnError, Any, Any]] = []
    with_text = None
    for sheet in workbook.worksheets:
        if sheet.sheet_state != "visible":
            yield Note("Hidden sheets, left out")
            continue
        try:
            yield from tables.read_with_header(file, _rows(file, sheet, _value), dialects, or_values=False)
        except tables.NoTextColumnError as error:
            without_text.append((error, detected.columns, sheet))
        else:
            if detected.text_column and not with_text:
                with_text = detected.columns, detected.text_column, detected.id_column
    if with_text:
        detected.columns, detected.text_column, detected.id_column = with_text
        yield from (Note("Sheets without the text column, left out") for _ in without_text)
    elif with_values := [sheet for _, names, sheet in without_text if known_values.resembles(file, names)]:
        for sheet in with_values:
            yield from tables.read_with_header(file, _rows(file, sheet, _value_as_shown), dialects)
    elif without_text:
        detected.columns = list(dict.fromkeys(name for _, names, _ in without_text for name in names))
        raise without_text[0][0]
    yield from dialects.finish()


def _read_values(file: InputFile, workbook: Any, dialects: Dialects) -> Iterator[Item]:
    """If some sheets have a key column, the others are notes and the like."""

    def is_keyed(sheet: Any) -> bool:
        opening = islice(_rows(file, sheet, _value), tables.OPENING_ROWS)
        return tables.find_key_header([cells for _, cells in opening], file.options.key_column) is not None

    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    for sheet in list(filter(is_keyed, visible)) or visible:
        yield from tables.read_with_header(file, _rows(file, sheet, _value_as_shown), dialects)


def write_sheet(file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[str | Decimal]]) -> None:
    """Every text is stored as text, so that no cell can run as a formula."""
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Answers")
    sheet.freeze_panes = "A2"

    def cell_of(value: str | Decimal) -> Any:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, _NOT_XML.sub("\ufffd", value))
        cell.data_type, cell.quotePrefix = "s", True  # the prefix keeps it text when someone edits it
        return cell if value else None

    try:
        for number, row in enumerate(chain([header], rows)):
            if number == _MOST_ROWS:
                raise InputError(f"An Excel sheet holds only {_MOST_ROWS:,} rows. Write a .csv instead.")
            sheet.append(list(map(cell_of, row)))
        workbook.save(file)
    except BaseException:
        _discard(sheet)
        raise


def _discard(sheet: Any) -> None:
    """Its rows are in a temporary file, which openpyxl would remove only when the process ends."""
    with suppress(Exception):  # it may be closed already, or the disk full
        sheet.close()
    if sheet._writer:
        with suppress(FileNotFoundError):
            sheet._writer.cleanup()


def _rows(file: InputFile, sheet: Any, value: Callable[[Any], Any]) -> Iterator[tables.Row]:
    with damage_reported(_KIND):
        sheet.reset_dimensions()  # some programs state too few, and rows would be lost
        rows = sheet.iter_rows()
        width = 0
        for number in range(1, _MOST_ROWS + 1):
            with warnings.catch_warnings(action="ignore"):
                cells = next(rows, None)
            if cells is None:
                return
            values = list(map(value, cells))
            while (
                values and values[-1] is None
            ):  # one formatted cell far to the right must not widen every row
                values.pop()
            width = max(width, len(values))
            padding = [None] * (width - len(values) if values else 0)
            yield f"{file.name}, sheet {sheet.title}, row {number}", values + padding
        if next(rows, None) is not None:
            raise ValueError(f"more than {_MOST_ROWS:,} rows")


def _value(cell: Any) -> Any:
    value = cell.value
    if cell.data_type == "e":  # such as #NAME?, which Excel makes of a text that begins with a minus
        return None
    if isinstance(value, str):
        # Control characters, such as the CR of a line break, are stored as _x000D_.
        if "_x" in value:
            value = unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value)
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _value_as_shown(cell: Any) -> Any:
    """A known value is sought in a text, which has 7% and 00123 where the cell holds 0.07 and 123."""
    value = _value(cell)
    if type(value) not in (int, float):
        return value
    form = _QUOTED.sub("", cell.number_format or "")
    if type(value) is int and len(form) > 1 and not form.strip("0"):
        return f"{value:0{len(form)}}"
    value *= 100 if "%" in form else 1
    return value if type(value) is int else float(f"{value:.15g}")  # past these digits is a sum's noise
