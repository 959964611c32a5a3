"""Ways to ask about a few documents that keep either database from reading a million."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, asc, desc, false, func, literal, select

from spanloop.store import totals
from spanloop.store.columns import RowId
from spanloop.store.tables import documents, reviews

_MOST_SORTED = 10_000


def id_range(connection: Connection, project_id: int) -> range:
    """From the project's first document to its last. Those of other projects may lie between."""
    # With `=`, PostgreSQL may walk all ids until it meets the project, instead of using the project's index.
    query = select(documents.c.id).where(documents.c.project_id.between(project_id, project_id)).limit(1)
    first, last = (
        connection.scalar(query.order_by(way(documents.c.project_id), way(documents.c.id))) or 0
        for way in (asc, desc)
    )
    return range(first, last + 1)


def within(document_id: ColumnElement[Any], ids: range) -> ColumnElement[bool]:
    return document_id.between(literal(ids.start, RowId), literal(ids.stop - 1, RowId))


def for_latest(connection: Connection, project_id: int) -> ColumnElement[bool]:
    """Narrows a search for a project's latest reviews. If it has few, all are fetched and sorted."""
    near = within(reviews.c.document_id, id_range(connection, project_id))
    if totals.verdicts(connection, project_id).total() <= _MOST_SORTED:
        return near
    # Wrapped so, it leads to no index, and PostgreSQL expects enough rows to walk back from the newest.
    return func.coalesce(near, false())


def has(document_id: ColumnElement[Any], *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Whether the document has such a row. For EXISTS, PostgreSQL may read all the other table first."""
    first = select(document_id).where(document_id == documents.c.id, *conditions).limit(1)
    return first.scalar_subquery().is_not(None)
