"""Tables for people to open in a spreadsheet. No cell of them can run as a formula."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from importlib import import_module
from pathlib import PurePath
from typing import IO, Any, Literal

from spanloop.errors import InputError
from spanloop.formats import delimited
from spanloop.formats.json_values import as_cell
from spanloop.formats.known_values import OWN_KEYS, is_special
from spanloop.formats.records import Entry

Kind = Literal["csv", "xlsx"]
Rows = Iterable[Sequence[str | Decimal]]

# Where commas are decimal, Excel cuts a CSV at semicolons and line breaks, even between quotation marks.
_FORMULA_WITHIN = re.compile(r'(?<=[;\r\n])(?="*[=+\-@＝＋－＠])')
_THREE_DECIMALS = re.compile(r"-?\d+\.\d{3}")


def kind_of(name: str) -> Kind:
    suffix = PurePath(name).suffix.lower()
    if suffix not in ("", ".csv", ".xlsx"):
        raise InputError(f"A sheet can't be written as {suffix}. End its name with .csv or .xlsx.")
    return "xlsx" if suffix == ".xlsx" else "csv"


def csv_lines(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    def guarded(cells: Iterable[str | Decimal]) -> list[str]:
        return [_FORMULA_WITHIN.sub("'", str(cell)) for cell in cells]

    return delimited.lines_of(guarded(header), map(guarded, rows))


def save(file: IO[bytes], kind: Kind, header: Sequence[str], rows: Rows) -> None:
    if kind == "xlsx":
        import_module("spanloop.formats.excel").write_sheet(file, header, rows)  # openpyxl is slow to load
    else:
        file.writelines(csv_lines(header, rows))


def write(entries: Iterable[Entry], labels: Sequence[str], notes: Counter[str]) -> Iterator[bytes]:
    """The export of known values, as a sheet that imports back."""

    def rows() -> Iterator[list[str]]:
        for entry in entries:
            known = entry.fields or {}
            cells = [_known_cell(known[name]) if name in known else "" for name in labels]
            yield [str(entry.id), str(entry.meta.get("file", "")), *cells]

    return csv_lines([*OWN_KEYS, *labels], rows())


def _known_cell(value: Any) -> str:
    if isinstance(value, str):
        return as_cell([value]) if is_special(value) else value
    written = as_cell(value)
    # Where commas are decimal, 1.125 would come back as over a thousand.
    return written + "0" if _THREE_DECIMALS.fullmatch(written) else written
