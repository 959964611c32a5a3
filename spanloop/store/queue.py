"""Handing out tasks, so that no two people work on one document."""

import time
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Exists, and_, exists, func, or_, select, update

from spanloop.errors import ConflictError
from spanloop.store.database import upsert
from spanloop.store.tables import reviews, tasks, users, visible

Kind = Literal["review", "held_out"]

LEASE_SECONDS = 600
LEASES_PER_PERSON = 2  # the document on the screen, and the one loaded ahead

QUEUE_ORDER = (tasks.c.generation.desc(), tasks.c.priority.desc())
"""Scores from different models don't compare, so the newest model's come first."""

_NO_LEASE = {"holder_id": None, "leased_at": None, "lease_ends_at": None}


class Waiting(NamedTuple):
    """Tasks that one person would not be handed."""

    skipped: int
    with_others: int


def claim(
    connection: Connection,
    project_id: int,
    user_id: int,
    kinds: Sequence[Kind],
    exclude: Collection[int],
    *,
    skipped: bool,
) -> int | None:
    """A document that the person already holds, or else the first free one of the first kind with any."""
    held = _held(connection, project_id, user_id)
    for task_id, document_id in held.items():
        if document_id not in exclude and not skipped:
            _lease(connection, task_id, user_id, held)
            return document_id
    for kind in kinds:
        # Two people may reach the same row together. PostgreSQL locks it for the first and the second
        # steps over it; SQLite has one writer at a time, so the second sees the first one's lease.
        task = connection.execute(
            select(tasks.c.id, tasks.c.document_id)
            .where(
                tasks.c.project_id == project_id,
                tasks.c.kind == kind,
                _free_for(user_id),
                _skipped_by(user_id) if skipped else ~_skipped_by(user_id),
                tasks.c.document_id.not_in(exclude),
                visible(tasks),
            )
            .order_by(*QUEUE_ORDER)
            .limit(1)
            .with_for_update(skip_locked=True, of=tasks)
        ).first()
        if task:
            _lease(connection, task.id, user_id, held)
            return int(task.document_id)
    return None


def claim_document(connection: Connection, project_id: int, user_id: int, document_id: int) -> None:
    """Lease one chosen document, if it is still in the queue."""
    held = _held(connection, project_id, user_id)
    query = select(tasks.c.id, _free_for(user_id).label("free")).where(
        tasks.c.project_id == project_id, tasks.c.document_id == document_id, visible(tasks)
    )
    if task := connection.execute(query.with_for_update(of=tasks)).first():
        if not task.free:
            raise ConflictError("Someone else is working on this document. Try again in a few minutes.")
        _lease(connection, task.id, user_id, held)


def renew(connection: Connection, project_id: int, user_id: int) -> None:
    mine = update(tasks).where(tasks.c.id.in_(_held(connection, project_id, user_id)))
    connection.execute(mine.values(lease_ends_at=time.time() + LEASE_SECONDS))


def release(connection: Connection, user_id: int, document_id: int) -> None:
    mine = update(tasks).where(tasks.c.document_id == document_id, tasks.c.holder_id == user_id)
    connection.execute(mine.values(_NO_LEASE))


def reopen(connection: Connection, project_id: int, document_id: int, kind: Kind) -> None:
    task = upsert(connection, tasks).values(
        project_id=project_id, document_id=document_id, kind=kind, priority=0
    )
    connection.execute(task.on_conflict_do_nothing())


def waiting(connection: Connection, project_id: int, user_id: int) -> Waiting:
    skipped = select(reviews.c.document_id).where(reviews.c.user_id == user_id, reviews.c.status == "skipped")
    count = select(func.count()).where(tasks.c.project_id == project_id)
    leased = and_(tasks.c.holder_id.in_(select(users.c.id).where(users.c.id != user_id)), ~_free_for(user_id))
    return Waiting(
        connection.execute(count.where(tasks.c.document_id.in_(skipped), _free_for(user_id))).scalar_one(),
        connection.execute(count.where(leased)).scalar_one(),
    )


def _free_for(user_id: int) -> ColumnElement[bool]:
    return and_(
        or_(tasks.c.assignee_id.is_(None), tasks.c.assignee_id == user_id),
        or_(tasks.c.holder_id.is_(None), tasks.c.holder_id == user_id, tasks.c.lease_ends_at < time.time()),
    )


def _skipped_by(user_id: int) -> Exists:
    return exists().where(
        reviews.c.document_id == tasks.c.document_id,
        reviews.c.user_id == user_id,
        reviews.c.status == "skipped",
    )


def _held(connection: Connection, project_id: int, user_id: int) -> dict[int, int]:
    """Task and document ids, oldest lease first. A lapsed lease counts until someone else takes it."""
    # Two tabs could otherwise each count the leases before the other adds one.
    connection.execute(select(users.c.id).where(users.c.id == user_id).with_for_update(key_share=True))
    query = select(tasks.c.id, tasks.c.document_id).where(
        tasks.c.holder_id == user_id, tasks.c.project_id == project_id
    )
    rows = connection.execute(query.order_by(tasks.c.leased_at).with_for_update())
    return {task_id: document_id for task_id, document_id in rows}  # noqa: C416


def _lease(connection: Connection, task_id: int, user_id: int, held: Collection[int]) -> None:
    now = time.time()
    values = {"holder_id": user_id, "lease_ends_at": now + LEASE_SECONDS}
    if task_id not in held:
        values["leased_at"] = now
        if surplus := [*held, task_id][:-LEASES_PER_PERSON]:
            connection.execute(update(tasks).where(tasks.c.id.in_(surplus)).values(_NO_LEASE))
    connection.execute(update(tasks).where(tasks.c.id == task_id).values(values))
