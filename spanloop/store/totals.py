"""How many documents are in each state, and how much each person has done, without counting a million rows.

Whatever changes documents or reviews takes their share out of the running counts first, and puts it back
afterwards. The project must be locked, unless they are an import's hidden documents.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Insert,
    Select,
    Table,
    bindparam,
    case,
    cast,
    func,
    select,
)

from spanloop.reviews import OPEN_STATES
from spanloop.store.columns import RowId
from spanloop.store.count_tables import document_counts, review_counts
from spanloop.store.database import in_chunks, upsert_in
from spanloop.store.lists import among
from spanloop.store.tables import documents, imports, reviews

_Query = Select[*tuple[Any, ...]]

_LONGEST_SECONDS = 86_400  # a program may report any time at all


class Counts(NamedTuple):
    documents: int
    queued: int
    done: int
    held_out_done: int
    flagged: int
    disputed: int
    waiting: int
    """Of the queued ones, those that have some of their reviews."""


class Work(NamedTuple):
    """One person's, in documents."""

    reviewed: int = 0
    flagged: int = 0
    skipped: int = 0
    timed: int = 0
    """The reviewed documents whose time is known. An imported review has none."""
    milliseconds: int = 0


def _adding(table: Table, query: _Query) -> dict[str, Insert]:
    """For each database. They are built once, since every review runs them."""
    statements: dict[str, Insert] = {}
    for dialect in ("sqlite", "postgresql"):
        insert = upsert_in(dialect, table).from_select(table.c.keys(), query)
        sums = {each.name: each + insert.excluded[each.name] for each in table.c if not each.primary_key}
        statements[dialect] = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=sums)
    return statements


class _Share:
    """What some documents add to one table of counts."""

    def __init__(
        self,
        table: Table,
        id_columns: Sequence[ColumnElement[int]],
        groups: _Query,
        *figures: ColumnElement[Any],
    ) -> None:
        sign = bindparam("sign", type_=BigInteger)
        query = groups.add_columns(*(sign * figure for figure in figures)).group_by(*groups.selected_columns)
        first, last = (bindparam(name, type_=RowId) for name in ("first", "last"))
        listed = query.where(among(documents.c.id, "ids"))
        self._listed = _adding(table, listed)
        self._in_a_row = _adding(table, query.where(*(column.between(first, last) for column in id_columns)))

    def add(self, connection: Connection, ids: Sequence[int], sign: int = 1) -> None:
        """No id may come twice."""
        dialect = connection.dialect.name
        if len(ids) > 1 and max(ids) - min(ids) == len(ids) - 1:  # as an import's are, and it is quicker
            connection.execute(self._in_a_row[dialect], {"first": min(ids), "last": max(ids), "sign": sign})
            return
        for chunk in in_chunks(ids):
            connection.execute(self._listed[dialect], {"ids": chunk, "sign": sign})

    def remove(self, connection: Connection, ids: Sequence[int]) -> None:
        self.add(connection, ids, -1)

    @contextmanager
    def changing(self, connection: Connection, ids: Sequence[int]) -> Iterator[None]:
        self.remove(connection, ids)
        yield
        self.add(connection, ids)


def _documents_with(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, reviews.c.document_id)).distinct())


_STANDS = reviews.c.change_id.is_(None) & reviews.c.withdrawn_by.is_(None)
_READ = _STANDS & (reviews.c.status == "done") & reviews.c.coverage_id.is_not(None)
_TIMED = _READ & reviews.c.seconds.between(0, _LONGEST_SECONDS)
_UNFINISHED = select(imports.c.id).where(~imports.c.committed)

STATES = _Share(
    document_counts, [documents.c.id], select(*documents.c["import_id", "state", "held_out"]), func.count()
)
REVIEWS = _Share(
    review_counts,
    [documents.c.id, reviews.c.document_id],
    select(documents.c.import_id, func.coalesce(reviews.c.user_id, 0).label("author"))
    .join_from(documents, reviews)
    # What an import adds to an older document counts from its commit.
    .where(
        (func.coalesce(reviews.c.import_id, documents.c.import_id) == documents.c.import_id)
        | reviews.c.import_id.not_in(_UNFINISHED)
    ),
    func.count(case((reviews.c.status != "skipped", 1))),
    _documents_with(_READ),
    _documents_with(_STANDS & (reviews.c.status == "flagged")),
    _documents_with(_STANDS & (reviews.c.status == "skipped")),
    _documents_with(_TIMED),
    func.sum(case((_TIMED, cast(func.round(reviews.c.seconds * 1000), BigInteger)), else_=0)),
)


def _totals(keys: Sequence[ColumnElement[Any]], *figures: ColumnElement[Any]) -> _Query:
    sums = (cast(func.sum(figure), BigInteger) for figure in figures)
    own = imports.c.project_id == bindparam("project"), imports.c.committed
    return select(*keys, *sums).join(imports).where(*own).group_by(*keys)


_BY_STATE = _totals(list(document_counts.c["state", "held_out"]), document_counts.c.documents)
_BY_IMPORT = _totals([document_counts.c.import_id], document_counts.c.documents)
_WORK = _totals([review_counts.c.author], *review_counts.c[Work._fields])
_OWN_WORK = _WORK.where(review_counts.c.author == bindparam("author"))
_VERDICTS = _totals([review_counts.c.author], review_counts.c.verdicts)


def of_project(connection: Connection, project_id: int) -> Counts:
    states: Counter[str] = Counter()
    held_out_done = 0
    for state, held_out, number in connection.execute(_BY_STATE, {"project": project_id}):
        states[state] += number
        held_out_done += number if held_out and state == "done" else 0
    queued = sum(states[state] for state in OPEN_STATES)
    rest = (states[state] for state in ("flagged", "disputed", "waiting"))
    return Counts(states.total(), queued, states["done"], held_out_done, *rest)


def by_import(connection: Connection, project_id: int) -> dict[int, int]:
    """How many of each import's documents are still there."""
    return {row[0]: row[1] for row in connection.execute(_BY_IMPORT, {"project": project_id})}


def work_by_person(connection: Connection, project_id: int) -> dict[int, Work]:
    rows = connection.execute(_WORK, {"project": project_id})
    return {author: Work(*work) for author, *work in rows if author and any(work)}


def work_of(connection: Connection, project_id: int, user_id: int) -> Work:
    row = connection.execute(_OWN_WORK, {"project": project_id, "author": user_id}).first()
    return Work(*row[1:]) if row else Work()


def verdicts(connection: Connection, project_id: int, import_id: int | None = None) -> Counter[int | None]:
    """The reviews of the project's documents, or of one import's, by author. Skips are left out."""
    query = _VERDICTS.where(imports.c.id == import_id) if import_id else _VERDICTS
    rows = connection.execute(query, {"project": project_id})
    return Counter({author or None: number for author, number in rows if number})
