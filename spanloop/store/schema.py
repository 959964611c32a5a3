"""Bringing a database up to this release's schema."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.resources import files
from pkgutil import iter_modules
from typing import TYPE_CHECKING

from sqlalchemy import Connection, MetaData, inspect, text
from sqlalchemy.exc import DBAPIError, OperationalError

from spanloop import store
from spanloop.errors import ConflictError, InputError, UnavailableError
from spanloop.store.database import Database
from spanloop.store.declaring import metadata

if TYPE_CHECKING:
    from alembic.config import Config

REVISION = "0011"
"""The newest migration. Knowing it here spares every command the import of Alembic."""

_POSTGRESQL_LOCK = int.from_bytes(b"spanloop")


def declared_tables() -> MetaData:
    """`tables` declares the core, and each `*_tables` module those of one capability."""
    for module in iter_modules(store.__path__):
        if module.name.endswith("tables"):
            import_module(f"{store.__name__}.{module.name}")
    return metadata


def migrate(database: Database) -> None:
    with _reporting_failures():
        with database.read() as connection:
            if _stored_revision(connection) == REVISION:
                return
        with _changing(database) as connection:
            _upgrade(connection, REVISION)


@contextmanager
def building(database: Database, revision: str) -> Iterator[Connection]:
    """One transaction that gives a new database this schema, lets the caller fill it, and migrates it."""
    with _reporting_failures(), _changing(database) as connection:
        if _stored_revision(connection):
            raise ConflictError(
                "This database is already in use. Set SPANLOOP_HOME, and SPANLOOP_DATABASE_URL if you use "
                "it, to new ones."
            )
        _upgrade(connection, revision)
        yield connection
        _upgrade(connection, REVISION)


@contextmanager
def _reporting_failures() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise UnavailableError(
            f"The database can't be set up: {cause}. Check SPANLOOP_DATABASE_URL, and who owns the database."
        ) from None


@contextmanager
def _changing(database: Database) -> Iterator[Connection]:
    with database.engine.connect() as connection:
        # Several processes may start at once. The later ones wait here, and then find nothing to do.
        if database.is_sqlite:
            connection.detach()  # its settings must not go back into the pool
            _patiently(connection, "PRAGMA journal_mode = WAL")
            # Alembic alters a table by copying and dropping it, which would cascade to its children.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            _patiently(connection, "BEGIN IMMEDIATE")
        else:
            if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
                raise InputError(
                    f"The database is encoded as {encoding}. Make it with `createdb --encoding UTF8`."
                )
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _POSTGRESQL_LOCK})
        yield connection
        connection.commit()


def _patiently(connection: Connection, statement: str) -> None:
    """Another process's migration may outlast the busy timeout, and a change of journal mode ignores it."""
    while True:
        try:
            connection.exec_driver_sql(statement)
            return
        except OperationalError as error:
            if "is locked" not in str(error.orig):
                raise
        time.sleep(0.1)


def _stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _upgrade(connection: Connection, revision: str) -> None:
    from alembic import command

    if (stored := _stored_revision(connection)) and stored > REVISION:
        raise ConflictError(
            f"This database has schema {stored}, from a newer Spanloop; this one knows up to {REVISION}. "
            "Upgrade Spanloop."
        )
    command.upgrade(alembic_config(connection), revision)


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("spanloop.migrations")).replace("%", "%%"))
    return config
