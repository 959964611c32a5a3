"""Prodigy's `db-out`. What an answer means depends on the view that it was given in."""

import re
from collections.abc import Iterator
from typing import Any

from spanloop.formats.documents import document
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import listed
from spanloop.formats.marks import RELATIONS, Mark, fitted, mark_of, suggestions
from spanloop.formats.records import Record, Spans, Verdict, derived_id, foreign_author

_ANSWERS = ("accept", "reject", "ignore")
_WHOLE_TEXT_VIEWS = ("ner_manual", "spans_manual")
_MIXED_VIEWS = (None, "blocks", "relations")
"""These may or may not have asked for spans, so only a `spans` key shows that they did."""
_YES_NO_VIEWS = ("ner", "spans")
_TASK_KEYS = (
    "tokens",
    "options",
    "config",
    "sessions",
    "view_id",
    "answer",
    "flagged",
    "versions",
    "relations",
)
_TASK_META = ("score", "pattern")
_SPAN_BOOKKEEPING = frozenset(
    ["token_start", "token_end", "source", "input_hash", "score", "rank", "pattern", "priority", "answer"]
)
_UNNAMED_SESSION = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")


class YesNoAnswers:
    """A text is asked about once for each span, but a person has one verdict on it, so they are gathered."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[str | int, str, str], Record] = {}

    def add(self, record: Record, user: str | None, accepted: Spans, rejected: Spans) -> None:
        # Under a name of their own, so that they can't replace the same person's whole reading.
        author = foreign_author("Prodigy", f"{user or ''} yes/no")
        first = self._waiting.setdefault((record.id, record.text, author), record)
        if first is record:
            record.reviews = [Verdict({}, author, covered=None)]
        else:
            first.notes += record.notes
        first.notes.append("Prodigy yes/no answers, taken as knowledge of their spans alone")
        verdict = first.reviews[0]
        verdict.spans = {
            span: extra for span, extra in (verdict.spans | accepted).items() if span not in rejected
        }
        verdict.rejected = [
            span for span in dict.fromkeys([*verdict.rejected, *rejected]) if span not in accepted
        ]

    def records(self) -> Iterator[Record]:
        return iter(self._waiting.values())


def resembles(given: dict[str, Any]) -> bool:
    return "_input_hash" in given or "_view_id" in given or given.get("answer") in _ANSWERS


def read(place: str, given: dict[str, Any], file: InputFile, answers: YesNoAnswers) -> Record | None:
    """None for a yes/no answer, which `answers` keeps."""
    task = {key: given.pop(key) for key in list(given) if key.startswith("_") or key in _TASK_KEYS}
    entries = given.pop("spans", None)
    has_id = file.options.id_column or given.get("id") not in (None, "")
    record = document(place, given, file)
    if not has_id:  # the same text gets another score each time that it is asked about
        record.id = derived_id(record.text, {k: v for k, v in record.meta.items() if k not in _TASK_META})
    record.notes += [RELATIONS] * len(listed(task.get("relations"), "relations"))
    if task.get("flagged"):
        record.notes.append("Prodigy flags, which are not kept")

    marks = [mark_of(entry) for entry in listed(entries, "spans")]
    accepted, rejected = (
        fitted(record, [_bare(mark) for mark in marks if _is_rejected(mark) is wanted], file.options.offsets)
        for wanted in (False, True)
    )
    answer, user = task.get("answer"), _user(task)
    settles_others = task.get("_view_id") == "review"
    view = task.get("view_id" if settles_others else "_view_id")
    whole_text = view in _WHOLE_TEXT_VIEWS or (view in _MIXED_VIEWS and entries is not None)

    if view in _YES_NO_VIEWS and answer == "accept" and marks:
        answers.add(record, user, accepted, rejected)
        return None
    # Of several spans, any may be the wrong one.
    if view in _YES_NO_VIEWS and answer == "reject" and len(marks) == 1:
        answers.add(record, user, {}, accepted | rejected)
        return None
    if whole_text and answer == "accept":
        author = user and foreign_author("Prodigy", user)
        record.reviews = [Verdict(accepted, author, rejected=list(rejected), ruling=settles_others)]
        if task.get("versions"):
            record.notes.append("Prodigy reviews, taken as rulings without the versions that they settled")
        return record
    record.notes.append(
        f"Prodigy examples answered `{answer}`, which are not reviews"
        if answer in ("reject", "ignore")
        else "Prodigy examples with no answer about their spans, which are not reviews"
    )
    record.suggestions = suggestions(accepted) or None
    return record


def _is_rejected(mark: Mark) -> bool:
    return (mark.attributes or {}).get("answer") == "reject"


def _bare(mark: Mark) -> Mark:
    kept = {key: value for key, value in (mark.attributes or {}).items() if key not in _SPAN_BOOKKEEPING}
    return mark._replace(attributes=kept)


def _user(task: dict[str, Any]) -> str | None:
    user = task.get("_annotator_id") or task.get("_session_id")
    return None if not user or _UNNAMED_SESSION.fullmatch(str(user)) else str(user)
