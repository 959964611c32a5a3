"""A project's training documents, by when they were last reviewed."""

from sqlalchemy import Connection, func, select

from spanloop.store.documents import LABELLED
from spanloop.store.tables import documents, reviews, visible


def last_reviews(connection: Connection, project_id: int) -> dict[int, int]:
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
    return {row[0]: row[1] for row in connection.execute(query)}
