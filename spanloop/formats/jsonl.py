"""Spanloop's own format: one JSON object on each line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pydantic_core import from_json, to_json

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats import native
from spanloop.formats.records import Entry, Problem, Record, Verdict, derived_id
from spanloop.formats.source import Source
from spanloop.spans import Span, Suggestion, fit_to_text

_RECORD_KEYS = frozenset(["id", "text", "spans", "meta", "fields"])
_SPAN_KEYS = frozenset(["start", "end", "label", "text"])
_OTHER_TOOLS_KEYS = frozenset(["label", "labels", "entities", "annotations", "ner_tags"])
_EXAMPLE = '{"text": "Some text"}'


def read(source: Source, lines: Iterable[str]) -> Iterator[Record | Problem]:
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff")  # files that were joined with `cat` keep a mark each
        if not line or line.isspace():
            continue
        place = f"{source.name}:{number}"
        try:
            source.check_decoded(line)
            yield _record(place, _parse(line))
        except InputError as error:
            yield Problem(place, str(error))


def is_record(line: str) -> bool:
    try:
        return "text" in _with_keys(_parse(line), _RECORD_KEYS)
    except (InputError, TypeError):
        return False


def write(entries: Iterable[Entry], labels: Sequence[str], notes: Counter[str]) -> Iterator[bytes]:
    for entry in entries:
        record: dict[str, Any] = {"id": entry.id, "text": entry.text}
        if entry.spans is not None:
            record["spans"] = native.span_objects(entry.spans)
        record["meta"] = entry.meta
        if entry.fields is not None:
            record["fields"] = entry.fields
        if entry.annotator is not None:
            record["annotator"] = entry.annotator
        yield encode(record | entry.own_keys if entry.own_keys else record)


def encode(record: Mapping[str, Any]) -> bytes:
    line = to_json(record, inf_nan_mode="null")
    if (
        not line.isascii()
    ):  # JSON allows these raw, but `str.splitlines` and some editors break the line there
        for separator in "\x85\u2028\u2029":
            line = line.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return line + b"\n"


def _parse(line: str) -> dict[str, Any]:
    if line.lstrip().startswith("["):
        raise InputError(
            f"this is a JSON array. Write JSON Lines: one object on each line, such as {_EXAMPLE}."
        )
    try:
        value = from_json(line.rstrip("\r\n"))
    except ValueError as error:
        cause = str(error).replace(" line 1 ", " ")
        raise InputError(
            f"not valid JSON ({cause}). Each line must be one whole object, such as {_EXAMPLE}."
        ) from None
    if not isinstance(value, dict):
        raise InputError(f"a line must be an object, such as {_EXAMPLE}.")
    return value


def _with_keys(given: dict[str, Any], keys: frozenset[str]) -> dict[str, Any]:
    """Read `Text` and `text ` as `text`, where the object lacks the plain key."""
    if given.keys() <= keys:
        return given
    mended: dict[str, Any] = {}
    for key, value in given.items():
        plain = key.strip().lower()
        mended[plain if plain in keys and plain not in given and plain not in mended else key] = value
    return mended


def _record(place: str, given: dict[str, Any]) -> Record:
    given = _with_keys(given, _RECORD_KEYS)
    if "text" not in given:
        keys = ", ".join(map(repr, list(given)[:10])) or "none"
        raise InputError(f'there is no "text" key (its keys: {keys}). Rename the one that holds the text.')
    text, spans, fields, key = (
        given.pop("text"),
        given.pop("spans", None),
        given.pop("fields", None),
        given.pop("id", None),
    )
    if not isinstance(text, str):
        raise InputError(f'"text" is {_shown(text)}. It must be a string.')
    if fields is not None and not isinstance(fields, dict):
        raise InputError(f'"fields" is {_shown(fields)}. It must be an object of names and values.')
    from_model = given.get("source") == "model"
    if from_model:
        del given["source"]
    author = given.pop("annotator") if spans is not None and isinstance(given.get("annotator"), str) else None
    own = given.pop(native.KEY, None)
    if own is not None:
        given.pop("partial", None)  # it follows from the reviews
    meta = _meta(given)
    record = Record(
        place, _id(key) if key not in (None, "") else derived_id(text, meta), text, meta, fields=fields
    )
    if spans is not None:
        # Prodigy keeps the spans of an example that its annotator turned down.
        _add_spans(
            record, spans, author, reviewed=not from_model and given.get("answer") not in ("reject", "ignore")
        )
    elif not _OTHER_TOOLS_KEYS.isdisjoint(given):
        record.notes.append(
            "Imported as unlabelled, with another tool's labels kept in meta; only `spans` is read"
        )
    if own is not None:
        native.restore(record, own)
    return record


def _meta(rest: dict[str, Any]) -> dict[str, Any]:
    meta = rest.pop("meta", None)
    meta = {} if meta is None else meta if isinstance(meta, dict) else {"meta": meta}
    for key, value in rest.items():
        if meta.setdefault(key, value) != value and meta[key] is not value:
            raise InputError(
                f'{key!r} stands both in "meta" and beside it, with different values. Rename one.'
            )
    return meta


def _id(value: Any) -> str | int:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if type(value) not in (str, int):
        raise InputError(f'"id" is {_shown(value)}. It must be a string or a whole number.')
    if len(str(value)) > limits.ID_CHARACTERS:
        raise InputError(
            f'"id" is longer than {limits.ID_CHARACTERS} characters. Shorten it, or move it to "meta".'
        )
    return value  # type: ignore[no-any-return]


def _add_spans(record: Record, given: Any, author: str | None, *, reviewed: bool) -> None:
    if not isinstance(given, list):
        raise InputError(f'"spans" is {_shown(given)}. It must be a list.')
    spans: dict[Span, Mapping[str, Any] | None] = {}
    for entry in given:
        span, attributes = _span(entry, record.text)
        fitted = fit_to_text(span, record.text)
        if fitted != span:
            record.notes.append("Spans trimmed of whitespace at an edge")
        if fitted in spans:
            record.notes.append("Repeats of a span, kept once")
        spans.setdefault(fitted, attributes or None)
    if reviewed:
        record.reviews = [Verdict(spans, author)]
    else:
        record.suggestions = [
            Suggestion(*span, _confidence(extra), "import") for span, extra in spans.items()
        ]


def _span(entry: Any, text: str) -> tuple[Span, dict[str, Any]]:
    if isinstance(entry, list) and len(entry) == 3:
        entry = dict(zip(Span._fields, entry, strict=True))
    entry = _with_keys(entry, _SPAN_KEYS) if isinstance(entry, dict) else entry
    if not isinstance(entry, dict) or not ("start" in entry and "end" in entry and "label" in entry):
        raise InputError(f'the span {_shown(entry)} needs "start", "end" and "label".')
    start, end, label = _offset(entry.pop("start")), _offset(entry.pop("end")), entry.pop("label")
    if type(label) not in (str, int):
        raise InputError(f"span {start}–{end} has the label {_shown(label)}. It must be a string.")
    stated = entry.pop("text", None)
    if isinstance(stated, str) and stated.split() != text[start:end].split():
        raise InputError(
            f"span {start}–{end} says it is {_shown(stated)}, but the text has {_shown(text[start:end])}. "
            "Offsets count Unicode characters from 0, and `end` is exclusive."
        )
    return Span(start, end, limits.clean_name(str(label), "label")), entry


def _offset(value: Any) -> int:
    if type(value) is int:
        return value
    # Spreadsheets and data frames turn 12 into 12.0 or "12".
    if re.fullmatch(r"\d{1,15}(\.0+)?", str(value).strip()):
        return int(float(value))
    raise InputError(f"the offset {_shown(value)} is not a whole number.")


def _confidence(attributes: Mapping[str, Any] | None) -> float | None:
    value = (attributes or {}).get("confidence")
    return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else None


def _shown(value: Any) -> str:
    written = to_json(value).decode()
    return written if len(written) <= 60 else written[:60] + "…"
