"""doccano's JSON Lines, in the forms that its versions have written."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spanloop.errors import InputError
from spanloop.formats import losses, offsets
from spanloop.formats.documents import document, document_object, own_author
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import encode, listed, shown
from spanloop.formats.marks import RELATIONS, Mark, fitted, mark_of, recounted
from spanloop.formats.options import Units
from spanloop.formats.records import Entry, Record, Verdict, foreign_author
from spanloop.spans import Span, fit_to_text
from spanloop.text import word_offsets

_UNITS_KEY = "offset_units"
"""Our exports state how they count. doccano keeps the key, and writes it out again."""
_BOOKKEEPING = ("annotation_approver", "comment_count")


def spans_key(given: dict[str, Any]) -> str | None:
    """Where a doccano record has its spans. None if this is not one."""
    for key in "label", "labels", "entities", "annotations":
        entries = given.get(key)
        if not isinstance(entries, list):
            continue
        if not entries or (isinstance(entries[0], dict) and "start_offset" in entries[0]):
            return key
        if isinstance(entries[0], list) and (key != "entities" or "Comments" in given or "cats" in given):
            return key
    return None


def read(place: str, given: dict[str, Any], file: InputFile, key: str) -> Record:
    entries, relations = given.pop(key), listed(given.pop("relations", None), "relations")
    # An export has a file for each user, named after them, or else one named `all`.
    from_export = file.suffix and file.stem != "all" and (file.in_collection or "Comments" in given)
    author = own_author(given) or (foreign_author("doccano", file.stem) if from_export else None)
    comments = listed(given.pop("Comments", None), "Comments")
    units: Units | None = "utf-16" if given.pop(_UNITS_KEY, None) == "utf-16" else file.options.offsets
    for name in _BOOKKEEPING:
        given.pop(name, None)
    if "text" not in given and isinstance(given.get("data"), str) and file.options.text_column != "data":
        given["text"] = given.pop("data")
    record = document(place, given, file)
    record.notes += [RELATIONS] * len(relations) + ["Comments, which are not kept"] * len(comments)
    if not entries:
        record.notes.append(
            "Records with an empty label list, imported as unlabelled since it may be unreviewed"
        )
    if any(isinstance(entry, dict) and type(entry.get("label")) is int for entry in entries):
        record.notes.append("Records whose labels are doccano's numbers, since the file lacks their names")

    by_author: dict[str | None, list[Mark]] = {}
    for entry in entries:
        user = entry.get("user") if isinstance(entry, dict) else None
        by_author.setdefault(author if user is None else foreign_author("doccano", user), []).append(
            _mark(entry)
        )
    record.reviews = [
        Verdict(fitted(record, marks, units or _units_that_fit(record.text, marks)), name)
        for name, marks in by_author.items()
    ]
    return record


def write(entries: Iterable[Entry], labels: Sequence[str], notes: Counter[str]) -> Iterator[bytes]:
    for entry in entries:
        record = document_object(entry)
        spans = [list(span) for span in entry.spans or ()]
        if spans and offsets.has_wide_characters(entry.text):
            recount = offsets.to_utf16(entry.text)
            spans = [[recount(start), recount(end), label] for start, end, label in entry.spans or ()]
            record[_UNITS_KEY] = "utf-16"
            notes["Documents with offsets in UTF-16 units, as doccano's screen counts them"] += 1
        if entry.spans == {}:
            notes["Reviewed documents with no entities, which doccano can't tell from unlabelled ones"] += 1
        if entry.annotator is not None:
            record["annotator"] = entry.annotator
        losses.count_attributes(entry, notes)
        yield encode(record | {"label": spans})


def _mark(entry: Any) -> Mark:
    if isinstance(entry, dict) and "start_offset" in entry:
        entry = [entry["start_offset"], entry.get("end_offset"), entry.get("label")]
    return mark_of(entry)


def _units_that_fit(text: str, marks: Sequence[Mark]) -> Units | None:
    """Spans drawn in doccano count UTF-16 units, and spans imported into it usually count characters.

    The file does not say which these are. A counting is taken only if the other can't be right, or if
    it alone puts every edge at the edge of a word.
    """
    if not offsets.has_wide_characters(text):
        return None
    as_characters = _spans_if_valid(text, marks)
    as_utf16 = _spans_if_valid(text, recounted(marks, offsets.from_utf16(text)))
    if as_utf16 is None or as_utf16 == as_characters:
        return None
    if as_characters is None:
        return "utf-16"
    edges = {edge for word in word_offsets(text) for edge in word}
    characters_fit, utf16_fits = (
        all(span.start in edges and span.end in edges for span in spans)
        for spans in (as_characters, as_utf16)
    )
    if characters_fit != utf16_fits:
        return "utf-16" if utf16_fits else "characters"
    one, other = next(pair for pair in zip(as_utf16, as_characters, strict=True) if pair[0] != pair[1])
    raise InputError(
        f"after an emoji, a span is {shown(text[one.start : one.end])} in UTF-16 units, as doccano's screen "
        f"counts, but {shown(text[other.start : other.end])} in characters. Say which is meant "
        "(--offsets utf-16 or --offsets characters, or Offsets on the upload page)."
    )


def _spans_if_valid(text: str, marks: Sequence[Mark]) -> list[Span] | None:
    try:
        return [fit_to_text(Span(*mark[:3]), text) for mark in marks]
    except InputError:
        return None
