"""Handing out tasks, so that no two people work on one."""

import time
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Select,
    bindparam,
    exists,
    func,
    literal_column,
    or_,
    select,
    update,
)

from spanloop.errors import ConflictError
from spanloop.store.columns import RowId
from spanloop.store.lists import among
from spanloop.store.tables import reviews, tasks, users, visible

Kind = Literal["review", "held_out", "overlap", "check"]
"""An overlap is one of several readings of a document. Nothing scores it, so its generation holds the id of
someone who has read it, or 0. A check asks for one label on a reviewed document, and its slot is that id."""

LEASE_SECONDS = 600
LEASES_PER_PERSON = 2  # the document on the screen, and the one loaded ahead

QUEUE_ORDER = (tasks.c.generation.desc(), tasks.c.priority.desc())
"""Scores from different models don't compare, so the newest model's come first."""

NO_LEASE = {"holder_id": None, "leased_at": None, "lease_ends_at": None}


class Task(NamedTuple):
    id: int
    document_id: int
    kind: Kind
    slot: int


class Waiting(NamedTuple):
    """What the queue holds for one person. The last three are counted only if nothing is free."""

    any_free: bool
    skipped: int
    with_others: int = 0
    assigned_to_others: int = 0
    for_colleagues: int = 0


# The statements of a claim are built once, since building one takes longer than running it.
_USER, _PROJECT, _NOW = (
    bindparam("user", type_=RowId),
    bindparam("project", type_=RowId),
    bindparam("now", type_=Double),
)
_ONE: ColumnElement[int] = literal_column("1")  # with a parameter for a limit, PostgreSQL keeps no plan
_TASK = select(*tasks.c[Task._fields])
_IN_PROJECT = tasks.c.project_id == _PROJECT
# Where the documents are known, `+ 0` keeps SQLite from walking the project's index instead of theirs.
_ALSO_IN_PROJECT = tasks.c.project_id + 0 == _PROJECT
_UNASSIGNED, _ASSIGNED = tasks.c.assignee_id.is_(None), tasks.c.assignee_id == _USER
_UNLEASED = or_(tasks.c.holder_id.is_(None), tasks.c.holder_id == _USER, tasks.c.lease_ends_at < _NOW)
_OWN_REVIEWS = exists().where(
    reviews.c.document_id == tasks.c.document_id, reviews.c.user_id == _USER, visible(reviews)
)
_SKIPPED = _OWN_REVIEWS.where(reviews.c.status == "skipped")
READ_BY_USER = (tasks.c.kind == "overlap") & _OWN_REVIEWS.where(
    reviews.c.status.in_(["done", "flagged"]),
    or_(reviews.c.status == "flagged", reviews.c.coverage_id.is_not(None)),
)
"""Whether the person in the parameter `user` has already given this overlap their reading."""

_Range = Literal["assigned", "unassigned", "below", "above"]
_RANGES: dict[_Range, ColumnElement[bool]] = {
    "assigned": _ASSIGNED,
    "unassigned": _UNASSIGNED,
    # Overlaps that a person has read pile up while colleagues are away. These two step around them.
    "below": _UNASSIGNED & (tasks.c.generation < _USER),
    "above": _UNASSIGNED & (tasks.c.generation > _USER),
}
# Asked only whether one exists, PostgreSQL hopes to meet it soon, and may read every task to find none.
_FIRST = select(tasks.c.id).where(_IN_PROJECT).order_by(tasks.c.kind.desc(), *QUEUE_ORDER).limit(_ONE)
_RARE_TASKS = select(
    *(
        _FIRST.where(rare).scalar_subquery()
        for rare in (_ASSIGNED, tasks.c.kind == "overlap", tasks.c.kind == "check")
    )
)
_LOCK_PERSON = select(users.c.id).where(users.c.id == _USER).with_for_update(key_share=True)
_HELD = _TASK.where(tasks.c.holder_id == _USER, _IN_PROJECT).order_by(tasks.c.leased_at).with_for_update()
_OF_DOCUMENT = (
    _TASK.add_columns(_UNASSIGNED | _ASSIGNED)
    .where(_ALSO_IN_PROJECT, tasks.c.document_id == bindparam("document"), visible(tasks), ~READ_BY_USER)
    .where(or_(tasks.c.kind != "check", tasks.c.holder_id == _USER, _SKIPPED))
    .order_by(_UNASSIGNED, tasks.c.slot)
)
_LOCK_IF_FREE = _TASK.where(tasks.c.id == bindparam("task"), _UNLEASED).with_for_update()
_CHANGE = update(tasks).where(tasks.c.id == bindparam("task"))
_COUNT = select(func.count(tasks.c.document_id.distinct()))
_SKIPS = select(reviews.c.document_id).where(
    reviews.c.user_id == _USER, reviews.c.status == "skipped", visible(reviews)
)
_SKIPPED_COUNT = _COUNT.where(
    _ALSO_IN_PROJECT, tasks.c.document_id.in_(_SKIPS), _UNASSIGNED | _ASSIGNED, _UNLEASED, ~READ_BY_USER
)


def claim(
    connection: Connection,
    project_id: int,
    user_id: int,
    kinds: Sequence[Kind],
    exclude: Collection[int],
    *,
    skipped: bool,
) -> Task | None:
    """One that the person holds, or else the first free one: assigned, overlap, check, and then `kinds`."""
    asker = _asker(project_id, user_id)
    held = _held(connection, asker)
    task = next((each for each in held if each.document_id not in exclude and not skipped), None)
    task = task or _first_free(connection, asker, kinds, exclude, skipped=skipped, lock=True)
    if task:
        _lease(connection, task, user_id, held)
    return task


def claim_document(connection: Connection, project_id: int, user_id: int, document_id: int) -> Task | None:
    """Lease one chosen document, if it is still in the queue for this person."""
    asker = _asker(project_id, user_id)
    held = _held(connection, asker)
    rows = connection.execute(_OF_DOCUMENT, asker | {"document": document_id}).all()
    if not rows:
        return None
    permitted = [Task(*task) for *task, assignable in rows if assignable]
    if not permitted:
        raise ConflictError("This document is assigned to someone else. An admin can change that.")
    # One row is locked, never its siblings: a colleague's review locks them all, and would deadlock with us.
    for task in sorted(permitted, key=lambda each: each not in held):
        if task in held or connection.execute(_LOCK_IF_FREE, asker | {"task": task.id}).first():
            _lease(connection, task, user_id, held)
            return task
    raise ConflictError("Someone else is working on this document. Try again in a few minutes.")


def renew(connection: Connection, project_id: int, user_id: int) -> None:
    for task in _held(connection, _asker(project_id, user_id)):
        connection.execute(_CHANGE, {"task": task.id, "lease_ends_at": time.time() + LEASE_SECONDS})


def release(connection: Connection, user_id: int, document_id: int, *, skipped: bool) -> None:
    """What a person skips goes to others, even if it was assigned to them."""
    own = update(tasks).where(tasks.c.document_id == document_id)
    connection.execute(own.where(tasks.c.holder_id == user_id).values(NO_LEASE))
    if skipped:
        connection.execute(own.where(tasks.c.assignee_id == user_id).values(assignee_id=None))


def waiting(connection: Connection, project_id: int, user_id: int) -> Waiting:
    asker = _asker(project_id, user_id)

    def count(query: Select[int]) -> int:
        return connection.execute(query, asker).scalar_one()

    skipped = count(_SKIPPED_COUNT)
    if _first_free(connection, asker, ["review", "held_out"], (), skipped=False, lock=False):
        return Waiting(True, skipped)
    return Waiting(
        False,
        skipped,
        with_others=count(_COUNT.where(_IN_PROJECT, _UNASSIGNED | _ASSIGNED, ~_UNLEASED, ~READ_BY_USER)),
        assigned_to_others=count(_COUNT.where(_IN_PROJECT, tasks.c.assignee_id != _USER, ~READ_BY_USER)),
        for_colleagues=count(_COUNT.where(_IN_PROJECT, READ_BY_USER)),
    )


def _asker(project_id: int, user_id: int) -> dict[str, Any]:
    return {"project": project_id, "user": user_id, "now": time.time()}


def _first_free(
    connection: Connection,
    asker: dict[str, Any],
    kinds: Sequence[Kind],
    exclude: Collection[int],
    *,
    skipped: bool,
    lock: bool,
) -> Task | None:
    for kind, where in _places_to_look(connection, asker, kinds):
        query = _head(kind, where, skipped, lock)
        if row := connection.execute(query, asker | {"exclude": list(exclude)}).first():
            return Task._make(row)
    return None


def _places_to_look(
    connection: Connection, asker: dict[str, Any], kinds: Sequence[Kind]
) -> Iterator[tuple[Kind, _Range]]:
    assigned, overlaps, checks = connection.execute(_RARE_TASKS, asker).one()
    if assigned:
        every: list[Kind] = ["overlap", "check", *kinds]
        yield from ((kind, "assigned") for kind in every)
    if overlaps:
        yield from (("overlap", "above"), ("overlap", "below"))
    if checks:
        yield "check", "unassigned"
    yield from ((kind, "unassigned") for kind in kinds)


@cache
def _head(kind: Kind, where: _Range, skipped: bool, lock: bool) -> Select[*tuple[Any, ...]]:
    query = _TASK.where(
        _IN_PROJECT,
        tasks.c.kind == kind,
        _RANGES[where],
        _UNLEASED,
        _SKIPPED if skipped else ~_SKIPPED,
        *([~READ_BY_USER] if kind == "overlap" else []),
        ~among(tasks.c.document_id, "exclude"),
        visible(tasks),
    )
    first = query.order_by(*QUEUE_ORDER).limit(_ONE)
    # Two people may reach the same row together. PostgreSQL locks it for the first and the second
    # steps over it; SQLite has one writer at a time, so the second sees the first one's lease.
    return first.with_for_update(skip_locked=True, of=tasks) if lock else first


def _held(connection: Connection, asker: dict[str, Any]) -> list[Task]:
    """Oldest lease first. A lapsed lease counts until someone else takes it."""
    # Two tabs could otherwise each count the leases before the other adds one.
    connection.execute(_LOCK_PERSON, asker)
    return [Task(*row) for row in connection.execute(_HELD, asker)]


def _lease(connection: Connection, task: Task, user_id: int, held: Sequence[Task]) -> None:
    now = time.time()
    values = {"task": task.id, "holder_id": user_id, "lease_ends_at": now + LEASE_SECONDS}
    if task not in held:
        values["leased_at"] = now
        for surplus in [*held, task][:-LEASES_PER_PERSON]:
            connection.execute(_CHANGE, {"task": surplus.id, **NO_LEASE})
    connection.execute(_CHANGE, values)
