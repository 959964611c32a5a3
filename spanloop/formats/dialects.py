"""Telling which tool wrote a JSON record or a table row, and reading Spanloop's own."""

from collections.abc import Iterator
from typing import Any

from spanloop.errors import InputError
from spanloop.formats import doccano, huggingface, known_values, label_studio, native, prodigy
from spanloop.formats.documents import document, own_author
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import EXAMPLE, find_key, listed, plain_key, shown, with_plain_keys
from spanloop.formats.marks import fitted, mark_of, suggestions
from spanloop.formats.records import KnownValues, Problem, Record, Verdict

_OWN_KEYS = frozenset(["id", "text", "spans", "meta", "fields"])
_PLAIN_KEYS = _OWN_KEYS | {"label", "labels", "entities", "annotations", "tokens", "ner_tags"}
_LABEL_KEYS = frozenset(
    ["label", "labels", "entity", "entities", "ents", "annotation", "annotations", "tags", "ner", "ner_tags"]
) | {"start", "start_offset", "partial", "paragraphs"}
_UNUSED_LABELS = "Imported as unlabelled, with labels that are not spans in a known form kept in meta"


class Dialects:
    """Reads the records of one file. `finish` gives those that had to wait for its end."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._container = file.detected.format
        self._answers = prodigy.YesNoAnswers()
        self.tag_names = file.options.tag_names
        self._count = 0

    def read(self, place: str, value: Any) -> Record | KnownValues | Problem | None:
        self._count += 1
        try:
            if type(value) is dict and self._gives_only_values(value):
                keys = known_values.key_columns(self._file, list(value) or ["id"])
                return known_values.read_row(place, value, keys, self._file)
            if type(value) is dict and _OWN_KEYS.issuperset(value):
                return self._own(place, value)
            return self._any(place, value)
        except InputError as error:
            return Problem(place, str(error))

    def read_outermost(self, place: str, value: Any) -> Iterator[Record | KnownValues | Problem]:
        """Also takes an object that only wraps the list of records, such as `{"data": [...]}`."""
        key = self._wrapped(value)
        inner = [(place, value)] if key is None else _numbered(place, value[key])
        return filter(None, (self.read(*each) for each in inner))

    def finish(self) -> Iterator[Record]:
        return self._answers.records()

    def _gives_only_values(self, given: dict[str, Any]) -> bool:
        return self._file.holds_values or (
            "fields" in given
            and not self._file.options.text_column
            and not any(plain_key(key) in ("text", "spans", "tokens", "data") for key in given)
            and any(map(known_values.is_key, given))
        )

    def _wrapped(self, value: Any) -> str | None:
        wanted = self._file.options.text_column or "text"

        def is_record(entry: Any) -> bool:
            if not isinstance(entry, dict):
                return _is_pair(entry)
            has_text = (
                find_key(entry, wanted) or label_studio.is_task(entry) or huggingface.resembles(entry, wanted)
            )
            return bool(has_text) and "start" not in entry

        if not isinstance(value, dict) or is_record(value):
            return None
        keys = [
            key for key, inner in value.items() if isinstance(inner, list) and inner and is_record(inner[0])
        ]
        return keys[0] if len(keys) == 1 else None

    def _any(self, place: str, value: Any) -> Record | None:
        file = self._file
        if _is_pair(value):
            self._name("spaCy list")
            return self._own(place, _entities_as_spans(value[1] | {"text": value[0]}))
        if not isinstance(value, dict):
            raise InputError(f"a record must be an object, such as {EXAMPLE}, and this is {shown(value)}.")
        given = with_plain_keys(value, _PLAIN_KEYS)
        if prodigy.resembles(given):
            self._name("Prodigy")
            return prodigy.read(place, given, file, self._answers)
        if given.get("spans") is None or huggingface.has_phrases_for_spans(given):
            if label_studio.is_task(given):
                self._name("Label Studio")
                return label_studio.read_task(place, given, file)
            if label_studio.is_minimal(given):
                self._name("Label Studio JSON-MIN" if self._container == "JSON" else "Label Studio")
                return label_studio.read_minimal(place, given, file)
            if huggingface.resembles(given, file.options.text_column or "text"):
                self._name("Hugging Face tokens")
                return huggingface.read(place, given, file, self.tag_names, self._count)
            if key := doccano.spans_key(given):
                self._name("doccano")
                return doccano.read(place, given, file, key)
            given = _entities_as_spans(given)
        return self._own(place, given)

    def _name(self, tool: str) -> None:
        self._file.detected.format = (
            tool if self._container.startswith("JSON") else f"{tool} ({self._container})"
        )

    def _own(self, place: str, given: dict[str, Any]) -> Record:
        spans = given.pop("spans", None)
        from_model, author, history, notes = False, None, None, []
        if not _OWN_KEYS.issuperset(given):
            if from_model := given.get("source") == "model":
                for key in "source", "fields", "unsure":  # its answers are no known values
                    given.pop(key, None)
            if (history := given.pop(native.KEY, None)) is not None:
                given.pop("partial", None)  # it follows from the reviews
            if spans is not None:
                author = own_author(given)
                if isinstance(given.get("relations"), list):
                    notes = ["Relations, which are only kept in meta"] * len(given["relations"])
            elif any(_holds_labels(key, value) for key, value in given.items()):
                notes = [_UNUSED_LABELS]
        record = document(place, given, self._file)
        record.notes = notes
        if spans is not None:
            marked = fitted(record, list(map(mark_of, listed(spans, "spans"))), self._file.options.offsets)
            if from_model:
                record.suggestions, record.suggestion_keys = suggestions(marked), marked
            else:
                record.reviews = [Verdict(marked, author)]
        if history is not None:
            native.restore(record, history)
        return record


def _numbered(place: str, values: list[Any]) -> list[tuple[str, Any]]:
    return [(f"{place}, record {number}", value) for number, value in enumerate(values, 1)]


def _is_pair(value: Any) -> bool:
    """spaCy's `[text, {"entities": [...]}]`."""
    return (
        isinstance(value, list)
        and len(value) == 2
        and isinstance(value[0], str)
        and isinstance(value[1], dict)
    )


def _entities_as_spans(given: dict[str, Any]) -> dict[str, Any]:
    """`entities` in spaCy's training data, and `ents` from its `Doc.to_json`."""
    given = with_plain_keys(given, _PLAIN_KEYS)
    for key in "entities", "ents":
        if given.get("spans") is None and (given.get(key) == [] or _is_span_list(given.get(key))):
            given["spans"] = given.pop(key)
    return given


def _is_span_list(value: Any) -> bool:
    if not (isinstance(value, list) and value):
        return False
    first = value[0]
    if isinstance(first, dict):
        return any(plain_key(key) in ("start", "begin", "start_offset", "offsets") for key in first)
    return isinstance(first, list) and len(first) >= 3


def _holds_labels(key: str, value: Any) -> bool:
    return (plain_key(key) in _LABEL_KEYS and value is not None) or _is_span_list(value)
