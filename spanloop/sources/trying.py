"""Trying a source on a project's documents before it is saved."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from spanloop.evaluation import scores
from spanloop.sources import finders, mapping
from spanloop.sources.definitions import Draft
from spanloop.sources.measuring import judged
from spanloop.spans import Span, Suggestion
from spanloop.store import documents, fields, labels, source_spans
from spanloop.store.database import Database
from spanloop.store.documents import Document

_REVIEWED_DOCUMENTS, _DOCUMENTS = 200, 5000
_READ_TOGETHER = 100
_SECONDS = 2
_SAMPLES, _SAMPLE_SPANS = 20, 50


def try_out(
    database: Database, project_id: int, draft: Draft, on_progress: Callable[[float], None]
) -> dict[str, Any]:
    """It reads no held-out document, so that no rule is fitted to them. The result holds no text."""
    with database.read() as connection:
        label_set = labels.load(connection, project_id)
        field = fields.load(connection, project_id).get(draft.label)
        ids = source_spans.reviewed(connection, project_id, _REVIEWED_DOCUMENTS, held_out=False)
        ids = list(
            dict.fromkeys(ids + source_spans.first_training_documents(connection, project_id, _DOCUMENTS))
        )
    finder = finders.load(draft.definition, field)
    names = mapping.settled(draft.definition, finder.labels, draft.mapping, list(label_set.ids))
    result: dict[str, Any] = {"documents": 0, "marked": 0, "spans": 0, "labels": names, "samples": []}
    outcomes = []
    started = time.monotonic()

    def read() -> Iterator[tuple[Document, list[Span]]]:
        for start in range(0, len(ids), _READ_TOGETHER):
            with database.read() as connection:
                some = list(documents.by_ids(connection, label_set, ids[start : start + _READ_TOGETHER]))
            yield from zip(some, finder.find([document.text for document in some]), strict=True)

    for document, found in read():
        spans = [Suggestion(start, end, names[label], None) for start, end, label in found if label in names]
        result["documents"] += 1
        result["marked"] += bool(spans)
        result["spans"] += len(spans)
        if spans and len(result["samples"]) < _SAMPLES:
            result["samples"].append(
                {"document": document.id, "spans": [each.span for each in spans[:_SAMPLE_SPANS]]}
            )
        if not (known := document.final.known).covered.isdisjoint(names.values()):
            outcomes.append(judged(known, spans, names.values()))
        if (spent := (time.monotonic() - started) / _SECONDS) > 1:
            break
        on_progress(spent)
    return result | {"reviews": scores(outcomes)}
