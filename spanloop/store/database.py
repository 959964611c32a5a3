"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from math import inf
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DisconnectionError, OperationalError
from sqlalchemy.pool import ConnectionPoolEntry

from spanloop.errors import InputError, UnavailableError
from spanloop.store.right_of_way import RightOfWay

_BUSY_SECONDS = 60
_RETRY_SECONDS = 0.001
_IDLE_SECONDS = 0.2
_FIRST_PART, _PART_SECONDS, _BRIEF_PART_SECONDS = 8, 0.08, 0.004
_LOG_BYTES = 64 * 1024**2
_PARAMETERS_PER_QUERY = 1000

Item = TypeVar("Item")


class Database:
    def __init__(self, location: str | Path) -> None:
        url = _parse(location)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        # Parameters are hidden so that no document or password hash reaches a log or a job's error.
        self.engine = create_engine(
            url,
            pool_size=16,  # one for each of the server's threads, or a rush would have to open new ones
            max_overflow=16,
            pool_use_lifo=True,
            hide_parameters=True,
            connect_args={"timeout": _BUSY_SECONDS}
            if self.is_sqlite
            else {"connect_timeout": 10, "client_encoding": "utf8"},
        )
        self._serves_people = False
        self._right_of_way = RightOfWay(Path(str(url.database)).resolve()) if self.is_sqlite else None
        self._writer_turn: AbstractContextManager[Any] = nullcontext()
        if self.is_sqlite:
            self._writer_turn = threading.Lock()  # it wakes this process's threads at once, and in turn
            event.listen(self.engine, "connect", self._configure_sqlite)
            self._reader = self._glancer = self.engine
        else:
            event.listen(self.engine, "connect", _configure_postgresql)
            event.listen(self.engine, "checkin", _note_use)
            event.listen(self.engine, "checkout", self._check_if_idle)
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
            self._glancer = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    def serve_people(self) -> None:
        """For the web process, whose writes go before those of jobs."""
        self._serves_people = True
        self.close()  # later connections are set up for that

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A snapshot: every query in it sees the same state."""
        with _reporting_failures(), self._reader.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def glance(self) -> Iterator[Connection]:
        """For queries that need no snapshot. It spares the two round trips of a transaction."""
        with _reporting_failures(), self._glancer.connect() as connection:
            yield connection

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends.

        If it need not be `durable`, a power cut may undo it on SQLite, which ends this process too. We could
        outlive a crash of PostgreSQL and never know of the loss, so there it always is.
        """
        with self._writer_turn, _reporting_failures(), self.engine.begin() as connection:
            if self._right_of_way:
                self._take_write_lock(connection, self._right_of_way, durable)
            yield connection

    def write_each(
        self, items: Sequence[Item], write: Callable[[Connection, Sequence[Item]], object]
    ) -> None:
        """For a job's items that need not land together. A waiting annotator gets in after a few of them.

        They are surely on disk only after the next `write`.
        """
        way, done, size = self._right_of_way, 0, _FIRST_PART if self.is_sqlite else len(items)
        while done < len(items):
            with self.write(durable=False) as connection:
                while done < len(items):
                    started, part = time.perf_counter(), items[done : done + size]
                    write(connection, part)
                    done += len(part)
                    allowed = _BRIEF_PART_SECONDS if way and way.is_often_claimed() else _PART_SECONDS
                    size = max(int(size * allowed / (time.perf_counter() - started)), _FIRST_PART)
                    if way and way.is_claimed():
                        break

    def _take_write_lock(self, connection: Connection, way: RightOfWay, durable: bool) -> None:
        """A plain BEGIN would take it late. SQLite's own wait naps for up to 100 ms, and knows no order."""
        driver: Any = connection.connection.driver_connection
        driver.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        driver.execute("PRAGMA busy_timeout = 0")
        started = time.monotonic()
        try:
            while True:
                waited = time.monotonic() - started
                if self._serves_people:
                    way.claim()
                if self._serves_people or not way.must_give(waited):
                    try:
                        driver.execute("BEGIN IMMEDIATE")
                        return
                    except sqlite3.OperationalError as error:
                        if "is locked" not in str(error) or waited > _BUSY_SECONDS:
                            raise
                time.sleep(_RETRY_SECONDS)
        finally:
            driver.execute(f"PRAGMA busy_timeout = {1000 * _BUSY_SECONDS}")

    def _configure_sqlite(self, connection: sqlite3.Connection, _record: object) -> None:
        connection.isolation_level = None  # the driver would put off BEGIN until the first write
        connection.execute("PRAGMA foreign_keys = ON")
        # The log grows during a long read, such as a backup.
        connection.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
        if not self._serves_people:  # each of the server's threads would keep a cache
            connection.execute("PRAGMA cache_size = -16000")

    def _check_if_idle(self, connection: Any, record: ConnectionPoolEntry, _proxy: object) -> None:
        """PostgreSQL may have restarted. To ask about a connection that has just answered only costs time."""
        if time.monotonic() - record.info.get("used_at", inf) > _IDLE_SECONDS:
            try:
                self.engine.dialect.do_ping(connection)
            except self.engine.dialect.loaded_dbapi.Error as error:
                raise DisconnectionError from error  # the pool then makes a new one

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def outside_transaction(self) -> Iterator[Connection]:
        """For upkeep, such as VACUUM. The connection is not used again, so its settings may be changed."""
        engine = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        with _reporting_failures(), engine.connect() as connection:
            connection.detach()
            yield connection


@contextmanager
def _reporting_failures() -> Iterator[None]:
    try:
        yield
    except (OperationalError, sqlite3.OperationalError) as error:
        cause = str(getattr(error, "orig", error)).strip()
        advice = ". Check the free space on its disk." if "disk" in cause or "No space" in cause else ""
        raise UnavailableError(f"The database can't be used: {cause}{advice}") from error


def _parse(location: str | Path) -> URL:
    if isinstance(location, Path):
        return URL.create("sqlite", database=str(location))
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url and url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise InputError(
        "SPANLOOP_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:////FILE."
    )


def _configure_postgresql(connection: Any, _record: object) -> None:
    connection.execute("SET jit = off")  # on large tables, compiling a query takes longer than running it
    connection.commit()


def _note_use(_connection: object, record: ConnectionPoolEntry) -> None:
    record.info["used_at"] = time.monotonic()


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what to do on a conflict."""
    return upsert_in(connection.dialect.name, table)


def upsert_in(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def in_chunks(values: Sequence[Item], size: int = _PARAMETERS_PER_QUERY) -> Iterator[Sequence[Item]]:
    """By default, pieces small enough for an IN list."""
    for start in range(0, len(values), size):
        yield values[start : start + size]
