"""Choosing the reader for each file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import PurePath

from pydantic import BaseModel

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats import jsonl, plain
from spanloop.formats.records import Problem, Record
from spanloop.formats.source import Source

JSONL_SUFFIXES = (".jsonl", ".ndjson", ".json")
TEXT_SUFFIXES = (".txt", ".text", ".md")

FORMATS = {"jsonl": "JSON Lines", "text": "plain text"}
"""The names that `ReadOptions.format` takes, with their titles."""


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


@dataclass
class Detected:
    """What a file was taken for. A preview shows it, also when the file then could not be read."""

    file: str
    format: str
    """Its title."""
    columns: Sequence[str] = ()
    text_column: str | None = None
    id_column: str | None = None


class Reader:
    """The records of several files, streamed in order."""

    def __init__(self, sources: Sequence[Source], options: ReadOptions | None = None) -> None:
        options = options or ReadOptions()
        self.sources = sources = [replace(source, encoding=options.encoding) for source in sources]
        self.detected: list[Detected] = []
        self._by_line = options.lines
        self._total_bytes = sum(source.path.stat().st_size for source in sources if source.path.is_file())

    @property
    def progress(self) -> float | None:
        """None for a pipe, whose size is unknown."""
        done = sum(source.bytes_read for source in self.sources)
        return min(done / self._total_bytes, 1) if self._total_bytes else None

    def __iter__(self) -> Iterator[Record | Problem]:
        for source in self.sources:
            try:
                for item in self._read(source):
                    yield _within_limit(item) if isinstance(item, Record) else item
            except InputError as error:
                yield Problem(source.name, str(error))

    def strictly(self) -> Iterator[Record]:
        """Stops at the first problem."""
        for item in self:
            if isinstance(item, Problem):
                raise InputError(str(item))
            yield item

    def _read(self, source: Source) -> Iterator[Record | Problem]:
        lines = source.lines()
        opening = []
        for line in lines:
            opening.append(line)
            if not line.isspace():
                break
        else:
            raise InputError("the file is empty.")
        suffix = PurePath(source.name).suffix.lower()
        if (
            suffix in JSONL_SUFFIXES
            or jsonl.is_record(line)
            or (not suffix and line.lstrip().startswith("{"))
        ):
            reader = jsonl.read
        elif not suffix or suffix in TEXT_SUFFIXES:
            reader = plain.read_lines if self._by_line else plain.read_whole
        else:
            raise InputError(f"Spanloop reads JSON Lines (.jsonl) and plain text (.txt), not {suffix} files.")
        self.detected.append(Detected(source.name, FORMATS["jsonl" if reader is jsonl.read else "text"]))
        return reader(source, chain(opening, lines))


def _within_limit(record: Record) -> Record | Problem:
    if len(record.text) <= limits.DOCUMENT_CHARACTERS:
        return record
    return Problem(
        record.place,
        f"the text has {len(record.text):,} characters, over {limits.DOCUMENT_CHARACTERS:,}. Split it.",
    )
