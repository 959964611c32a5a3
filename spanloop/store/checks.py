"""The queue for reading reviewed documents again, for just a label that came after them."""

from collections.abc import Sequence
from functools import cache

from sqlalchemy import ColumnElement, Connection, Exists, delete, exists, func, literal, or_, select

from spanloop.store.database import upsert
from spanloop.store.labels import LabelSet
from spanloop.store.narrowing import has
from spanloop.store.tables import documents, reviews, tasks, visible

_FINISHED = ("done", "disputed")


def finished(connection: Connection, project_id: int) -> list[int]:
    """The documents that could be checked."""
    query = select(documents.c.id).where(
        documents.c.project_id == project_id, documents.c.state.in_(_FINISHED), visible(documents)
    )
    return sorted(connection.scalars(query))


def add(connection: Connection, label_set: LabelSet, name: str, ids: Sequence[int]) -> None:
    """Queue those of these few documents that are finished, but were not read for this label."""
    values = {
        "project_id": documents.c.project_id,
        "document_id": documents.c.id,
        "kind": literal("check"),
        "slot": literal(label_set.ids[name]),
        "generation": literal(0),
        "priority": documents.c.fingerprint / literal(2.0**63),  # random, as any order is before a model
    }
    unread = select(*values.values()).where(
        documents.c.id.in_(ids), documents.c.state.in_(_FINISHED), ~_read_with(_covering(label_set, name))
    )
    connection.execute(upsert(connection, tasks).from_select(list(values), unread).on_conflict_do_nothing())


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
    unread = {name: ~_read_with(_covering(label_set, name)) for name in _lacked(label_set, wanted)}
    if not unread:
        return 0, {}
    query = select(func.count(), *(func.count().filter(each) for each in unread.values())).where(
        *_done_in(label_set),
        or_(*unread.values()),
    )
    total, *counts = connection.execute(query).one()
    return total, {name: count for name, count in zip(unread, counts, strict=True) if count}


def count_unread_up_to(connection: Connection, label_set: LabelSet, most: int) -> dict[str, int]:
    """The same for each label, but it stops counting at `most`, so it is quick in a project of any size."""

    @cache  # labels that came together are lacking together
    def count_without(covering: tuple[int, ...]) -> int:
        is_read = has(reviews.c.document_id, reviews.c.coverage_id.in_(covering), visible(reviews))
        some = select(documents.c.id).where(*_done_in(label_set), ~is_read).limit(most)
        return connection.execute(select(func.count()).select_from(some.subquery())).scalar_one()

    counts = {name: count_without(_covering(label_set, name)) for name in _lacked(label_set, label_set.all)}
    return {name: count for name, count in counts.items() if count}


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


def _done_in(label_set: LabelSet) -> list[ColumnElement[bool]]:
    return [documents.c.project_id == label_set.project_id, documents.c.state == "done", visible(documents)]


def _lacked(label_set: LabelSet, wanted: frozenset[str]) -> list[str]:
    lacked = {name for covered in label_set.coverages.values() for name in wanted - covered}
    return [name for name in label_set.ids if name in lacked]


def _covering(label_set: LabelSet, name: str) -> tuple[int, ...]:
    return tuple(row_id for row_id, covered in label_set.coverages.items() if name in covered)


def _read_with(coverage_ids: Sequence[int]) -> Exists:
    return exists().where(
        reviews.c.document_id == documents.c.id, reviews.c.coverage_id.in_(coverage_ids), visible(reviews)
    )
