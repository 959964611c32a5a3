"""The formats that can be written."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from typing import NamedTuple

from spanloop.formats.records import Entry

Write = Callable[[Iterable[Entry], Sequence[str], Counter[str]], Iterator[bytes]]
"""Takes the entries and the labels, and counts in the notes whatever the format can't hold."""


class Writer(NamedTuple):
    title: str
    suffix: str
    module: str
    of_fields: bool = False
    """It holds known values and no spans, so it takes every whole document, reviewed or not."""

    @property
    def write(self) -> Write:
        """Imported on first use, since the web process lists the formats but must not load spaCy."""
        write: Write = import_module(f"spanloop.formats.{self.module}").write
        return write


WRITERS = {
    "jsonl": Writer("JSON Lines", ".jsonl", "jsonl"),
    "spacy": Writer("spaCy DocBin", ".spacy", "docbin"),
    "conll": Writer("CoNLL", ".conll", "conll"),
    "parquet": Writer("Parquet", ".parquet", "parquet"),
    "csv": Writer("CSV", ".csv", "delimited"),
    "label-studio": Writer("Label Studio", ".json", "label_studio"),
    "doccano": Writer("doccano", ".jsonl", "doccano"),
    "fields": Writer("Known values (CSV)", ".csv", "sheets", of_fields=True),
}
