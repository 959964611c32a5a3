"""Deleting for good: the rows, and then whatever the database has kept of them."""

import time
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, delete, exists, func, or_, select, update

from spanloop.formats.records import piece_id
from spanloop.limits import ROW_ID
from spanloop.store import documents as document_rows
from spanloop.store import labels, pdfs, phrases, totals, vocabulary, word_index
from spanloop.store import projects as project_rows
from spanloop.store.database import Database, in_chunks
from spanloop.store.jobs import Job, Kind
from spanloop.store.lists import among
from spanloop.store.narrowing import has, id_range, within
from spanloop.store.reviews import retract
from spanloop.store.sources_tables import source_spans, sources
from spanloop.store.tables import (
    changes,
    documents,
    imports,
    jobs,
    models,
    predictions,
    projects,
    reviews,
    visible,
)

_KEPT_JOBS: tuple[Kind, ...] = ("train", "score", "mistakes")
"""Their rows hold only counts. Any other job's may quote a text, in its input, its result or its error."""
_CHECKPOINT_TRIES = 60
_TRAINS, _IS_VERDICT = ~documents.c.held_out, reviews.c.status != "skipped"
_TEACHES = sources.c.teaches | sources.c.data_version.is_not(None)
_WORK_BY_AUTHOR = (
    select(reviews.c.user_id, func.count(), func.min(case((_TRAINS, reviews.c.created_at))))
    .join(documents)
    .where(among(reviews.c.document_id, "ids"), _IS_VERDICT)
    .group_by(reviews.c.user_id)
)


class Work(NamedTuple):
    """Some documents, and what people have put into them."""

    documents: int
    reviews: Counter[int | None]
    """By author."""
    taught_since: float | None
    """A model that was made after this may have learnt from them."""


def with_key(connection: Connection, project_id: int, key: str) -> list[int]:
    """The document with this id of the user's or, if it was split, its pieces."""
    own = select(documents.c.id, documents.c.piece).where(
        documents.c.project_id == project_id, visible(documents)
    )
    if found := connection.execute(own.where(documents.c.user_key == key)).first():
        return [found.id]
    start = piece_id(key, 1).removesuffix("1")
    pieces = own.where(
        documents.c.piece.is_not(None), documents.c.user_key.startswith(start, autoescape=True)
    )
    return [row.id for row in connection.execute(pieces) if str(row.piece["of"]) == key]


def ids_in(connection: Connection, project_id: int, import_id: int | None = None) -> list[int]:
    query = select(documents.c.id).where(documents.c.project_id == project_id).order_by(documents.c.id)
    return list(connection.scalars(query.where(documents.c.import_id == import_id) if import_id else query))


def work_in(connection: Connection, project_id: int, ids: Sequence[int]) -> Work:
    """The ids must ascend."""
    counts: Counter[int | None] = Counter()
    moments, came_in = [], None
    for chunk in in_chunks(ids):
        for author, count, first_taught in connection.execute(_WORK_BY_AUTHOR, {"ids": chunk}):
            counts[author] += count
            moments.append(first_taught)
        if not came_in:  # later ids came in later
            # `+ 0` keeps the database on these ids, rather than on the project's indexes.
            own = documents.c.id.in_(chunk) & (documents.c.project_id + 0 == project_id)
            came_in = _taught_unread(connection, project_id, own)
    return Work(len(ids), counts, min(filter(None, [came_in, *moments]), default=None))


def work_in_import(connection: Connection, project_id: int, import_id: int) -> Work:
    ids, counts = (
        _ids_around(connection, project_id, import_id),
        totals.verdicts(connection, project_id, import_id),
    )
    own = (
        (documents.c.project_id == project_id)
        & within(documents.c.id, ids)
        & (documents.c.import_id == import_id)
    )
    first_review = (
        select(reviews.c.created_at)
        .where(within(reviews.c.document_id + 0, ids), _IS_VERDICT)
        .where(select(own & _TRAINS).where(documents.c.id == reviews.c.document_id).scalar_subquery())
        .order_by(reviews.c.id)
        .limit(1)
    )
    moment = _taught_unread(connection, project_id, own) or (
        connection.scalar(first_review) if counts else None
    )
    return Work(totals.by_import(connection, project_id).get(import_id, 0), counts, moment)


def reviewed_from_before(connection: Connection, project_id: int, import_id: int) -> int:
    """How many of the documents that came before an import it brought reviews for."""
    older = reviews.c.document_id + 0 < _ids_around(connection, project_id, import_id).start
    query = select(func.count(reviews.c.document_id.distinct())).where(
        reviews.c.import_id == import_id, older
    )
    return connection.execute(query).scalar_one()


def _ids_around(connection: Connection, project_id: int, import_id: int) -> range:
    """No index leads to an import's documents, but a project's imports come one after another."""
    query = select(documents.c.import_id).where(documents.c.project_id == project_id).order_by(documents.c.id)

    def import_from(document_id: int) -> int:
        return connection.scalar(query.where(documents.c.id >= document_id).limit(1)) or ROW_ID

    ids = id_range(connection, project_id)
    return ids[bisect_left(ids, import_id, key=import_from) : bisect_right(ids, import_id, key=import_from)]


def _taught_unread(connection: Connection, project_id: int, chosen: ColumnElement[bool]) -> float | None:
    """When the first of them came in that teaches without any review: by its known values, or a source."""
    query = select(sources.c.id, sources.c.kind).where(sources.c.project_id == project_id, _TEACHES)
    teachers = {row.id: row.kind for row in connection.execute(query)}
    ways: list[ColumnElement[bool]] = [documents.c.fields.is_not(None)]
    if finders := [source_id for source_id, kind in teachers.items() if kind != "import"]:
        ways.append(has(source_spans.c.document_id, source_spans.c.source_id.in_(finders)))
    if "import" in teachers.values():
        ways.append(has(predictions.c.document_id, predictions.c.import_id.is_not(None)))
    first = select(documents.c.import_id).where(chosen, _TRAINS, or_(*ways)).order_by(documents.c.id).limit(1)
    came_in: float | None = connection.scalar(
        select(imports.c.created_at).where(imports.c.id == first.scalar_subquery())
    )
    return came_in


def models_since(connection: Connection, project_id: int, moment: float | None) -> list[int]:
    """The numbers of those that are still on disk."""
    if moment is None:
        return []
    query = select(models.c.number).where(
        models.c.project_id == project_id, models.c.folder.is_not(None), models.c.created_at > moment
    )
    return list(connection.scalars(query.order_by(models.c.number)))


def forget_models(connection: Connection, project_id: int, numbers: Sequence[int]) -> None:
    """Their figures stay, as a pruned model's do."""
    own = update(models).where(models.c.project_id == project_id, models.c.number.in_(numbers))
    connection.execute(own.values(folder=None, chosen=False))
    if project_rows.lock(connection, project_id).live_model in numbers:
        project_rows.change(connection, project_id, live_model=None)


def model_folders(connection: Connection, project_id: int) -> set[str]:
    query = select(models.c.folder).where(models.c.project_id == project_id, models.c.folder.is_not(None))
    return set(connection.scalars(query))


def delete_documents(connection: Connection, project_id: int, ids: Sequence[int]) -> None:
    """A few at a time. All else that is kept about a document goes with its row."""
    project = project_rows.lock(connection, project_id)
    label_set = labels.load(connection, project_id)
    own = list(document_rows.by_ids(connection, label_set, ids))
    votes = retract(own)
    for share in (totals.STATES, totals.REVIEWS):
        share.remove(connection, [document.id for document in own])
    phrases.add(connection, label_set, votes, project.data_version)
    vocabulary.forget_from(connection, project_id, min(ids))
    pdfs.forget_sources(connection, project_id, ids)
    connection.execute(delete(documents).where(documents.c.project_id == project_id, documents.c.id.in_(ids)))


def delete_quotations(connection: Connection, project_id: int) -> list[Job]:
    """Delete the rows that may quote a deleted text. Return the jobs among them."""
    phrases.forget_unused(connection, project_id)
    in_use = exists().where(reviews.c.change_id == changes.c.id)
    connection.execute(
        delete(changes).where(changes.c.project_id == project_id, changes.c.kind == "label", ~in_use)
    )
    ended = delete(jobs).where(
        jobs.c.project_id == project_id, jobs.c.finished_at.is_not(None), jobs.c.kind.not_in(_KEPT_JOBS)
    )
    return [Job(*row) for row in connection.execute(ended.returning(*(jobs.c[name] for name in Job._fields)))]


def delete_project(connection: Connection, project_id: int) -> None:
    connection.execute(delete(projects).where(projects.c.id == project_id))


def highest_document_id(connection: Connection) -> int:
    """A quick bound on the size of the whole site."""
    return connection.scalar(select(func.max(documents.c.id))) or 0


def scrub(database: Database) -> bool:
    """Deleted rows linger in the index, in free pages and in the log. Return whether none is left there."""
    with database.write() as connection:
        word_index.forget_deleted(connection)
    with database.outside_transaction() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql("VACUUM (ANALYZE)")
            return True
        connection.exec_driver_sql("VACUUM")
        # The log can be emptied only once its readers have gone, and all writers wait while it tries.
        connection.exec_driver_sql("PRAGMA busy_timeout = 250")
        for _ in range(_CHECKPOINT_TRIES):
            if not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                return True
            time.sleep(0.75)
    return False
