"""What the declarations of all tables share."""

from typing import Any

from sqlalchemy import Column, ForeignKey, MetaData, Table, text
from sqlalchemy.sql.schema import SchemaItem

from spanloop.store.columns import RowId

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def table_with_id(name: str, *items: SchemaItem) -> Table:
    # Ids appear in open tabs and in Redis, so a deleted row's id must never come back.
    return Table(name, metadata, Column("id", RowId, primary_key=True), *items, sqlite_autoincrement=True)


def required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def owner(name: str, table: str) -> Column[int]:
    return Column(name, RowId, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False)


def reference(name: str, table: str) -> Column[int]:
    return Column(name, RowId, ForeignKey(f"{table}.id"))


def only_where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}
