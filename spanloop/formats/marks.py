"""Spans as files give them, checked against their text."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats import offsets
from spanloop.formats.json_values import shown, with_plain_keys
from spanloop.formats.options import Units
from spanloop.formats.records import Record, Spans
from spanloop.spans import Span, Suggestion, fit_to_text

_BARE_KEYS = frozenset(Span._fields)
SPAN_KEYS = _BARE_KEYS | {"text"}
RELATIONS = "Relations, which can't be kept"
UTF_16 = "Records whose offsets were counted in UTF-16 units, and converted"
_LINE_ENDS = "Records whose offsets counted CR LF as one character, and converted"


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    stated: str | None = None
    """What the file says stands there."""
    attributes: Mapping[str, Any] | None = None


def mark_of(entry: Any) -> Mark:
    """From `[start, end, label]`, or an object with those keys, which is used up."""
    stated = None
    if type(entry) is dict and entry.keys() == _BARE_KEYS:  # by far the commonest, so it goes first
        start, end, label, entry = entry["start"], entry["end"], entry["label"], None
    elif isinstance(entry, list) and len(entry) == 3:
        (start, end, label), entry = entry, None
    else:
        entry = with_plain_keys(entry, SPAN_KEYS) if isinstance(entry, dict) else entry
        if not isinstance(entry, dict) or not ("start" in entry and "end" in entry and "label" in entry):
            raise InputError(f'the span {shown(entry)} needs "start", "end" and "label".')
        start, end, label = entry.pop("start"), entry.pop("end"), entry.pop("label")
        stated = entry.pop("text", None)
    if type(start) is not int or type(end) is not int:
        start, end = _offset(start), _offset(end)
    if type(label) is not str:
        if type(label) is not int:
            raise InputError(f"span {start}–{end} has the label {shown(label)}. It must be a string.")
        label = str(label)
    return Mark(start, end, label, stated if isinstance(stated, str) else None, entry or None)


def fitted(record: Record, marks: Sequence[Mark], units: Units | None = None) -> Spans:
    """What is mended on the way goes into the record's notes."""
    text = record.text
    if units == "utf-16":
        marks = _from_utf16(record, marks)
    spans: Spans = {}
    for start, end, label, stated, attributes in marks:
        if stated is not None and not _agree(stated, text[start:end]):
            if units is None and (proven := _recounted_by_proof(record, marks)):
                return fitted(record, proven, "characters")
            raise InputError(
                f"span {start}–{end} says it is {shown(stated)}, but the text has {shown(text[start:end])}. "
                "Was the text changed after it was labelled? Offsets count Unicode characters from 0, "
                "and `end` is exclusive."
            )
        given = Span(start, end, limits.clean_name(label, "label"))
        span = fit_to_text(given, text)
        if span is not given:
            record.notes.append("Spans trimmed of whitespace at an edge")
        if span in spans:
            record.notes.append("Repeats of a span, kept once")
        else:
            spans[span] = attributes or None
    return spans


def recounted(marks: Sequence[Mark], recount: offsets.Recount) -> list[Mark]:
    return [mark._replace(start=recount(mark.start), end=recount(mark.end)) for mark in marks]


def suggestions(spans: Spans) -> list[Suggestion]:
    def confidence(attributes: Mapping[str, Any]) -> float | None:
        value = attributes.get("confidence")
        return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else None

    return [Suggestion(*span, confidence(extra or {}), "import") for span, extra in spans.items()]


def _from_utf16(record: Record, marks: Sequence[Mark]) -> Sequence[Mark]:
    converted = recounted(marks, offsets.from_utf16(record.text))
    for mark, moved in zip(marks, converted, strict=True):
        if min(moved.start, moved.end) < 0 <= mark.start:
            raise InputError(f"in UTF-16 units, span {mark.start}–{mark.end} cuts a character in half.")
    if converted != list(marks):
        record.notes.append(UTF_16)
    return converted


def _recounted_by_proof(record: Record, marks: Sequence[Mark]) -> list[Mark] | None:
    """Another way of counting, if under it every span is what it says it is."""
    text = record.text
    for note, recount in (UTF_16, offsets.from_utf16), (_LINE_ENDS, offsets.from_single_line_ends):
        moved = recounted(marks, recount(text))
        if all(
            each.stated is not None and _agree(each.stated, text[each.start : each.end]) for each in moved
        ):
            record.notes.append(note)
            return moved
    return None


def _agree(stated: str, found: str) -> bool:
    def words(text: str) -> list[str]:
        # Label Studio spells a line break as \n, and some PubTator corpora blank out quotation marks.
        return re.sub(r'\\[nr]|"', " ", unicodedata.normalize("NFC", text)).split()

    return stated == found or words(stated) == words(found)


def _offset(value: Any) -> int:
    # Spreadsheets and data frames turn 12 into 12.0 or "12".
    if type(value) is int:
        return value
    if re.fullmatch(r"\d{1,15}(\.0+)?", str(value).strip()):
        return int(float(value))
    raise InputError(f"the offset {shown(value)} is not a whole number.")
