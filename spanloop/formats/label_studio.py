"""Label Studio's JSON, with a task's annotations nested in it, and its JSON-MIN, with a row for each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from spanloop.formats import losses
from spanloop.formats.documents import document, document_object, own_author, show_columns
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import encode, find_key, listed, objects
from spanloop.formats.marks import RELATIONS, Mark, fitted, mark_of, suggestions
from spanloop.formats.records import Entry, Record, Spans, Verdict, foreign_author

_TOOL = "Label Studio"
_ROW_KEYS = (
    "annotator",
    "annotation_id",
    "created_at",
    "updated_at",
    "lead_time",
    "agreement",
    "was_cancelled",
)
_CANCELLED = "Cancelled Label Studio annotations, which are not reviews"


def is_task(given: dict[str, Any]) -> bool:
    return isinstance(given.get("data"), dict) and "text" not in given


def is_minimal(given: dict[str, Any]) -> bool:
    return ("annotation_id" in given and "annotator" in given) or _is_regions(given.get("label"))


def read_task(place: str, task: dict[str, Any], file: InputFile) -> Record:
    data = task["data"]
    if not file.detected.columns:
        show_columns(file, data)
    strings = [key for key, value in data.items() if isinstance(value, str) and key != "id"]
    if len(strings) == 1 and not file.options.text_column and not find_key(data, "text"):
        file.detected.text_column = strings[0]
        data["text"] = data.pop(strings[0])
    if task.get("id") is not None and not file.options.id_column:
        data.setdefault("id", task["id"])
    if task.get("meta"):
        data.setdefault("task_meta", task["meta"])
    record = document(place, data, file)

    annotations = objects(task.get("annotations") or task.get("completions"), "annotations")
    for number, annotation in enumerate(annotations, 1):
        author = _author(annotation.get("completed_by")) or own_author(annotation)
        if author is None and len(annotations) > 1:
            author = foreign_author(_TOOL, f"unnamed {number}")
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            record.notes.append(_CANCELLED)
        elif (spans := _spans(record, annotation, file)) is not None:
            record.reviews.append(Verdict(spans, author))

    predictions = listed(task.get("predictions"), "predictions")
    if predictions and isinstance(predictions[-1], dict):
        record.suggestions = suggestions(_spans(record, predictions.pop(), file) or {}) or None
    record.notes += ["Label Studio predictions given only as ids, or older than another"] * len(predictions)
    record.notes += ["Label Studio drafts, which are not kept"] * len(listed(task.get("drafts"), "drafts"))
    return record


def read_minimal(place: str, row: dict[str, Any], file: InputFile) -> Record:
    about = {key: row.pop(key, None) for key in _ROW_KEYS} if "annotation_id" in row else {}
    regions = [region for key in list(row) if _is_regions(row[key]) for region in objects(row.pop(key), key)]
    record = document(place, row, file)
    if about.get("was_cancelled") in (True, "True", "true"):
        record.notes.append(_CANCELLED)
    elif regions or about.get("annotation_id") not in (None, ""):
        marks = [mark for region in regions for mark in _marks(record, region)]
        record.reviews = [
            Verdict(fitted(record, marks, file.options.offsets), _author(about.get("annotator")))
        ]
        if not regions:
            record.notes.append(
                "Label Studio annotations with no span, taken as reviews that found no entity"
            )
    return record


def write(entries: Iterable[Entry], labels: Sequence[str], notes: Counter[str]) -> Iterator[bytes]:
    before = b"[\n"
    for _, group in groupby(entries, lambda entry: entry.id):
        readings = list(group)
        annotations = [_annotation(entry, notes) for entry in readings if entry.spans is not None]
        yield before + encode({"data": document_object(readings[0]), "annotations": annotations}).rstrip()
        before = b",\n"
    yield b"\n]\n" if before == b",\n" else b"[]\n"


def _annotation(entry: Entry, notes: Counter[str]) -> dict[str, Any]:
    losses.count_attributes(entry, notes)
    results = [
        {
            "id": f"span{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": entry.text[start:end], "labels": [label]},
        }
        for number, (start, end, label) in enumerate(entry.spans or (), 1)
    ]
    if entry.annotator is None:
        return {"result": results}
    # `completed_by` would have to be one of its own users, or it refuses the file.
    notes["Reviews that Label Studio will credit to whoever imports them"] += 1
    return {"result": results, "annotator": entry.annotator}


def _author(user: Any) -> str | None:
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    return None if user in (None, "") else foreign_author(_TOOL, user)


def _is_regions(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return (
        isinstance(first, dict)
        and "start" in first
        and "end" in first
        and "label" not in first
        and ("labels" in first or "text" in first)
    )


def _spans(record: Record, annotation: dict[str, Any], file: InputFile) -> Spans | None:
    """None if it only answers other questions, such as a choice, and so says nothing about entities."""
    results = objects(annotation.get("result"), "result")
    marks: list[Mark] = []
    for result in results:
        if result.get("type") == "labels" and isinstance(result.get("value"), dict):
            marks += _marks(record, result["value"], result.get("score"))
        elif result.get("type") == "relation":
            record.notes.append(RELATIONS)
        else:
            record.notes.append("Label Studio results that are not labelled text spans, which can't be kept")
    return fitted(record, marks, file.options.offsets) if marks or not results else None


def _marks(record: Record, region: dict[str, Any], score: Any = None) -> list[Mark]:
    labels = listed(region.get("labels"), "labels")
    if not labels:
        record.notes.append("Spans without a label, which can't be kept")
    place = {key: region[key] for key in ("start", "end", "text") if key in region}
    confidence = {} if score is None else {"confidence": score}
    return [mark_of(place | confidence | {"label": label}) for label in labels]
