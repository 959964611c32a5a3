"""Column types that hold any text, and hold it the same way on both databases."""

import re
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import BigInteger, Dialect, Integer, Text, TypeDecorator

RowId = BigInteger().with_variant(Integer(), "sqlite")  # SQLite counts up only in a column named INTEGER

_ESCAPE = "\ufdd0"  # a noncharacter, which real text almost never holds
_ESCAPED = re.compile(f"{_ESCAPE}(.)")


class AnyText(TypeDecorator[str]):
    """PostgreSQL refuses NUL, so it is escaped on the way in and restored on the way out."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace(_ESCAPE, _ESCAPE * 2).replace("\0", _ESCAPE + "0")

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None or _ESCAPE not in value:
            return value
        return _ESCAPED.sub(lambda match: "\0" if match[1] == "0" else _ESCAPE, value)


class JsonText(TypeDecorator[Any]):
    """JSON kept as text, since JSONB would reorder keys and refuse an escaped NUL."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else to_json(value, inf_nan_mode="null").decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else from_json(value)
