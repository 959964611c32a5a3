"""A project's documents as records. What is known only in part never goes out as complete."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from spanloop.errors import ConflictError
from spanloop.formats import jsonl
from spanloop.reviews import Detail, FinalLabels
from spanloop.spans import Span
from spanloop.store import documents, labels
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.wording import counted

_CHUNK_BYTES = 1 << 16


class Export:
    """Refuses when it is made, so that nothing is written before an error. Then it streams."""

    def __init__(
        self, connection: Connection, project_id: int, only: Sequence[str] = (), *, everything: bool = False
    ) -> None:
        self._connection = connection
        self._everything = everything
        self._label_set = labels.load(connection, project_id)
        self._label_set.check(only)
        self._wanted = frozenset(only or self._label_set.ids)
        if not everything:
            _refuse_to_drop_reviews(connection, self._label_set, self._wanted)
        self.written = 0

    def chunks(self) -> Iterator[bytes]:
        buffer = bytearray()
        for record in self.records():
            buffer += jsonl.encode(record)
            if len(buffer) >= _CHUNK_BYTES:
                yield bytes(buffer)
                buffer.clear()
        yield bytes(buffer)

    def records(self) -> Iterator[dict[str, Any]]:
        scan = documents.every if self._everything else documents.labelled
        for document in scan(self._connection, self._label_set):
            final = document.final
            if self._everything or final.complete_for(self._wanted):
                self.written += 1
                yield self._record(document, final)

    def _record(self, document: Document, final: FinalLabels) -> dict[str, Any]:
        record: dict[str, Any] = {"id": document.key, "text": document.text}
        known = final.known
        if final.complete_for(self._wanted):
            record["spans"] = self._spans(known.spans, final.details)
        elif final.state != "unlabelled":
            record["partial"] = {
                "state": final.state,
                "covered": sorted(known.covered & self._wanted),
                "spans": self._spans(known.spans, final.details),
                "disputed": self._spans(known.disputed, final.details),
                "rejected": self._spans(known.rejected, {}),
            }
        record["meta"] = document.meta
        if document.fields is not None:
            record["fields"] = document.fields
        return record

    def _spans(self, spans: Iterable[Span], details: Mapping[Span, Detail]) -> list[dict[str, Any]]:
        written = []
        for span in spans:
            if span.label in self._wanted:
                attributes = details[span].attributes if span in details else None
                written.append(
                    {"start": span.start, "end": span.end, "label": span.label, **(attributes or {})}
                )
        return written


def unknown_in_reviews(
    connection: Connection, label_set: LabelSet, wanted: frozenset[str]
) -> tuple[int, dict[str, int]]:
    """How many finished documents were read without one of these labels: in all, and for each such label."""
    total = 0
    by_label = dict.fromkeys(label_set.ids, 0)
    for document in documents.reviewed_without(connection, label_set, wanted):
        final = document.final
        if final.state == "done" and (missing := wanted - final.known.covered):
            total += 1
            for name in missing:
                by_label[name] += 1
    return total, {name: count for name, count in by_label.items() if count}


def _refuse_to_drop_reviews(connection: Connection, label_set: LabelSet, wanted: frozenset[str]) -> None:
    total, late = unknown_in_reviews(connection, label_set, wanted)
    if not total:
        return
    others = ",".join(name for name in label_set.ids if name in wanted and name not in late)
    ways = [
        *([f"export only the other labels (--labels {others})"] if others else []),
        "say that it does not occur in them (`spanloop label PROJECT NAME --absent`, or the Labels page)",
        "export everything, with those marked as partial (--all)",
    ]
    raise ConflictError(
        f"This would leave out {counted(total, 'reviewed document')}, reviewed before the project had "
        f"{', '.join(late)}. You can:\n" + "\n".join(f"- {way}" for way in ways)
    )
