"""Stored suggestions."""

from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, Insert, select

from spanloop.ranking.reasons import Reason
from spanloop.sources.voting import proposals
from spanloop.spans import Suggestion
from spanloop.store import source_spans, sources
from spanloop.store.database import upsert_in
from spanloop.store.labels import LabelSet
from spanloop.store.lists import among
from spanloop.store.tables import predictions, visible

_BY_MODEL = select(predictions).where(
    among(predictions.c.document_id, "documents"), predictions.c.source == "model"
)


class Stored(NamedTuple):
    """The model's suggestions for one document, or those of its sources."""

    model: int | None
    """The model's number, or None for sources."""
    uncertainty: float | None
    suggestions: list[Suggestion]
    alternatives: list[Suggestion]
    reason: Reason | None = None
    """Why the model gave the document its place in the queue."""


def of_documents(connection: Connection, label_set: LabelSet, ids: Sequence[int]) -> dict[int, list[Stored]]:
    """For each document, the model's prediction and what sources add to it, as far as it has them."""
    predicted = by_model(connection, label_set, ids)
    said = source_spans.opinions(connection, label_set, sources.listing(connection, label_set), ids)
    found: dict[int, list[Stored]] = {}
    for document_id in ids:
        own = predicted.get(document_id)
        found[document_id] = [own] if own else []
        if opinions := said[document_id]:
            suggested = {span.span for span in own.suggestions} if own else None
            found[document_id].append(Stored(None, None, *proposals(opinions, suggested)))
    return found


def by_model(connection: Connection, label_set: LabelSet, ids: Sequence[int]) -> dict[int, Stored]:
    return {
        row.document_id: Stored(
            row.model,
            row.uncertainty,
            _decoded(label_set, row.suggestions, "model"),
            _decoded(label_set, row.alternatives, "model"),
            row.reason,
        )
        for row in connection.execute(_BY_MODEL, {"documents": ids})
    }


def _decoded(label_set: LabelSet, spans: Sequence[Any], source: str) -> list[Suggestion]:
    return [
        Suggestion(start, end, label_set.names[label], odds, source)
        for start, end, label, odds in spans
        if label not in label_set.retired
    ]


class ImportedSuggestions:
    """For a reader that goes through the documents in order, so it fetches a stretch of ids at a time."""

    def __init__(self, connection: Connection, label_set: LabelSet) -> None:
        self._connection, self._label_set = connection, label_set
        self._stretch = range(0)
        self._stored: dict[int, Any] = {}

    def of(self, document_id: int) -> list[Suggestion] | None:
        """Those of the latest import that had any for it."""
        if document_id not in self._stretch:
            self._stretch = range(document_id, document_id + 500)
            query = select(*predictions.c["document_id", "import_id", "suggestions"]).where(
                predictions.c.document_id.between(self._stretch[0], self._stretch[-1]),
                predictions.c.import_id.is_not(None),
                visible(predictions),
            )
            rows = self._connection.execute(query).all()
            self._stored = {
                row.document_id: row.suggestions for row in sorted(rows, key=attrgetter("import_id"))
            }
        spans = self._stored.get(document_id)
        return None if spans is None else _decoded(self._label_set, spans, "import")


def prediction_row(
    label_set: LabelSet,
    document_id: int,
    suggestions: Sequence[Suggestion],
    alternatives: Sequence[Suggestion],
) -> dict[str, Any]:
    shown, runners_up = (
        [(span.start, span.end, label_set.ids[span.label], span.confidence) for span in spans]
        for spans in (suggestions, alternatives)
    )
    marks = label_set.marks(span.label for span in suggestions)
    return {
        "document_id": document_id,
        "label_marks": marks,
        "suggestions": shown,
        "alternatives": runners_up,
    }


def write(connection: Connection, rows: list[dict[str, Any]]) -> None:
    if rows:
        connection.execute(_replacement(connection.dialect.name, *rows[0]), rows)


@cache
def _replacement(dialect: str, *names: str) -> Insert:
    insert = upsert_in(dialect, predictions)
    replaced = {name: insert.excluded[name] for name in names}
    return insert.on_conflict_do_update(index_elements=list(predictions.primary_key), set_=replaced)
