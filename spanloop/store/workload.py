"""The documents that several people have reviewed."""

from sqlalchemy import Connection, func, select

from spanloop.store.narrowing import id_range, within
from spanloop.store.tables import documents, reviews, visible


def reviewed_by_several(connection: Connection, project_id: int) -> list[int]:
    """Ids of documents, the one with the latest review first."""
    # Most documents have one review, and the index alone tells which have more.
    near = within(reviews.c.document_id, id_range(connection, project_id))
    several = (
        select(reviews.c.document_id).where(near).group_by(reviews.c.document_id).having(func.count() > 1)
    )
    is_reading, author = reviews.c.coverage_id.is_not(None), func.coalesce(reviews.c.user_id, 0)
    project = select(documents.c.project_id).where(documents.c.id == reviews.c.document_id)
    query = (
        select(reviews.c.document_id)
        .where(reviews.c.document_id.in_(several.correlate(None)), is_reading, visible(reviews))
        .where(reviews.c.change_id.is_(None))
        .group_by(reviews.c.document_id)
        .having(func.min(author) < func.max(author), project.scalar_subquery() == project_id)
    )
    return list(connection.scalars(query.order_by(func.max(reviews.c.id).desc())))
