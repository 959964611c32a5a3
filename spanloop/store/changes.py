"""Changes to many reviews at once. Undoing one withdraws reviews or brings them back, and deletes none."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Text, exists, func, insert, or_, select, type_coerce, update

from spanloop.errors import NotFoundError
from spanloop.reviews import Review
from spanloop.store import documents as document_rows
from spanloop.store import labels, projects, totals
from spanloop.store import reviews as review_rows
from spanloop.store.bulk import insert_many
from spanloop.store.documents import REVIEW_COLUMNS, Document, read_review
from spanloop.store.labels import LabelSet
from spanloop.store.tables import changes, documents, imports, reviews, visible

Kind = Literal["label", "set-aside", "fix", "restore", "merge"]
LISTED: tuple[Kind, ...] = ("label", "set-aside")
"""The others are undone where they were made."""
Which = ColumnElement[bool]
"""A choice of reviews."""


class Change(NamedTuple):
    id: int
    user_id: int | None
    kind: Kind
    summary: str
    data_version: int
    created_at: float
    undone_at: float | None


class Revision(NamedTuple):
    """A review as a document's history has it."""

    id: int
    review: Review
    created_at: float
    files: list[str] | None
    """Of the import that brought it."""
    made_by: Kind | None
    withdrawn_by: Kind | None


_SELECT = select(*(changes.c[name] for name in Change._fields))


def begin(connection: Connection, project_id: int, user_id: int | None, kind: Kind, summary: str) -> int:
    statement = insert(changes).values(
        project_id=project_id,
        user_id=user_id,
        kind=kind,
        summary=summary,
        data_version=projects.lock(connection, project_id).data_version,
        created_at=time.time(),
    )
    change_id: int = connection.execute(statement.returning(changes.c.id)).scalar_one()
    return change_id


def by_id(connection: Connection, project_id: int, change_id: int) -> Change:
    query = _SELECT.where(changes.c.project_id == project_id, changes.c.id == change_id)
    if row := connection.execute(query).first():
        return Change(*row)
    raise NotFoundError(f"The project has no change {change_id}.")


def newest(connection: Connection, project_id: int, count: int, before: int | None = None) -> list[Change]:
    query = _SELECT.where(changes.c.project_id == project_id, changes.c.kind.in_(LISTED))
    query = query.where(changes.c.id < before) if before else query
    return [Change(*row) for row in connection.execute(query.order_by(changes.c.id.desc()).limit(count))]


def amend(connection: Connection, change_id: int, **values: Any) -> None:
    connection.execute(update(changes).where(changes.c.id == change_id).values(values))


def add_reviews(
    connection: Connection, label_set: LabelSet, change_id: int, given: Sequence[tuple[Document, Review]]
) -> None:
    """One for each of these documents, with all that follows from it. The project must be locked."""
    coverage_ids = {
        covered: labels.coverage_id(connection, label_set, covered) if covered else None
        for covered in {review.covered for _, review in given}
    }
    rows = [
        review_rows.review_row(label_set, document.id, review)
        | {"coverage_id": coverage_ids[review.covered], "change_id": change_id}
        for document, review in given
    ]
    with totals.REVIEWS.changing(connection, [document.id for document, _ in given]):
        insert_many(connection, reviews, rows)
    review_rows.settle(
        connection,
        projects.by_id(connection, label_set.project_id),
        label_set,
        review_rows.retract(document for document, _ in given),
        (replace(document, reviews=[*document.reviews, review]) for document, review in given),
    )


@contextmanager
def revising(connection: Connection, project_id: int, ids: Sequence[int]) -> Iterator[None]:
    """Around a change to which of these documents' reviews count."""
    project = projects.lock(connection, project_id)
    label_set = labels.load(connection, project_id)
    votes = review_rows.retract(document_rows.by_ids(connection, label_set, ids))
    with totals.REVIEWS.changing(connection, ids):
        yield
    after = document_rows.by_ids(connection, label_set, ids)
    review_rows.settle(connection, project, label_set, votes, after)


def of_person(user_id: int) -> Which:
    return (reviews.c.user_id == user_id) & visible(reviews)


def made_by(change_id: int) -> Which:
    """Also those that are set aside for now, or they would come back with their author's other work."""
    return (reviews.c.change_id == change_id) & reviews.c.withdrawn_by.is_distinct_from(change_id)


def withdrawn_by(change_id: int) -> Which:
    return reviews.c.withdrawn_by == change_id


def brought_by(import_id: int) -> Which:
    return reviews.c.import_id == import_id


def mentioning(label_ids: set[int]) -> Which:
    """It searches the JSON as text, so a span's further keys may now and then let one too many through."""
    spans, rejected = (type_coerce(column, Text) for column in (reviews.c.spans, reviews.c.rejected))
    return or_(*(spans.contains(f',{each},"') | rejected.contains(f",{each}]") for each in label_ids))


def documents_with(connection: Connection, project_id: int, which: Which) -> list[int]:
    """Those that have such a review."""
    query = select(reviews.c.document_id).join(documents).where(_in_project(project_id), which)
    return sorted(set(connection.scalars(query)))


def any_review(connection: Connection, project_id: int, which: Which) -> bool:
    own = (documents.c.id == reviews.c.document_id) & _in_project(project_id)
    return bool(connection.scalar(select(exists().where(own, which))))


def _in_project(project_id: int) -> ColumnElement[bool]:
    # With `+ 0` the database starts from the reviews, and not from all of the project's documents.
    return documents.c.project_id + 0 == project_id


def revised_documents(connection: Connection, project_id: int) -> list[int]:
    query = select(reviews.c.document_id).join(documents).where(_in_project(project_id))
    return list(connection.scalars(query.group_by(reviews.c.document_id).having(func.count() > 1)))


def set_withdrawn(
    connection: Connection, project_id: int, ids: Sequence[int], which: Which, by: int | None
) -> None:
    """Of these few documents. With None, the reviews count again."""
    with revising(connection, project_id, ids):
        connection.execute(
            update(reviews).where(reviews.c.document_id.in_(ids), which).values(withdrawn_by=by)
        )


def withdraw_merge(connection: Connection, label_id: int) -> None:
    """The rulings that a label's merge added."""
    of_merge = reviews.c.change_id.in_(select(changes.c.id).where(changes.c.label_id == label_id))
    connection.execute(update(reviews).where(of_merge).values(withdrawn_by=reviews.c.change_id))


def revisions(connection: Connection, label_set: LabelSet, document_id: int) -> list[Revision]:
    """Oldest first, withdrawn ones too."""
    making, withdrawing = changes.alias(), changes.alias()
    query = (
        select(
            reviews.c.id,
            reviews.c.created_at,
            imports.c.files,
            making.c.kind,
            withdrawing.c.kind,
            *REVIEW_COLUMNS,
        )
        .outerjoin_from(reviews, imports)
        .outerjoin(making, making.c.id == reviews.c.change_id)
        .outerjoin(withdrawing, withdrawing.c.id == reviews.c.withdrawn_by)
        .where(reviews.c.document_id == document_id, or_(imports.c.id.is_(None), imports.c.committed))
    )
    return [
        Revision(row[0], read_review(label_set, row[5:]), *row[1:5])
        for row in connection.execute(query.order_by(reviews.c.id))
    ]
