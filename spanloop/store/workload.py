"""The documents that several people have reviewed."""

from sqlalchemy import ColumnElement, Connection, exists, func, select

from spanloop.store.tables import documents, reviews, users, visible


def reviewed_by_several(connection: Connection, project_id: int) -> list[int]:
    """Ids of documents, the one with the latest review first."""
    other = reviews.alias()
    second = exists().where(
        other.c.document_id == reviews.c.document_id,
        other.c.user_id.is_distinct_from(reviews.c.user_id),
        other.c.coverage_id.is_not(None),
    )
    query = select(reviews.c.document_id).where(
        *_by_people_in(project_id), reviews.c.status == "done", second
    )
    return list(
        connection.scalars(query.group_by(reviews.c.document_id).order_by(func.max(reviews.c.id).desc()))
    )


def _by_people_in(project_id: int) -> list[ColumnElement[bool]]:
    # Asked for this way, it reads people's reviews by their index, and never a million imported ones.
    return [
        reviews.c.user_id.in_(select(users.c.id)),
        reviews.c.user_id.is_not(None),
        exists().where(documents.c.id == reviews.c.document_id, documents.c.project_id == project_id),
        reviews.c.change_id.is_(None),
        visible(reviews),
    ]
