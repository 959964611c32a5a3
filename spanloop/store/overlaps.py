"""Documents that go to several people. One becomes such when it is first handed out or reviewed."""

import time
from collections.abc import Sequence, Set
from itertools import count, islice
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from spanloop.store.database import upsert
from spanloop.store.projects import Project
from spanloop.store.tables import documents, tasks
from spanloop.store.team_tables import overlaps

_GOLDEN_RATIO = 0x9E3779B97F4A7C15  # its fraction, in 64 bits


def is_drawn(project: Project, document_id: int) -> bool:
    """Multiples of the golden ratio spread evenly, so even a few documents come close to the share."""
    return document_id * _GOLDEN_RATIO % 2**64 < project.overlap_share * 2**64


def begin(connection: Connection, project: Project, document_id: int) -> bool:
    """Give a document a task for each reader, if it is drawn and nobody has read it yet."""
    if not is_drawn(project, document_id):
        return False
    own = tasks.c.document_id == document_id
    # Its task is locked before its state is read, so a claim and a review that meet here take turns.
    kinds = set(connection.scalars(select(tasks.c.kind).where(own).with_for_update()))
    state = connection.scalar(select(documents.c.state).where(documents.c.id == document_id))
    if state not in ("unlabelled", "partial") or not kinds or "overlap" in kinds:
        return False
    row = upsert(connection, overlaps).values(document_id=document_id, people=project.overlap_people)
    connection.execute(row.on_conflict_do_nothing())
    connection.execute(update(tasks).where(own).values(kind="overlap", generation=0, priority=-time.time()))
    keep_slots(connection, project.id, document_id, project.overlap_people, frozenset())
    return True


def keep_slots(
    connection: Connection, project_id: int, document_id: int, people: int, readers: Set[int | None]
) -> None:
    """Leave a task for each reading that is still wanted, sparing those that someone holds or was given."""
    own = tasks.c.document_id == document_id
    rows = connection.execute(select(*tasks.c["id", "slot", "kind", "holder_id", "assignee_id"]).where(own))
    known = {reader for reader in readers if reader}
    usable = [row for row in rows if row.kind == "overlap" and known.isdisjoint(row[-2:])]
    usable.sort(key=lambda row: (row.holder_id is None, row.assignee_id is None))
    wanted = people - len(readers)
    kept = {row.id: row.slot for row in usable[:wanted]}
    connection.execute(delete(tasks).where(own, tasks.c.id.not_in(kept)))
    for slot in islice((slot for slot in count() if slot not in kept.values()), wanted - len(kept)):
        task = {"project_id": project_id, "document_id": document_id, "kind": "overlap", "slot": slot}
        connection.execute(insert(tasks), task | {"priority": -time.time()})
    connection.execute(update(tasks).where(own).values(generation=min(known, default=0)))


def proposals(connection: Connection, document_id: int) -> Any:
    return connection.scalar(select(overlaps.c.proposals).where(overlaps.c.document_id == document_id))


def freeze(connection: Connection, document_id: int, shown: Any) -> Any:
    """Keep these proposals unless someone else was first, and return the ones that stand."""
    unset = update(overlaps).where(overlaps.c.document_id == document_id, overlaps.c.proposals.is_(None))
    connection.execute(unset.values(proposals=shown))
    return proposals(connection, document_id) or shown


def waiting(connection: Connection, project_id: int, most: int) -> list[int]:
    query = select(documents.c.id).where(documents.c.project_id == project_id, documents.c.state == "waiting")
    return list(connection.scalars(query.limit(most)))


def forget(connection: Connection, document_ids: Sequence[int]) -> None:
    """One reader is enough for these again. They must be settled next."""
    for table in (overlaps, tasks):
        connection.execute(delete(table).where(table.c.document_id.in_(document_ids)))
