"""Files in, records out: the one way in to every reader."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module

import webencodings

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats import known_values
from spanloop.formats.detection import detect
from spanloop.formats.input_file import InputFile
from spanloop.formats.options import Detected, ReadOptions
from spanloop.formats.records import Item, KnownValues, Note, Problem, Record, Refusal
from spanloop.formats.row_numbers import RowNumbers
from spanloop.formats.source import Source
from spanloop.formats.unpacking import files_in, size_on_disk
from spanloop.pdfs.pages import Extent

__all__ = ["FORMATS", "Detected", "ReadOptions", "Reader"]

# Modules are imported on first use, since some load spaCy, Arrow or NumPy.
_TITLES_AND_MODULES = {
    "jsonl": ("JSON Lines", "jsonl"),
    "json": ("JSON", "json_array"),
    "text": ("plain text", "plain"),
    "pdf": ("PDF", "pdf"),
    "csv": ("CSV or TSV", "delimited"),
    "excel": ("Excel", "excel"),
    "parquet": ("Parquet", "parquet"),
    "spacy": ("spaCy DocBin", "docbin"),
    "conll": ("CoNLL", "conll"),
    "brat": ("brat", "brat"),
    "pubtator": ("PubTator", "pubtator"),
}
FORMATS = {name: title for name, (title, _) in _TITLES_AND_MODULES.items()}
"""The names that `ReadOptions.format` takes, with their titles. A record's tool is always detected."""

log = logging.getLogger(__name__)


class Reader:
    """The records of several files, streamed in order."""

    def __init__(self, sources: Sequence[Source], options: ReadOptions | None = None) -> None:
        self._options = options = options or ReadOptions()
        if options.format and options.format not in FORMATS:
            raise InputError(f"There is no format {options.format!r}. The formats are: {', '.join(FORMATS)}.")
        if not options.encoding.isascii() or webencodings.lookup(options.encoding) is None:
            raise InputError(
                f"{options.encoding!r} is not an encoding. Try utf-8, windows-1252 or shift_jis."
            )
        if options.id_column and options.id_column == options.text_column:
            raise InputError(f"{options.id_column!r} can't be both the text and the id. Choose another id.")
        self.sources = list(sources)
        self._bytes_read = 0
        self.detected: list[Detected] = []
        self.known_values: list[KnownValues] = []
        """The rows that give values for texts from elsewhere, as far as it has read."""
        self.pdf_extent = Extent()
        self.on_progress: Callable[[float | None, str], None] = lambda fraction, message: None
        """Called within a record that takes long to read."""

    @cached_property
    def _total_bytes(self) -> int:
        return size_on_disk(self.sources)

    @property
    def progress(self) -> float | None:
        """None for a pipe, whose size is unknown."""
        return self._progress(0)

    def _progress(self, pending_bytes: float) -> float | None:
        done = self._bytes_read - pending_bytes
        return min(max(done / self._total_bytes, 0), 1) if self._total_bytes else None

    def _count_bytes(self, size: int) -> None:
        self._bytes_read += size

    def _report_page(self, file: InputFile, number: int, count: int) -> None:
        fraction = self._progress(file.size * (1 - number / count))
        self.on_progress(fraction, f"{file.base_name}, page {number:,} of {count:,}")

    def __iter__(self) -> Iterator[Record | Problem]:
        # Each item is held back by one, so that notes after the last record have a record to go with.
        held: Record | Problem | None = None
        notes: list[str] = []
        for item in self._items():
            if isinstance(item, Note):
                (held.notes if isinstance(held, Record) else notes).append(item.text)
                continue
            if isinstance(item, KnownValues):
                self.known_values.append(item)
                continue
            if held is not None:
                yield held
            if notes and isinstance(item, Record):
                item.notes += notes
                notes = []
            held = item
        if held or not self.known_values:
            yield held or self._nothing()

    def _nothing(self) -> Problem:
        return Problem(", ".join(source.name for source in self.sources), "there are no records.")

    def strictly(self) -> Iterator[Record]:
        """Stops at the first problem, but only logs a PDF that is refused."""
        any_record = False
        for item in self:
            if isinstance(item, Refusal):
                log.warning("Left out %s", item)
            elif isinstance(item, Problem):
                raise InputError(str(item))
            else:
                any_record = True
                for warning in item.warnings:
                    log.warning("%s: %s", item.place, warning)
                yield item
        if not any_record:
            raise InputError(f"{self._nothing().place}: there is no document that can be read.")

    def with_known_values(self) -> list[Record]:
        """Every record, strictly, with the values that sheets among the files give it."""
        records = [replace(record, pdf=None) for record in self.strictly()]
        named = (known_values.Named(str(record.id), record.meta) for record in records)
        values, unmatched = known_values.match(self.known_values, named)
        for problem in unmatched:
            log.warning("Left out %s", problem)
        for record in records:
            if str(record.id) in values:
                record.fields = (record.fields or {}) | values[str(record.id)]
        return records

    def _items(self) -> Iterator[Item]:
        row_numbers = RowNumbers()
        for file in files_in(self.sources, self._options, self._count_bytes):
            if isinstance(file, Problem):
                yield file
                continue
            try:
                items = self._read(file)
                for item in row_numbers.kept_apart(file, items) if file.in_collection else items:
                    if isinstance(item, Record) and len(item.text) > limits.DOCUMENT_CHARACTERS:
                        item = _too_long(item)
                    yield item
            except InputError as error:
                is_pdf = file.suffix == ".pdf" or file.detected.format == FORMATS["pdf"]
                yield (Refusal if is_pdf else Problem)(file.name, str(error))

    def _read(self, file: InputFile) -> Iterator[Item]:
        if file.is_empty and not file.annotated_text:
            if file.in_collection and file.suffix != ".pdf":
                return iter([Note("Empty files, left out")])
            raise InputError("the file is empty.")
        stated = None if file.holds_values else self._options.format
        file.detected.format, module = _TITLES_AND_MODULES[stated or detect(file)]
        file.pdf_extent, file.on_page = self.pdf_extent, partial(self._report_page, file)
        self.detected.append(file.detected)
        items: Iterator[Item] = import_module(f"spanloop.formats.{module}").read(file)
        return items


def _too_long(record: Record) -> Problem:
    return Problem(
        record.place,
        f"the text has {len(record.text):,} characters, over {limits.DOCUMENT_CHARACTERS:,}. Split it.",
    )
