"""Stored suggestions, and the rescoring of the queue."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, bindparam, exists, func, select, update

from spanloop.spans import Prediction, Suggestion
from spanloop.store.database import upsert
from spanloop.store.labels import LabelSet
from spanloop.store.projects import Project
from spanloop.store.queue import QUEUE_ORDER
from spanloop.store.tables import documents, predictions, tasks, visible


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


def _stale(project: Project) -> ColumnElement[bool]:
    return and_(
        tasks.c.project_id == project.id,
        tasks.c.kind == "review",
        tasks.c.generation < project.generation,
        visible(tasks),
    )


def any_stale(connection: Connection, project: Project) -> bool:
    return bool(connection.scalar(select(exists().where(_stale(project)))))


def count_stale(connection: Connection, project: Project) -> int:
    return connection.execute(select(func.count()).where(_stale(project))).scalar_one()


def stale_ids(connection: Connection, project: Project, count: int, *, at_random: bool = False) -> list[int]:
    """Documents that the live model has not scored, from the head of the queue or from anywhere."""
    order: Iterable[ColumnElement[Any]] = [func.random()] if at_random else QUEUE_ORDER
    return list(
        connection.scalars(select(tasks.c.document_id).where(_stale(project)).order_by(*order).limit(count))
    )


def texts(connection: Connection, ids: Sequence[int], characters: int) -> dict[int, str]:
    """The first of these documents, up to about so many characters in all."""
    sizes = select(documents.c.id, func.length(documents.c.text)).where(documents.c.id.in_(ids))
    lengths = {row[0]: row[1] for row in connection.execute(sizes)}
    taken = []
    for document_id in ids:
        if characters > 0:
            taken.append(document_id)
            characters -= lengths[document_id]
    query = select(documents.c.id, documents.c.text).where(documents.c.id.in_(taken))
    return {row.id: row.text for row in connection.execute(query)}


def save_scores(
    connection: Connection,
    project: Project,
    label_set: LabelSet,
    scored: Mapping[int, tuple[Prediction, float]],
) -> None:
    """Store the live model's prediction and priority for each document."""
    # Never wait for a task that an annotator is claiming: it stays stale, and comes round again.
    query = select(tasks.c.id, tasks.c.document_id).where(tasks.c.document_id.in_(scored))
    free = connection.execute(query.where(tasks.c.kind == "review").with_for_update(skip_locked=True)).all()
    if not free:
        return
    connection.execute(
        update(tasks).where(tasks.c.id == bindparam("task_id")),
        [
            {"task_id": task_id, "generation": project.generation, "priority": scored[document_id][1]}
            for task_id, document_id in free
        ],
    )
    write(
        connection,
        [
            prediction_row(label_set, document_id, prediction.suggestions, prediction.alternatives)
            | {"source": "model", "model": project.live_model, "uncertainty": priority}
            for document_id, (prediction, priority) in scored.items()
        ],
    )
