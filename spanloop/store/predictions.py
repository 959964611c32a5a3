"""Stored suggestions."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from spanloop.spans import Suggestion
from spanloop.store.database import upsert
from spanloop.store.labels import LabelSet
from spanloop.store.tables import documents, predictions, visible


class Stored(NamedTuple):
    """One source's suggestions for one document."""

    model: int | None
    """The model's number, or None for an import."""
    uncertainty: float | None
    suggestions: list[Suggestion]
    alternatives: list[Suggestion]


def of_documents(connection: Connection, label_set: LabelSet, ids: Sequence[int]) -> dict[int, list[Stored]]:
    """For each document, the model's prediction and the latest imported one, as far as it has them."""
    query = select(predictions).where(predictions.c.document_id.in_(ids), visible(predictions))
    found: dict[int, dict[str, Stored]] = defaultdict(dict)
    for row in connection.execute(query.order_by(predictions.c.import_id)):
        source = row.source.partition(":")[0]
        shown, runners_up = (
            [
                Suggestion(start, end, label_set.names[label], odds, source)
                for start, end, label, odds in spans
            ]
            for spans in (row.suggestions, row.alternatives)
        )
        found[row.document_id][source] = Stored(row.model, row.uncertainty, shown, runners_up)
    return {document_id: list(found[document_id].values()) for document_id in ids}


class ImportedSuggestions:
    """For a reader that goes through the documents in order, so it fetches a stretch of ids at a time."""

    def __init__(self, connection: Connection, label_set: LabelSet) -> None:
        self._connection, self._label_set = connection, label_set
        self._stretch = range(0)
        self._stored: dict[int, list[Stored]] = {}

    def of(self, document_id: int) -> list[Suggestion] | None:
        if document_id not in self._stretch:
            self._stretch = range(document_id, document_id + 500)
            query = (
                select(documents.c.id)
                .join(predictions)
                .where(
                    documents.c.id.between(self._stretch[0], self._stretch[-1]),
                    documents.c.project_id == self._label_set.project_id,
                    predictions.c.import_id.is_not(None),
                )
            )
            self._stored = of_documents(
                self._connection, self._label_set, self._connection.scalars(query).all()
            )
        return next((each.suggestions for each in self._stored.get(document_id, ()) if not each.model), None)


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
        insert = upsert(connection, predictions)
        replaced = {name: insert.excluded[name] for name in rows[0]}
        connection.execute(
            insert.on_conflict_do_update(index_elements=list(predictions.primary_key), set_=replaced), rows
        )
