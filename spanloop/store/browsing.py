"""The filtered list of a project's documents."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, exists, literal_column, or_, select

from spanloop.errors import InputError
from spanloop.queries import Phrase, meta_pairs, meta_test
from spanloop.store import members, word_index
from spanloop.store.labels import LabelSet
from spanloop.store.queue import QUEUE_ORDER
from spanloop.store.tables import documents, predictions, reviews, tasks, visible
from spanloop.store.users import User
from spanloop.store.word_index import document_words
from spanloop.text import fold

Show = Literal[
    "queue",
    "unlabelled",
    "partial",
    "waiting",
    "done",
    "mine",
    "held-out",
    "skipped",
    "flagged",
    "disputed",
    "all",
]

_FIRST_ROWS, _MOST_ROWS = 64, 2048
# Spelt out, not bound, so that both databases see that the index of reviewed documents applies.
_REVIEWED = documents.c.state != literal_column("'unlabelled'")


class Filter(NamedTuple):
    show: Show = "queue"
    label: str = ""
    search: str = ""
    """A `Phrase` in the text, or the document's id."""
    person: str = ""
    """Someone who has reviewed it."""
    meta: Sequence[str] = ()
    """KEY=VALUE."""
    or_suggested: bool = True
    """Whether a document that nobody has read has the labels of its suggestions."""


def matching_ids(
    connection: Connection,
    label_set: LabelSet,
    user_id: int,
    wanted: Filter,
    offset: int,
    count: int,
    after: int = 0,
) -> list[int]:
    if wanted.search or wanted.meta:
        return list(islice(matching(connection, label_set, user_id, wanted, after), offset, offset + count))
    query = _ordered(_filtered(connection, label_set, user_id, wanted), wanted, documents.c.id, after)
    return list(connection.scalars(query.offset(offset).limit(count)))


def page(
    connection: Connection, label_set: LabelSet, user_id: int, wanted: Filter, count: int, cursor: int
) -> tuple[list[int], int | None]:
    """Ids, and the cursor of the next page. The queue moves, so its cursor is a position."""
    offset, after = (cursor, 0) if wanted.show == "queue" else (0, cursor)
    ids = matching_ids(connection, label_set, user_id, wanted, offset, count + 1, after)
    if len(ids) <= count:
        return ids, None
    return ids[:count], cursor + count if wanted.show == "queue" else ids[count - 1]


def matching(
    connection: Connection, label_set: LabelSet, user_id: int, wanted: Filter, after: int = 0
) -> Iterator[int]:
    """The queue in the order that it is handed out; anything else in the order that it came in."""
    query = _filtered(connection, label_set, user_id, wanted)
    if not (wanted.search or wanted.meta):
        return (row.id for row in _rows(connection, query, wanted, documents.c.id, after))
    phrase, has_meta = Phrase(wanted.search) if wanted.search else None, meta_test(wanted.meta)
    query = query.add_columns(documents.c.meta)
    named = query.where(documents.c.user_key == wanted.search.strip("*"), documents.c.id > after)
    by_id = [row.id for row in connection.execute(named).all() if has_meta(row.meta or {})]

    indexed = word_index.conditions(connection, label_set.project_id, phrase, meta_pairs(wanted.meta))
    if wanted.show == "queue":
        query = query.where(documents.c.id.in_(select(document_words.c.rowid).where(*indexed)))
    else:
        query = query.join(document_words, document_words.c.rowid == documents.c.id).where(*indexed)
    query = query.add_columns(documents.c.text) if phrase else query
    by_words = (
        row.id
        for row in _rows(connection, query, wanted, document_words.c.rowid, after)
        if row.id not in by_id and has_meta(row.meta or {}) and (not phrase or phrase.is_in(row.text))
    )
    return heapq.merge(by_id, by_words)


def _rows(
    connection: Connection, query: Select[Any], wanted: Filter, key: ColumnElement[int], after: int
) -> Iterator[Any]:
    """In growing batches, since most callers want only the first page."""
    size, seen = _FIRST_ROWS, 0
    while True:
        batch = _ordered(query, wanted, key, after).limit(size)
        rows = connection.execute(batch.offset(seen) if wanted.show == "queue" else batch).all()
        yield from rows
        if len(rows) < size:
            return
        after, seen = rows[-1].id, seen + size
        size = size * 4 if wanted.show == "queue" else min(size * 4, _MOST_ROWS)


def _ordered(query: Select[Any], wanted: Filter, key: ColumnElement[int], after: int) -> Select[Any]:
    return query.order_by(*QUEUE_ORDER) if wanted.show == "queue" else query.where(key > after).order_by(key)


def _filtered(connection: Connection, label_set: LabelSet, user_id: int, wanted: Filter) -> Select[Any]:
    query = select(documents.c.id).where(visible(documents))
    if wanted.show == "queue":
        query = query.join(tasks).where(tasks.c.project_id == label_set.project_id, tasks.c.kind == "review")
    else:
        query = query.where(documents.c.project_id == label_set.project_id)
    match wanted.show:
        case "unlabelled":
            query = query.where(documents.c.state == "unlabelled")
        case "partial" | "waiting" | "done" | "flagged" | "disputed":
            query = query.where(_REVIEWED, documents.c.state == wanted.show)
        case "held-out":
            query = query.where(documents.c.held_out)
        case "mine":
            query = query.where(_reviewed_by(user_id))
        case "skipped":
            skipped = select(reviews.c.document_id).where(
                reviews.c.user_id.is_not(None), reviews.c.status == "skipped", visible(reviews)
            )
            query = query.where(documents.c.id.in_(skipped), documents.c.state == "unlabelled")
    if wanted.person:
        query = query.where(_reviewed_by(person_named(connection, label_set.project_id, wanted.person).id))
    return query.where(_labelled(label_set, wanted)) if wanted.label else query


def person_named(connection: Connection, project_id: int, name: str) -> User:
    for person in members.people_in(connection, project_id):
        if fold(person.name) == fold(name):
            return person
    raise InputError(f"Nobody named {name!r} works in this project.")


def _reviewed_by(user_id: int) -> ColumnElement[bool]:
    return _REVIEWED & exists().where(
        reviews.c.document_id == documents.c.id,
        reviews.c.user_id == user_id,
        reviews.c.status.in_(["done", "flagged"]),
        visible(reviews),
    )


def _labelled(label_set: LabelSet, wanted: Filter) -> ColumnElement[bool]:
    label_set.check([wanted.label])
    mark = label_set.marks([wanted.label])
    in_final_labels = _REVIEWED & documents.c.label_marks.contains(mark)
    if not wanted.or_suggested:
        return in_final_labels
    suggested = exists().where(
        predictions.c.document_id == documents.c.id,
        predictions.c.label_marks.contains(mark),
        visible(predictions),
    )
    return or_(in_final_labels, (documents.c.state == "unlabelled") & ~documents.c.held_out & suggested)
