"""The queue for reading reviewed documents again, for just a label that came after them."""

from sqlalchemy import ColumnElement, Connection, Exists, delete, exists, func, literal, or_, select

from spanloop.store.database import upsert
from spanloop.store.labels import LabelSet
from spanloop.store.tables import documents, reviews, tasks, visible

_DOCUMENTS_PER_COMMIT = 20_000


def add(connection: Connection, label_set: LabelSet, name: str, after: int) -> int | None:
    """Queue one stretch of the documents after this id. Return where it ended, or None past the last."""
    later = (documents.c.project_id == label_set.project_id) & (documents.c.id > after)
    stretch = select(documents.c.id).where(later).order_by(documents.c.id).limit(_DOCUMENTS_PER_COMMIT)
    last: int | None = connection.scalar(select(func.max(stretch.subquery().c.id)))
    if last is None:
        return None
    values = {
        "project_id": documents.c.project_id,
        "document_id": documents.c.id,
        "kind": literal("check"),
        "slot": literal(label_set.ids[name]),
        "generation": literal(0),
        "priority": documents.c.fingerprint / literal(2.0**63),  # random, as any order is before a model
    }
    # `|| ''` keeps SQLite from walking the index of states instead of this stretch of ids.
    finished = (documents.c.state + "").in_(["done", "disputed"])
    unread = select(*values.values()).where(
        later, documents.c.id <= last, finished, visible(documents), ~_read_for(label_set, name)
    )
    connection.execute(upsert(connection, tasks).from_select(list(values), unread).on_conflict_do_nothing())
    return last


def drop(connection: Connection, project_id: int, label_id: int) -> None:
    connection.execute(delete(tasks).where(_checks(project_id), tasks.c.slot == label_id))


def count(connection: Connection, label_set: LabelSet) -> dict[str, int]:
    """The documents that are left, for each label that is being checked."""
    query = select(tasks.c.slot, func.count()).where(_checks(label_set.project_id)).group_by(tasks.c.slot)
    left = {row[0]: row[1] for row in connection.execute(query)}
    return {name: left[label_id] for name, label_id in label_set.ids.items() if label_id in left}


def count_unread(
    connection: Connection, label_set: LabelSet, wanted: frozenset[str]
) -> tuple[int, dict[str, int]]:
    """How many finished documents were read without one of these labels: in all, and for each such label."""
    lacked = {name for covered in label_set.coverages.values() for name in wanted - covered}
    unread = {name: ~_read_for(label_set, name) for name in label_set.ids if name in lacked}
    if not unread:
        return 0, {}
    query = select(func.count(), *(func.count().filter(each) for each in unread.values())).where(
        documents.c.project_id == label_set.project_id,
        documents.c.state == "done",
        visible(documents),
        or_(*unread.values()),
    )
    total, *counts = connection.execute(query).one()
    return total, {name: count for name, count in zip(unread, counts, strict=True) if count}


def held_label(connection: Connection, label_set: LabelSet, user_id: int, document_id: int) -> str | None:
    """The label that a person is checking this document for."""
    query = select(tasks.c.slot).where(
        tasks.c.document_id == document_id, tasks.c.kind == "check", tasks.c.holder_id == user_id
    )
    return label_of(label_set, connection.scalar(query.limit(1)))


def label_of(label_set: LabelSet, slot: int | None) -> str | None:
    """None if the label has been retired or merged since."""
    return next((name for name, label_id in label_set.ids.items() if label_id == slot), None)


def _checks(project_id: int) -> ColumnElement[bool]:
    return (tasks.c.project_id == project_id) & (tasks.c.kind == "check")


def _read_for(label_set: LabelSet, name: str) -> Exists:
    covering = [row_id for row_id, covered in label_set.coverages.items() if name in covered]
    return exists().where(
        reviews.c.document_id == documents.c.id, reviews.c.coverage_id.in_(covering), visible(reviews)
    )
