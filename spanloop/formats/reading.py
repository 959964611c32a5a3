"""Choosing the reader for each file."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import PurePath

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats import jsonl, plain
from spanloop.formats.records import Problem, Record
from spanloop.formats.source import Source

JSONL_SUFFIXES = (".jsonl", ".ndjson", ".json")
TEXT_SUFFIXES = (".txt", ".text", ".md")


class Reader:
    """The records of several files, streamed in order."""

    def __init__(self, sources: Sequence[Source], *, lines: bool = False) -> None:
        self.sources = sources
        self._by_line = lines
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
        return reader(source, chain(opening, lines))


def _within_limit(record: Record) -> Record | Problem:
    if len(record.text) <= limits.DOCUMENT_CHARACTERS:
        return record
    return Problem(
        record.place,
        f"the text has {len(record.text):,} characters, over {limits.DOCUMENT_CHARACTERS:,}. Split it.",
    )
