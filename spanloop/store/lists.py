"""A list of values as one parameter, so that a statement stays the same whatever its length.

With an ordinary IN, SQLAlchemy writes the statement anew each time, and the database plans each length anew.
"""

from collections.abc import Collection
from typing import Any

from pydantic_core import to_json
from sqlalchemy import ARRAY, ColumnElement, Dialect, Text, TypeDecorator, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine


class _Listed(TypeDecorator[Collection[Any]]):
    impl = Text
    cache_ok = True

    def __init__(self, item: TypeEngine[Any]) -> None:
        super().__init__()
        self.item = item

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return dialect.type_descriptor(Text() if dialect.name == "sqlite" else ARRAY(self.item))

    def process_bind_param(self, value: Collection[Any] | None, dialect: Dialect) -> Any:
        items = list(value or ())
        if dialect.name != "sqlite":
            return items
        if isinstance(self.item, TypeDecorator):
            items = [self.item.process_bind_param(item, dialect) for item in items]
        return to_json(items).decode()


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _write(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, listed = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({listed}))"
    # If PostgreSQL could see how short the list is, it would think it worth planning anew every time.
    return f"{column} = ANY(ARRAY(SELECT unnest({listed})))"


def among(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    return _Among(column, bindparam(parameter, type_=_Listed(column.type)))
