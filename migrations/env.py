"""Run by Alembic, on the connection that `spanloop.store.schema` has locked."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import TypeDecorator

from spanloop.store.schema import declared_tables
from spanloop.store.word_index import is_declared


def _render(kind: str, item: Any, _context: object) -> str | Literal[False]:
    """A migration must never change, so drafts name plain SQL types and none of our classes."""
    if kind == "type" and isinstance(item, TypeDecorator):
        return f"sa.{item.impl_instance!r}"
    return False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=declared_tables(),
    include_name=is_declared,
    render_as_batch=True,
    render_item=_render,
)
context.run_migrations()
