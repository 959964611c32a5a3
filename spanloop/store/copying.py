"""Every stored row, out of one database and into another, of either kind.

Tables are read from the database itself and not from today's declarations, so that rows saved by an earlier
release go into that release's schema, and the migrations take them from there.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import Connection, LargeBinary, MetaData, Table, func, inspect, select

from spanloop.store import word_index
from spanloop.store.bulk import insert_many

Row = list[Any]
"""Plain values that JSON can hold."""

_LEFT_BEHIND = ("alembic_version", "workers", "sign_in_attempts")
_FETCHED_ROWS = 64  # each may hold two million characters


def stored_tables(connection: Connection) -> list[Table]:
    """Each after those that it refers to."""
    found = MetaData()
    found.reflect(
        connection,
        only=lambda name, _: name not in _LEFT_BEHIND and word_index.is_declared(name, "table", None),
    )
    return found.sorted_tables


def rows_of(connection: Connection, table: Table) -> Iterator[Row]:
    """The names of the columns, and then the rows."""
    yield list(table.c.keys())
    query = select(table).order_by(*table.primary_key)
    if table.name == "jobs":  # an unfinished one needs its upload, and its worker
        query = query.where(table.c.finished_at.is_not(None))
    binary = _binary_columns(table)
    # A row with a binary column may hold a whole PDF.
    for row in connection.execute(query, execution_options={"yield_per": 1 if binary else _FETCHED_ROWS}):
        values = list(row)
        for position in binary.values():
            values[position] = values[position] and b64encode(values[position]).decode()
        yield values


def fill(connection: Connection, table: Table, names: Row, batches: Iterable[Iterable[Row]]) -> None:
    """With what `rows_of` gave."""
    binary = _binary_columns(table)
    for rows in batches:
        batch = [dict(zip(names, row, strict=True)) for row in rows]
        for name in binary:
            for row in batch:
                row[name] = row[name] and b64decode(row[name])
        insert_many(connection, table, batch)
    if connection.dialect.name == "postgresql" and "id" in table.c:
        sequence = func.pg_get_serial_sequence(table.name, "id")
        connection.execute(select(func.setval(sequence, func.max(table.c.id))))


def rebuild_indexes(connection: Connection) -> None:
    if inspect(connection).has_table(word_index.document_words.name):
        word_index.add_all(connection)
    connection.exec_driver_sql("ANALYZE")


def _binary_columns(table: Table) -> dict[str, int]:
    return {column.name: at for at, column in enumerate(table.c) if isinstance(column.type, LargeBinary)}
