"""The few values that every process of a site must share."""

from secrets import token_hex

from sqlalchemy import Connection, select

from spanloop.store.database import upsert
from spanloop.store.tables import site_values


def get(connection: Connection, name: str) -> str | None:
    value: str | None = connection.scalar(select(site_values.c.value).where(site_values.c.name == name))
    return value


def put(connection: Connection, name: str, value: str) -> None:
    insert = upsert(connection, site_values).values(name=name, value=value)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


def secret(connection: Connection) -> str:
    """Signs cookies and CSRF tokens. It is made on first start."""
    insert = upsert(connection, site_values).values(name="secret", value=token_hex(32))
    connection.execute(insert.on_conflict_do_nothing())
    return str(get(connection, "secret"))
