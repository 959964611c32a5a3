"""Excel workbooks (.xlsx). Every visible sheet that has the text column is read."""

import datetime
import warnings
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from spanloop.formats import tables
from spanloop.formats.dialects import Dialects
from spanloop.formats.input_file import InputFile
from spanloop.formats.records import Item, Note, Problem
from spanloop.formats.streams import damage_reported

_KIND = "Excel file"
_MOST_ROWS = 2**20


def read(file: InputFile) -> Iterator[Item]:
    # openpyxl warns of styles and extensions that it does not know, which don't matter here.
    with damage_reported(_KIND), warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(file.seekable(), read_only=True, data_only=True, keep_links=False)
    file.callback(workbook.close)
    dialects = Dialects(file)
    detected = file.detected
    without_text: list[tuple[tables.NoTextColumnError, Any]] = []
    with_text = None
    for sheet in workbook.worksheets:
        if sheet.sheet_state != "visible":
            yield Note("Hidden sheets, left out")
            continue
        try:
            yield from tables.read_with_header(file, _rows(file, sheet), dialects)
        except tables.NoTextColumnError as error:
            without_text.append((error, detected.columns))
        else:
            if detected.text_column and not with_text:
                with_text = detected.columns, detected.text_column, detected.id_column
    if with_text:
        detected.columns, detected.text_column, detected.id_column = with_text
        yield from (Note("Sheets without the text column, left out") for _ in without_text)
    elif without_text:
        detected.columns = list(dict.fromkeys(name for _, names in without_text for name in names))
        raise without_text[0][0]
    yield from dialects.finish()


def _rows(file: InputFile, sheet: Any) -> Iterator[tables.Row | Problem]:
    with damage_reported(_KIND):
        sheet.reset_dimensions()  # some programs state too few, and rows would be lost
        rows = sheet.iter_rows()
        width = 0
        for number in range(1, _MOST_ROWS + 1):
            with warnings.catch_warnings(action="ignore"):
                cells = next(rows, None)
            if cells is None:
                return
            width = max(width, len(cells))
            yield (
                f"{file.name}, sheet {sheet.title}, row {number}",
                [
                    *map(_value, cells),
                    *[None] * (width - len(cells) if cells else 0),
                ],
            )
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
