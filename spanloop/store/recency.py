"""A project's training documents, by when they were last reviewed or given values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select, union

from spanloop.store.database import in_chunks
from spanloop.store.documents import LABELLED
from spanloop.store.field_tables import confirmations, value_merges
from spanloop.store.tables import documents, imports, reviews, visible


def last_reviews(connection: Connection, project_id: int) -> Iterator[tuple[int, int]]:
    """Each one's id and the id of its last review, newest first."""
    last = func.max(reviews.c.id)
    query = (
        select(documents.c.id, last)
        .join(reviews)
        .where(
            documents.c.project_id == project_id,
            documents.c.state.in_(LABELLED),
            ~documents.c.held_out,
            visible(documents),
            visible(reviews),
        )
        .group_by(documents.c.id)
        .order_by(last.desc())
    )
    return ((row[0], row[1]) for row in connection.execute(query, execution_options={"yield_per": 5000}))


def reviewed_among(connection: Connection, ids: Sequence[int]) -> set[int]:
    query = select(documents.c.id).where(documents.c.state.in_(LABELLED))
    return {
        key for chunk in in_chunks(ids) for key in connection.scalars(query.where(documents.c.id.in_(chunk)))
    }


class NewestValues(NamedTuple):
    """The ids of the last of the two things that bring known values."""

    confirmation: int
    committed_import: int


def newest_values(connection: Connection, project_id: int) -> NewestValues:
    confirmed = (
        select(func.max(confirmations.c.id)).join(documents).where(documents.c.project_id == project_id)
    )
    imported = select(func.max(imports.c.id)).where(imports.c.project_id == project_id, imports.c.committed)
    return NewestValues(connection.scalar(confirmed) or 0, connection.scalar(imported) or 0)


def valued_since(connection: Connection, project_id: int, since: NewestValues) -> list[int]:
    """The training documents that have been given known values since."""
    own = select(documents.c.id).where(
        documents.c.project_id == project_id,
        documents.c.fields.is_not(None),
        ~documents.c.held_out,
        visible(documents),
    )
    query = union(
        own.join(confirmations).where(confirmations.c.id > since.confirmation),
        own.join(value_merges).where(value_merges.c.import_id > since.committed_import),
        own.where(documents.c.import_id > since.committed_import),
    )
    return sorted(connection.scalars(query), reverse=True)
