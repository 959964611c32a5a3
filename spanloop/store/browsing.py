"""The filtered list of a project's documents."""

from collections.abc import Iterator
from itertools import islice

from sqlalchemy import Connection, Select, select

from spanloop.store.database import in_chunks
from spanloop.store.filters import Filter, Sieve
from spanloop.store.labels import LabelSet
from spanloop.store.leads import candidates
from spanloop.store.narrowing import id_range, within
from spanloop.store.queue import QUEUE_ORDER
from spanloop.store.tables import documents, tasks, visible

_FIRST_PLACES, _HEAD_PLACES = 250, 4000
_RAREST_IN_HEAD = 80  # one document in so many
_MOST_SORTED = 20_000
_QUEUE_ORDER = (*QUEUE_ORDER, tasks.c.id.desc())  # with ties, pages could skip or repeat a document


def matching(
    connection: Connection, label_set: LabelSet, user_id: int, wanted: Filter, after: int = 0
) -> Iterator[int]:
    """In the order that they came in."""
    return _in_id_order(connection, Sieve(connection, label_set, user_id, wanted), after)


def matching_ids(
    connection: Connection,
    label_set: LabelSet,
    user_id: int,
    wanted: Filter,
    offset: int,
    count: int,
    after: int = 0,
) -> list[int]:
    """The queue in the order that it is handed out; anything else in the order that it came in."""
    sieve, project_id = Sieve(connection, label_set, user_id, wanted), label_set.project_id
    if wanted.show == "queue":
        if wanted.is_plain:
            return list(connection.scalars(_queue(project_id).offset(offset).limit(count)))
        found = _in_queue_order(connection, project_id, sieve)
    elif offset and wanted.is_plain and wanted.show in ("all", "unlabelled", "done", "held-out"):
        own = documents.c.project_id == project_id, within(documents.c.id, id_range(connection, project_id))
        query = select(documents.c.id).where(*own, *sieve.conditions())
        return list(connection.scalars(query.order_by(documents.c.id).offset(offset).limit(count)))
    else:
        found = _in_id_order(connection, sieve, after)
    return list(islice(found, offset, offset + count))


def page(
    connection: Connection, label_set: LabelSet, user_id: int, wanted: Filter, count: int, cursor: int
) -> tuple[list[int], int | None]:
    """Ids, and the cursor of the next page. The queue moves, so its cursor is a position."""
    offset, after = (cursor, 0) if wanted.show == "queue" else (0, cursor)
    ids = matching_ids(connection, label_set, user_id, wanted, offset, count + 1, after)
    if len(ids) <= count:
        return ids, None
    return ids[:count], cursor + count if wanted.show == "queue" else ids[count - 1]


def _in_id_order(connection: Connection, sieve: Sieve, after: int) -> Iterator[int]:
    for batch in candidates(connection, sieve.leads(after)):
        yield from sieve.passing(batch)


def _queue(project_id: int) -> Select[int]:
    own = tasks.c.project_id == project_id, tasks.c.kind == "review", visible(tasks)
    return select(tasks.c.document_id).where(*own).order_by(*_QUEUE_ORDER)


def _in_queue_order(connection: Connection, project_id: int, sieve: Sieve) -> Iterator[int]:
    """Many matches are quickest found by walking down the queue, and a few by their leads and then sorted."""
    seen, size, found, has_looked = 0, _FIRST_PLACES, 0, False
    # A batch is found by its position, so each is as large as all before it.
    while ids := connection.scalars(_queue(project_id).offset(seen).limit(size)).all():
        for chunk in in_chunks(ids):
            yield from (passed := sieve.passing(chunk))
            found += len(passed)
        size = seen = seen + size
        if seen >= _HEAD_PLACES and found * _RAREST_IN_HEAD < seen and not has_looked:
            few, has_looked = list(islice(_in_id_order(connection, sieve, 0), _MOST_SORTED + 1)), True
            if len(few) <= _MOST_SORTED:
                yield from _sorted_by_place(connection, few)[found:]
                return


def _sorted_by_place(connection: Connection, ids: list[int]) -> list[int]:
    places = select(*tasks.c["generation", "priority", "id", "document_id"]).where(tasks.c.kind == "review")
    rows = [
        tuple(row)
        for chunk in in_chunks(ids)
        for row in connection.execute(places.where(tasks.c.document_id.in_(chunk)))
    ]
    return [row[-1] for row in sorted(rows, reverse=True)]
