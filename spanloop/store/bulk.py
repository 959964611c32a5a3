"""Inserting many rows by each database's quickest way."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from sqlalchemy import Connection, Table, TypeDecorator
from sqlalchemy.exc import DBAPIError


def insert_many(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Every row must have the same keys, and no column gets its default."""
    if not rows:
        return
    dialect = connection.dialect
    columns = []
    for name in rows[0]:
        kind, values = table.c[name].type, [row[name] for row in rows]
        if isinstance(kind, TypeDecorator):
            values = [kind.process_bind_param(value, dialect) for value in values]
        columns.append(values)
    target = f"{table.name} ({', '.join(map(dialect.identifier_preparer.quote, rows[0]))})"
    stored = list(zip(*columns, strict=True))
    if dialect.name == "sqlite":
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})", stored)
        return
    statement, driver_error = f"COPY {target} FROM STDIN", dialect.loaded_dbapi.Error
    try:
        with closing(connection.connection.cursor()) as cursor, cursor.copy(statement) as copy:
            for row in stored:
                copy.write_row(row)
    except driver_error as error:
        raise DBAPIError.instance(statement, None, error, driver_error) from error
