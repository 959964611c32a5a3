"""Sending PostgreSQL several writes without waiting for each answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, event
from sqlalchemy.exc import DBAPIError


@contextmanager
def pipelined(connection: Connection) -> Iterator[None]:
    """For writes under a lock that others wait for. Their row counts are unknown, and errors come late."""
    if connection.dialect.name != "postgresql":
        yield
        return

    def wait_for_rows(context: Any, **_others: Any) -> None:
        if not context.is_crud or context.compiled.effective_returning:
            pipeline.sync()

    driver: Any = connection.connection.driver_connection
    driver_error = connection.dialect.loaded_dbapi.Error
    event.listen(connection, "after_cursor_execute", wait_for_rows, named=True)
    try:
        with driver.pipeline() as pipeline:
            yield
    except driver_error as error:
        raise DBAPIError.instance(None, None, error, driver_error) from error
    finally:
        event.remove(connection, "after_cursor_execute", wait_for_rows)
