"""The filtered list of a project's documents."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, exists, func, literal_column, or_, select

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

_FIRST_ROWS, _MOST_ROWS = 64, 1024
_MOST_SORTED = 1000
_QUEUE_ORDER = (*QUEUE_ORDER, tasks.c.id.desc())  # with ties, pages could skip or repeat a document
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
    if wanted.search or wanted.meta or (wanted.show == "queue" and (wanted.label or wanted.person)):
        return list(islice(matching(connection, label_set, user_id, wanted, after), offset, offset + count))
    query, project_id = _filtered(connection, label_set, user_id, wanted), label_set.project_id
    if wanted.show == "queue":
        query = _in_queue_order(query, project_id)
    else:
        query = query.where(documents.c.project_id == project_id, documents.c.id > after).order_by(
            documents.c.id
        )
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
    query, project_id = _filtered(connection, label_set, user_id, wanted), label_set.project_id
    search, own = _Search(wanted), query.where(documents.c.project_id == project_id)
    if wanted.show != "queue":
        return search.in_id_order(connection, project_id, own, after)
    # A few matches are quickest found by the index and then sorted, and many by walking down the queue.
    queued = own.where(exists().where(tasks.c.document_id == documents.c.id, tasks.c.kind == "review"))
    few = list(islice(search.in_id_order(connection, project_id, queued, 0), _MOST_SORTED + 1))
    if len(few) > _MOST_SORTED:
        return search.among(
            _down_the_queue(connection, search.with_columns(_in_queue_order(query, project_id)))
        )
    places = select(tasks.c.document_id).where(tasks.c.document_id.in_(few), tasks.c.kind == "review")
    return iter(connection.scalars(places.order_by(*_QUEUE_ORDER)).all())


class _Search:
    """The part of a filter that SQL only narrows down: the text, the id and the meta."""

    def __init__(self, wanted: Filter) -> None:
        self._phrase = Phrase(wanted.search) if wanted.search else None
        self._key = wanted.search.strip("*")
        self._meta, self._has_meta = meta_pairs(wanted.meta), meta_test(wanted.meta)

    def with_columns(self, query: Select[Any]) -> Select[Any]:
        texts = documents.c["user_key", "text"] if self._phrase else ()
        return query.add_columns(*texts, *([documents.c.meta] if self._meta else []))

    def among(self, rows: Iterable[Row[Any]]) -> Iterator[int]:
        return (
            row.id
            for row in rows
            if (not self._meta or self._has_meta(row.meta or {}))
            and (not self._phrase or row.user_key == self._key or self._phrase.is_in(row.text))
        )

    def in_id_order(
        self, connection: Connection, project_id: int, query: Select[Any], after: int
    ) -> Iterator[int]:
        query, phrase = self.with_columns(query), self._phrase
        named = query.where(documents.c.user_key == self._key, documents.c.id > after)
        by_key = list(self.among(connection.execute(named).all())) if phrase else []
        for signs in phrase.signs if phrase else ():
            query = query.where(documents.c.text.contains(signs, autoescape=True))
        if self._meta or (phrase and phrase.words):
            indexed = word_index.conditions(connection, project_id, phrase, self._meta)
            query = query.join(document_words, document_words.c.rowid == documents.c.id).where(*indexed)
            first = connection.scalar(
                select(func.min(documents.c.id)).where(documents.c.project_id == project_id)
            )
            after, fetch = max(after, (first or 1) - 1), word_index.next_rows
        else:
            fetch = _next_rows
        rows = _in_batches(lambda last, size: fetch(connection, query, last[-1].id if last else after, size))
        return heapq.merge(by_key, (each for each in self.among(rows) if each not in by_key))


def _next_rows(connection: Connection, query: Select[Any], after: int, size: int) -> Sequence[Row[Any]]:
    return connection.execute(query.where(documents.c.id > after).order_by(documents.c.id).limit(size)).all()


def _in_batches(fetch: Callable[[Sequence[Row[Any]], int], Sequence[Row[Any]]]) -> Iterator[Row[Any]]:
    """`fetch` gets the batch before, and a size. It grows, since most callers want only the first page."""
    size, rows = _FIRST_ROWS, fetch((), _FIRST_ROWS)
    yield from rows
    while len(rows) == size:
        size = min(size * 4, _MOST_ROWS)
        yield from (rows := fetch(rows, size))


def _down_the_queue(connection: Connection, query: Select[Any]) -> Iterator[Row[Any]]:
    """A batch is found by its position, so each is as large as all before it."""
    seen, size = 0, _FIRST_ROWS
    while rows := connection.execute(query.offset(seen).limit(size)).all():
        yield from rows
        size = seen = seen + size


def _in_queue_order(query: Select[Any], project_id: int) -> Select[Any]:
    return (
        query.join(tasks)
        .where(tasks.c.project_id == project_id, tasks.c.kind == "review")
        .order_by(*_QUEUE_ORDER)
    )


def _filtered(connection: Connection, label_set: LabelSet, user_id: int, wanted: Filter) -> Select[Any]:
    """Not yet kept to the project or its queue, since how that is done decides which index leads."""
    query = select(documents.c.id).where(visible(documents))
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
