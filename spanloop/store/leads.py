"""Narrowing a filter down to the documents that are worth a look.

Each part of a filter has its own index, and which is the most telling depends on the data: a label may be in
half the documents or in none. A database can't know, and a wrong guess walks the whole project. So each part
names its next few ids, and the one that gets furthest with them is followed.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from sqlalchemy import Connection, Select

from spanloop.store.narrowing import within

_FIRST_IDS, _MOST_IDS = 64, 1000
_RAREST_NEARBY = 100  # one document in so many
_MOST_FAR_IDS = 20_000
_MOST_READ_IN_ORDER = 200_000


class Lead:
    """The ascending ids that a query selects, within a range.

    With `far`, the query itself reads only a short way ahead. If that finds too few, the ids are rare, and
    `far` gives a query that is quick for rare ones but can't stop early. It may give None after all.
    """

    def __init__(self, query: Select[int], ids: range, far: Callable[[], Select[int] | None] | None = None):
        self._query, self._far = query, far
        self._reached, self._last = ids.start - 1, ids.stop - 1
        self._known: list[int] = []

    def next_ids(self, connection: Connection, after: int, size: int) -> list[int]:
        """Fewer only if there are no more."""
        del self._known[: bisect_right(self._known, after)]
        self._reached = max(self._reached, after)
        if self._far and self._lacks(size):
            self._read(connection, self._query, size, self._reached + size * _RAREST_NEARBY)
            if self._lacks(size) and (far := self._far()) is not None:
                self._read(connection, far, _MOST_FAR_IDS, self._last)
        if self._lacks(size):
            self._read(connection, self._query, size, self._last)
        return self._known[:size]

    def _lacks(self, size: int) -> bool:
        return len(self._known) < size and self._reached < self._last

    def _read(self, connection: Connection, query: Select[int], most: int, edge: int) -> None:
        key, edge = query.selected_columns[0], min(edge, self._last)
        ahead = within(key, range(self._reached + 1, edge + 1))
        found = connection.scalars(query.where(ahead).order_by(key).limit(most)).all()
        self._known += found
        self._reached = found[-1] if len(found) == most else edge


def unordered(query: Select[int]) -> Select[int]:
    """`+ 0` bars the database from walking the ids in order, so it uses the query's conditions and sorts."""
    return query.with_only_columns(query.selected_columns[0] + 0)


def unindexed(query: Select[int], ids: range) -> Lead:
    """To read the whole table as it lies is quicker than to read a large part of it in order."""
    return Lead(query, ids, (lambda: unordered(query)) if len(ids) > _MOST_READ_IN_ORDER else None)


def candidates(connection: Connection, parts: Sequence[Sequence[Lead]]) -> Iterator[list[int]]:
    """Ascending batches that hold every id on which all parts agree. A part has the ids of any of its leads.

    The batches grow, since most callers want only the first page. The cheapest parts should come first.
    """
    after, size = 0, _FIRST_IDS
    while True:
        furthest: list[int] = []
        for leads in parts:
            ids = sorted(chain.from_iterable(lead.next_ids(connection, after, size) for lead in leads))[:size]
            if len(ids) < size:
                yield ids
                return
            furthest = max(furthest, ids, key=lambda batch: batch[-1:])
        yield furthest
        after, size = furthest[-1], min(4 * size, _MOST_IDS)
