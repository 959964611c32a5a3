"""Parquet, laid out so that Hugging Face's `datasets` finds spans, tokens and named tags in it."""

import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic_core import from_json, to_json

from spanloop.formats import losses, tables
from spanloop.formats.dialects import Dialects
from spanloop.formats.huggingface import TAG_KEYS
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import as_cell
from spanloop.formats.records import Entry, Item
from spanloop.formats.streams import damage_reported
from spanloop.formats.tagging import OUTSIDE, iob2_tags, tokenise

_KIND = "Parquet file"
_ROWS_READ_AT_ONCE = 128
_BYTES_READ_AT_ONCE = 4 * 1024**2
_GROUP_CHARACTERS = 500_000
_SPAN = pa.struct([("start", pa.int32()), ("end", pa.int32()), ("label", pa.string())])
_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "spans": pa.list_(_SPAN),
        "tokens": pa.list_(pa.string()),
        "ner_tags": pa.list_(pa.int64()),
        "meta": pa.string(),
        "fields": pa.string(),
        "annotator": pa.string(),
    }
)


def read(file: InputFile) -> Iterator[Item]:
    with damage_reported(_KIND):
        parquet = pq.ParquetFile(file.seekable(), buffer_size=1 << 20, pre_buffer=False)
        schema = parquet.schema_arrow
        groups = list(map(parquet.metadata.row_group, range(parquet.num_row_groups)))
        file.expansion.check(sum(group.total_byte_size for group in groups))
        fitting = (
            _BYTES_READ_AT_ONCE * group.num_rows // max(group.total_byte_size, 1)
            for group in groups
            if group.num_rows
        )
        at_once = max(1, min([_ROWS_READ_AT_ONCE, *fitting]))
        columns = [name for name in schema.names if not name.startswith("__index_level_")]
    if tables.is_own(columns):  # there these two only repeat the text and the spans
        columns = [name for name in columns if name not in ("tokens", "ner_tags")]
    dialects = Dialects(file)
    dialects.tag_names = dialects.tag_names or _tag_names(schema)
    yield from tables.read_rows(file, columns, _rows(file, parquet, columns, at_once), dialects)
    yield from dialects.finish()


def write(entries: Iterable[Entry], labels: Sequence[str], notes: Counter[str]) -> Iterator[bytes]:
    tags = [OUTSIDE, *(f"{position}-{label}" for label in labels for position in "BI")]
    numbers = {tag: number for number, tag in enumerate(tags)}
    # `Sequence` is the name that old and new versions of `datasets` both know.
    features = {"ner_tags": {"_type": "Sequence", "feature": {"_type": "ClassLabel", "names": tags}}}
    schema = _SCHEMA.with_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    sink = _Sink()
    rows: list[dict[str, Any]] = []
    characters = 0
    with pq.ParquetWriter(sink, schema, write_statistics=False) as writer:
        for entry in entries:
            rows.append(_row(entry, numbers, notes))
            characters += len(entry.text) + len(rows[-1]["meta"] or "")
            if characters >= _GROUP_CHARACTERS:
                writer.write_table(pa.Table.from_pylist(rows, schema))
                rows, characters = [], 0
                yield sink.take()
        if rows:
            writer.write_table(pa.Table.from_pylist(rows, schema))
    yield sink.take()


def _rows(file: InputFile, parquet: Any, columns: list[str], at_once: int) -> Iterator[tables.Row]:
    number = 0
    with damage_reported(_KIND):
        for batch in parquet.iter_batches(at_once, columns=columns, use_threads=False):
            file.expansion.add(batch.nbytes)  # a value that repeats is stored once, so the header can't tell
            # Through JSON, so that dates, decimals and bytes become what meta can hold.
            values = [column.to_pylist() for column in batch.columns]
            written = to_json(values, inf_nan_mode="null", bytes_mode="base64", fallback=str)
            for cells in zip(*from_json(written), strict=True):
                number += 1
                yield f"{file.name}, row {number}", cells


def _tag_names(schema: Any) -> list[str]:
    """As `datasets` stores them."""
    for key in TAG_KEYS:
        with suppress(LookupError, TypeError, ValueError, RecursionError):
            feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][key]
            return list(map(str, (feature[0] if isinstance(feature, list) else feature["feature"])["names"]))
    return []


def _row(entry: Entry, tag_numbers: dict[str, int], notes: Counter[str]) -> dict[str, Any]:
    tokens = tokenise(entry.text, entry.spans or ())
    row: dict[str, Any] = {
        "id": str(entry.id),
        "text": entry.text,
        "tokens": [entry.text[start:end] for start, end in tokens],
        "meta": as_cell(entry.meta) if entry.meta else None,
        "fields": None if entry.fields is None else as_cell(entry.fields),
    }
    if entry.spans is not None:
        apart = losses.without_overlaps(entry.spans, notes, "Spans that overlap another, so only in `spans`")
        losses.count_attributes(entry, notes)
        row["spans"] = [span._asdict() for span in entry.spans]
        row["ner_tags"] = [tag_numbers[tag] for tag in iob2_tags(tokens, apart)]
        row["annotator"] = entry.annotator
    return row


class _Sink(io.BytesIO):
    """Arrow counts the position itself, so what it has written can be taken away as it goes."""

    def take(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data
