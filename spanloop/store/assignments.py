"""Tasks that are kept for one person."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select, update

from spanloop.store.queue import NO_LEASE, READ_BY_USER
from spanloop.store.tables import tasks


def assign(connection: Connection, document_ids: Sequence[int], user_id: int) -> int:
    """Give the person one task of each of these documents that has any, and count them."""
    query = select(*tasks.c["id", "document_id", "assignee_id", "holder_id"]).where(
        tasks.c.document_id.in_(document_ids), ~READ_BY_USER
    )
    rows = connection.execute(query.order_by(tasks.c.id).with_for_update(of=tasks), {"user": user_id}).all()
    # Of an overlap's tasks the last one stays: their own, or else one that is nobody's.
    ranked = sorted(rows, key=lambda row: (user_id in row[2:], not row.assignee_id, not row.holder_id))
    chosen = list({row.document_id: row.id for row in ranked}.values())
    theirs = update(tasks).where(tasks.c.id.in_(chosen))
    connection.execute(theirs.where(tasks.c.holder_id != user_id).values(NO_LEASE))
    return connection.execute(theirs.values(assignee_id=user_id)).rowcount


def documents_of(connection: Connection, project_id: int, user_id: int) -> list[int]:
    query = select(tasks.c.document_id).where(
        tasks.c.assignee_id == user_id, tasks.c.project_id == project_id
    )
    return sorted(connection.scalars(query))


def free(connection: Connection, document_ids: Sequence[int], user_id: int) -> int:
    # `+ 0` keeps the database on these documents' index, rather than on all that the person was given.
    theirs = update(tasks).where(tasks.c.document_id.in_(document_ids), tasks.c.assignee_id + 0 == user_id)
    return connection.execute(theirs.values(assignee_id=None)).rowcount


def take_back(connection: Connection, user_id: int, project_id: int | None = None) -> int:
    """Free what a person holds or was given, in one project or in all. Count the assignments."""
    within = update(tasks) if project_id is None else update(tasks).where(tasks.c.project_id == project_id)
    connection.execute(within.where(tasks.c.holder_id == user_id).values(NO_LEASE))
    return connection.execute(within.where(tasks.c.assignee_id == user_id).values(assignee_id=None)).rowcount


def count(connection: Connection, project_id: int, user_id: int) -> int:
    query = select(func.count()).where(tasks.c.assignee_id == user_id, tasks.c.project_id == project_id)
    return connection.execute(query).scalar_one()
