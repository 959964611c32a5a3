"""Models' results on held-out documents, and what else the progress page reads."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, delete, exists, insert, select

from spanloop.evaluation import Difference, ErrorKind, Outcomes
from spanloop.spans import Span
from spanloop.store.bulk import insert_many
from spanloop.store.database import in_chunks
from spanloop.store.labels import LabelSet
from spanloop.store.narrowing import for_latest
from spanloop.store.progress_tables import held_out_errors, held_out_results
from spanloop.store.tables import documents, models, reviews, visible


class Measured(NamedTuple):
    number: int
    documents: int
    encoder: str
    data_epoch: int


class StoredError(NamedTuple):
    id: int
    document: int
    difference: Difference


class Work(NamedTuple):
    """One person's first review of a document. Labels go by id."""

    spans: list[Any]
    rejected: list[Any] | None
    seconds: float | None


def names_in_use(label_set: LabelSet) -> dict[int, str]:
    """A model's figures for a label that has since been merged or retired say nothing of today's labels."""
    return {label_id: name for name, label_id in label_set.ids.items()}


def reviews_by_model(connection: Connection, project_id: int) -> dict[int, int]:
    """How many reviews each model learnt from, by its number, newest first."""
    query = select(models.c.number, models.c.documents).where(models.c.project_id == project_id)
    return {row.number: row.documents for row in connection.execute(query.order_by(models.c.number.desc()))}


def measured_models(connection: Connection, project_id: int) -> list[Measured]:
    """Those whose results are still kept, oldest first."""
    query = (
        select(*models.c[Measured._fields]).join(held_out_results).where(models.c.project_id == project_id)
    )
    return [Measured(*row) for row in connection.execute(query.order_by(models.c.number))]


def save_results(
    connection: Connection,
    label_set: LabelSet,
    number: int,
    by_document: Mapping[int, Outcomes],
    gain: dict[str, Any] | None,
) -> None:
    rows = [
        (document_id, [(label_set.ids[label], outcome, count) for (label, outcome), count in counts.items()])
        for document_id, counts in by_document.items()
    ]
    model_id = _model_id(label_set.project_id, number).scalar_subquery()
    connection.execute(insert(held_out_results).values(model_id=model_id, outcomes=rows, gain=gain))


def outcomes(connection: Connection, label_set: LabelSet, number: int) -> dict[int, Outcomes]:
    """By document id."""
    own = held_out_results.c.model_id.in_(_model_id(label_set.project_id, number))
    names = names_in_use(label_set)
    return {
        document_id: Outcomes(
            {(names[label], kind): count for label, kind, count in counts if label in names}
        )
        for document_id, counts in connection.execute(
            select(held_out_results.c.outcomes).where(own)
        ).scalar_one()
    }


def keep_results(connection: Connection, project_id: int, numbers: Sequence[int]) -> None:
    others = select(models.c.id).where(models.c.project_id == project_id, models.c.number.not_in(numbers))
    connection.execute(delete(held_out_results).where(held_out_results.c.model_id.in_(others)))


def latest_gain(connection: Connection, project_id: int) -> dict[str, Any] | None:
    query = select(held_out_results.c.gain).join(models).where(models.c.project_id == project_id)
    gain: dict[str, Any] | None = connection.scalar(query.order_by(models.c.number.desc()).limit(1))
    return gain


def save_errors(
    connection: Connection, label_set: LabelSet, number: int, found: Sequence[tuple[int, Difference]]
) -> None:
    """Only a model that can still go live keeps its errors."""
    pruned = select(models.c.id).where(models.c.project_id == label_set.project_id, models.c.folder.is_(None))
    connection.execute(delete(held_out_errors).where(held_out_errors.c.model_id.in_(pruned)))
    model_id = connection.scalar(_model_id(label_set.project_id, number))

    def columns(side: str, span: Span | None) -> dict[str, int | None]:
        values = (span.start, span.end, label_set.ids[span.label]) if span else (None, None, None)
        return dict(zip((f"{side}_start", f"{side}_end", f"{side}_label_id"), values, strict=True))

    still_there = _existing(connection, {document_id for document_id, _ in found})
    rows = [
        {"model_id": model_id, "document_id": document_id, "kind": kind}
        | columns("right", right)
        | columns("found", shown)
        for document_id, (kind, shown, right) in found
        if document_id in still_there
    ]
    insert_many(connection, held_out_errors, rows)


def errors(
    connection: Connection,
    label_set: LabelSet,
    number: int,
    *,
    kind: ErrorKind | None,
    right_label: str | None,
    found_label: str | None,
    after: int | None,
    limit: int,
) -> list[StoredError]:
    table = held_out_errors
    query = select(table).where(table.c.model_id.in_(_model_id(label_set.project_id, number)))
    query = query.where(table.c.id > (after or 0), *([table.c.kind == kind] if kind else []))
    for column, name in (table.c.right_label_id, right_label), (table.c.found_label_id, found_label):
        query = query.where(
            column == label_set.ids[name] if name else column.is_(None) | column.in_(label_set.ids.values())
        )

    def span(start: int, end: int, label_id: int | None) -> Span | None:
        return Span(start, end, label_set.names[label_id]) if label_id else None

    return [
        StoredError(
            row.id,
            row.document_id,
            Difference(
                row.kind,
                span(row.found_start, row.found_end, row.found_label_id),
                span(row.right_start, row.right_end, row.right_label_id),
            ),
        )
        for row in connection.execute(query.order_by(table.c.id).limit(limit))
    ]


def latest_work(connection: Connection, project_id: int, count: int) -> list[Work]:
    """Oldest first. Held-out documents are left out, as they come without suggestions."""
    earlier = reviews.alias()
    query = select(*reviews.c[Work._fields]).where(
        reviews.c.import_id.is_(None),
        for_latest(connection, project_id),
        reviews.c.status == "done",
        reviews.c.coverage_id.is_not(None),
        ~reviews.c.ruling,
        visible(reviews),
        exists().where(
            documents.c.id == reviews.c.document_id,
            documents.c.project_id == project_id,
            ~documents.c.held_out,
        ),
        ~exists().where(
            earlier.c.document_id == reviews.c.document_id,
            earlier.c.id < reviews.c.id,
            earlier.c.user_id == reviews.c.user_id,
            earlier.c.status == "done",
            earlier.c.coverage_id.is_not(None),
        ),
    )
    return [Work(*row) for row in connection.execute(query.order_by(reviews.c.id.desc()).limit(count))][::-1]


def _model_id(project_id: int, number: int) -> Select[Any]:
    return select(models.c.id).where(models.c.project_id == project_id, models.c.number == number)


def _existing(connection: Connection, ids: Iterable[int]) -> set[int]:
    """A document may have been deleted while the model trained."""
    return {
        document_id
        for chunk in in_chunks(list(ids))
        for document_id in connection.scalars(select(documents.c.id).where(documents.c.id.in_(chunk)))
    }
