"""The reviewer's queue: disputes, flags, and comments that no reviewer has read."""

from sqlalchemy import Connection, Select, exists, func, select

from spanloop.store.database import upsert
from spanloop.store.narrowing import id_range, within
from spanloop.store.tables import documents, reviews, visible
from spanloop.store.team_tables import read_comments


def queued(connection: Connection, project_id: int, after: int, most: int) -> list[int]:
    # `+ 0` keeps the database on the index of states, where it would walk the whole project by id.
    number = documents.c.id + 0
    unsettled = select(number).where(
        documents.c.project_id == project_id,
        documents.c.state.in_(["disputed", "flagged"]),
        number > after,
        visible(documents),
    )
    commented = _commented(connection, project_id).where(reviews.c.document_id > after)
    found = {
        *connection.scalars(unsettled.order_by(number).limit(most)),
        *connection.scalars(commented.order_by(reviews.c.document_id).limit(most)),
    }
    return sorted(found)[:most]


def count_commented(connection: Connection, project_id: int) -> int:
    """Apart from those that are disputed or flagged."""
    return connection.execute(
        select(func.count()).select_from(_commented(connection, project_id).subquery())
    ).scalar_one()


def mark_read(connection: Connection, document_id: int) -> None:
    latest = select(func.max(reviews.c.id)).where(reviews.c.document_id == document_id)
    values = {"review_id": connection.scalar(latest) or 0}
    row = upsert(connection, read_comments).values(document_id=document_id, **values)
    connection.execute(row.on_conflict_do_update(index_elements=["document_id"], set_=values))


def _commented(connection: Connection, project_id: int) -> Select[int]:
    later = reviews.alias()
    answered = exists().where(
        later.c.document_id == reviews.c.document_id,
        later.c.id >= reviews.c.id,
        later.c.ruling,
        later.c.status == "done",
        later.c.change_id.is_(None),
    )
    read = exists().where(
        read_comments.c.document_id == reviews.c.document_id, read_comments.c.review_id >= reviews.c.id
    )
    shown = exists().where(
        documents.c.id == reviews.c.document_id,
        documents.c.project_id == project_id,
        documents.c.state.not_in(["waiting", "disputed", "flagged"]),
    )
    commented = select(reviews.c.document_id).where(reviews.c.comment.is_not(None), visible(reviews))
    near = within(reviews.c.document_id, id_range(connection, project_id))
    return commented.where(near, shown, ~answered, ~read).distinct()
