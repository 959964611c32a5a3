"""What a user can say about files, and what reading finds out about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

Units = Literal["characters", "utf-16"]


class ReadOptions(BaseModel):
    format: str | None = None
    """By default it is detected from the content."""
    encoding: str = "utf-8"
    """A byte-order mark overrules it."""
    lines: bool = False
    """Each line of a text file is a document."""
    text_column: str | None = None
    id_column: str | None = None
    """A column of a table, or a key of JSON records."""
    tag_names: list[str] = []
    """What the numbers in `ner_tags` stand for, where the file does not say."""
    offsets: Units | None = None
    """How span offsets are counted. By default in characters, unless a record shows otherwise."""
    ocr_language: str = "eng"
    """Tesseract's name for the language of scanned pages, or several with `+` between."""
    key_column: str | None = None
    """The column of a sheet of known values that holds each document's id or file name."""
    value_columns: list[str] = []
    """The columns of such a sheet that are fields. By default, all the others."""
    value_separator: str | None = None
    """What stands between several values in one of its cells."""
    missing_absent: bool = False
    """A field that a record or row with known values does not give is absent, not unknown."""


@dataclass(slots=True)
class Detected:
    """What a file was taken for. A preview shows it, also when the file then could not be read."""

    file: str
    format: str
    """Its title."""
    columns: Sequence[str] = ()
    text_column: str | None = None
    id_column: str | None = None
    key_column: str | None = None
