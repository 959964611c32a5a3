"""An import's rows: written hidden in short batches, then revealed by one commit or removed."""

import random
import time
from collections.abc import Iterable, Sequence, Set
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from spanloop.errors import ConflictError
from spanloop.reviews import OPEN_STATES
from spanloop.store import totals, word_index
from spanloop.store.bulk import insert_many
from spanloop.store.database import Database, in_chunks
from spanloop.store.tables import (
    coverages,
    documents,
    imports,
    labels,
    predictions,
    reviews,
    tasks,
    tokens,
    users,
)

_REMOVED_PER_PAGE = 2000

_IN_PROJECT = documents.c.project_id == bindparam("project")
_LAST_ID = select(documents.c.id).where(_IN_PROJECT).order_by(documents.c.id.desc()).limit(1)
_KEYS_AFTER = select(documents.c.user_key, documents.c.id).where(
    _IN_PROJECT, documents.c.id > bindparam("after")
)


def begin(connection: Connection, project_id: int, files: Sequence[str]) -> int:
    statement = insert(imports).values(project_id=project_id, files=files, created_at=time.time())
    import_id: int = connection.execute(statement.returning(imports.c.id)).scalar_one()
    return import_id


def add_documents(
    connection: Connection, import_id: int, rows: list[dict[str, Any]], order: random.Random
) -> dict[str, int]:
    """Insert documents, give each open one a random place in the queue, and return their ids by key."""
    if not rows:
        return {}
    own = {"project": rows[0]["project_id"]}
    last_id = connection.scalar(_LAST_ID, own) or 0
    insert_many(connection, documents, rows)
    ids = {row[0]: row[1] for row in connection.execute(_KEYS_AFTER, own | {"after": last_id}).all()}
    totals.STATES.add(connection, list(ids.values()))
    word_index.add(
        connection, ((ids[row["user_key"]], row["project_id"], row["text"], row["meta"]) for row in rows)
    )
    queued = [
        {
            "project_id": row["project_id"],
            "document_id": ids[row["user_key"]],
            "import_id": import_id,
            "kind": "held_out" if row["held_out"] else "review",
            "slot": 0,
            "generation": 0,
            "priority": order.random(),
        }
        for row in rows
        if row["state"] in OPEN_STATES
    ]
    insert_many(connection, tasks, queued)
    return ids


def add_reviews(connection: Connection, import_id: int, rows: list[dict[str, Any]], own: Set[int]) -> None:
    """`own` holds the import's own documents. Older ones are counted at its commit, under the lock."""
    with totals.REVIEWS.changing(connection, list({row["document_id"] for row in rows} & own)):
        insert_many(connection, reviews, [row | {"import_id": import_id} for row in rows])


def refresh_statistics(connection: Connection) -> None:
    """Until PostgreSQL learns that a project has grown, it reads all of it to find one id."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(
            "ANALYZE (SKIP_LOCKED) documents, document_words, reviews, tasks, predictions"
        )


def note_own_held_out(connection: Connection, import_id: int) -> None:
    connection.execute(update(imports).where(imports.c.id == import_id).values(held_out=True))


def twins_of_held_out(connection: Connection, project_id: int, also: Iterable[int]) -> list[int]:
    """Documents that are not held-out, but have the text of one that is, or one of these fingerprints."""
    # The hash rule treats equal texts alike, so only a team's own held-out set can part them.
    if not connection.scalar(select(exists().where(imports.c.project_id == project_id, imports.c.held_out))):
        return []
    own = documents.c.project_id == project_id
    held_out = {*also, *connection.scalars(select(documents.c.fingerprint).where(own, documents.c.held_out))}
    others = connection.execute(
        select(documents.c.id, documents.c.fingerprint).where(own, ~documents.c.held_out)
    )
    return [document_id for document_id, fingerprint in others if fingerprint in held_out]


def hold_out(connection: Connection, ids: Sequence[int], order: random.Random) -> None:
    for chunk in in_chunks(ids):
        with totals.STATES.changing(connection, chunk):
            connection.execute(update(documents).where(documents.c.id.in_(chunk)).values(held_out=True))
    if ids:
        moved = (
            update(tasks)
            .where(tasks.c.document_id == bindparam("moved"), tasks.c.kind == "review")
            .values(kind="held_out", generation=0)
        )
        connection.execute(moved, [{"moved": document_id, "priority": order.random()} for document_id in ids])


def reveal(connection: Connection, import_id: int) -> None:
    if not connection.execute(
        update(imports).where(imports.c.id == import_id).values(committed=True)
    ).rowcount:
        raise ConflictError("This import stalled, and a later one cleared its rows. Import the files again.")


def unfinished(connection: Connection, project_id: int) -> list[int]:
    return list(
        connection.scalars(
            select(imports.c.id).where(imports.c.project_id == project_id, ~imports.c.committed)
        )
    )


def discard(database: Database, import_id: int) -> None:
    """Remove a hidden import, in pieces short enough that annotators never wait long to write.

    One that is committed stays: its process may have been stopped just after, or never heard that it was.
    """

    def is_hidden(connection: Connection) -> bool:
        hidden = select(imports.c.id).where(imports.c.id == import_id, ~imports.c.committed)
        return connection.scalar(hidden.with_for_update()) is not None

    def remove(connection: Connection, ids: Sequence[int]) -> None:
        if is_hidden(connection):
            connection.execute(delete(documents).where(documents.c.id.in_(ids)))

    with database.write() as connection:
        if not is_hidden(connection):
            return
    with database.read() as connection:
        ids = list(connection.scalars(select(documents.c.id).where(documents.c.import_id == import_id)))
    for page in in_chunks(ids, _REMOVED_PER_PAGE):
        database.write_each(page, remove)
    with database.write() as connection:
        if not is_hidden(connection):
            return
        for table in (documents, reviews, predictions, coverages, labels):
            connection.execute(delete(table).where(table.c.import_id == import_id))
        connection.execute(delete(imports).where(imports.c.id == import_id))
        unused = [
            users.c.id.not_in(select(table.c.user_id).where(table.c.user_id.is_not(None)))
            for table in (reviews, tokens)
        ]
        connection.execute(delete(users).where(users.c.import_id == import_id, *unused))
