"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, OperationalError

from spanloop.errors import InputError, UnavailableError
from spanloop.store.right_of_way import RightOfWay

_BUSY_SECONDS = 60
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
            pool_size=8,
            max_overflow=24,
            pool_pre_ping=not self.is_sqlite,
            hide_parameters=True,
            connect_args={"timeout": _BUSY_SECONDS}
            if self.is_sqlite
            else {"connect_timeout": 10, "client_encoding": "utf8"},
        )
        self.serves_people = False
        """Set by the web process, whose writes go before those of jobs."""
        self._right_of_way = RightOfWay(Path(str(url.database)).resolve()) if self.is_sqlite else None
        self._writer_turn = threading.Lock()
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
            self._reader = self.engine
        else:
            event.listen(self.engine, "connect", _configure_postgresql)
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")

    def read(self) -> AbstractContextManager[Connection]:
        """A snapshot: every query in it sees the same state."""
        return self._transaction(self._reader, *["BEGIN"] * self.is_sqlite)

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends. If not `durable`, a power cut may undo it."""
        if self.is_sqlite:
            # A plain BEGIN would take the write lock late, and fail at once if another writer came first.
            opening = [f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}", "BEGIN IMMEDIATE"]
        else:
            opening = [] if durable else ["SET LOCAL synchronous_commit = off"]
        with self._turn(), self._transaction(self.engine, *opening) as connection:
            yield connection

    def write_each(self, parts: Sequence[Item], write: Callable[[Connection, Item], object]) -> None:
        """For a job's parts that need not land together. It commits early only for a waiting annotator."""
        left = deque(parts)
        while left:
            with self.write() as connection:
                write(connection, left.popleft())
                while left and not (self._right_of_way and self._right_of_way.is_claimed()):
                    write(connection, left.popleft())

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if not self._right_of_way:
            yield
            return
        if not self.serves_people:
            self._right_of_way.give()
        # SQLite makes a waiting writer sleep and retry. A lock wakes this process's threads at once.
        with self._right_of_way.claimed() if self.serves_people else nullcontext(), self._writer_turn:
            yield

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
    def _transaction(self, engine: Engine, *opening: str) -> Iterator[Connection]:
        with _reporting_failures(), engine.begin() as connection:
            for statement in opening:
                connection.exec_driver_sql(statement)
            yield connection


@contextmanager
def _reporting_failures() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        cause = str(error.orig).strip()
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


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver would put off BEGIN until the first write
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA cache_size = -16000")
    connection.execute(
        f"PRAGMA journal_size_limit = {_LOG_BYTES}"
    )  # it grows during a long read, such as a backup


def _configure_postgresql(connection: Any, _record: object) -> None:
    connection.execute("SET jit = off")  # on large tables, compiling a query takes longer than running it
    connection.commit()


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what to do on a conflict."""
    return upsert_in(connection.dialect.name, table)


def upsert_in(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def in_chunks(values: Sequence[Item], size: int = _PARAMETERS_PER_QUERY) -> Iterator[Sequence[Item]]:
    """By default, pieces small enough for an IN list."""
    for start in range(0, len(values), size):
        yield values[start : start + size]
