"""A project's span attributes, and the values that the model and imports suggest."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Connection, Insert, Text, bindparam, delete, false, func, or_, select, type_coerce

from spanloop.attributes import Attributes, Keys, choice_keys, suggested_keys
from spanloop.spans import Prediction, Span, Suggestion
from spanloop.store.attributes_tables import attributes, suggested_values
from spanloop.store.database import upsert, upsert_in
from spanloop.store.narrowing import id_range, within
from spanloop.store.tables import reviews, visible

_DECLARED = (
    select(attributes.c.name, attributes.c.choices)
    .where(attributes.c.project_id == bindparam("project_id"))
    .order_by(attributes.c.id)
)


def load(connection: Connection, project_id: int) -> dict[str, list[str]]:
    return {row.name: row.choices for row in connection.execute(_DECLARED, {"project_id": project_id})}


def save(connection: Connection, project_id: int, name: str, values: Sequence[str]) -> None:
    insert = upsert(connection, attributes).values(project_id=project_id, name=name, choices=values)
    connection.execute(
        insert.on_conflict_do_update(index_elements=["project_id", "name"], set_={"choices": values})
    )


def remove(connection: Connection, project_id: int, name: str) -> None:
    connection.execute(
        delete(attributes).where(attributes.c.project_id == project_id, attributes.c.name == name)
    )


def given_twice(connection: Connection, project_id: int, names: Collection[str]) -> list[int]:
    """Documents with several reviews that have such a key, the only ones in which it can be disputed.

    Some may be another project's.
    """
    as_text = type_coerce(reviews.c.spans, Text)
    keyed = (as_text.contains(to_json(name).decode(), autoescape=True) for name in names)
    query = (
        select(reviews.c.document_id)
        .where(within(reviews.c.document_id, id_range(connection, project_id)), or_(false(), *keyed))
        .group_by(reviews.c.document_id)
        .having(func.count() > 1)
    )
    return list(connection.scalars(query))


def save_predicted(connection: Connection, predictions: Mapping[int, Prediction]) -> None:
    """By document id."""
    keys = {
        document_id: {span: choice_keys(choices) for span, choices in prediction.attributes.items()}
        for document_id, prediction in predictions.items()
    }
    save_suggested(connection, keys)


def save_suggested(
    connection: Connection, keys: Mapping[int, Mapping[Span, Keys]], import_id: int | None = None
) -> None:
    """The model's values, or an import's, by document id. They go by place, whatever becomes of the label."""
    origin = {"source": f"import:{import_id}" if import_id else "model", "import_id": import_id}
    rows = [
        {"document_id": document_id, "spans": [(*span[:2], own) for span, own in spans.items()], **origin}
        for document_id, spans in keys.items()
        if spans
    ]
    if rows:
        connection.execute(_replacement(connection.dialect.name), rows)


@cache
def _replacement(dialect: str) -> Insert:
    insert = upsert_in(dialect, suggested_values)
    replaced = {"spans": insert.excluded.spans}
    return insert.on_conflict_do_update(index_elements=["document_id", "source"], set_=replaced)


class SuggestedValues:
    """For the suggestions and alternatives of one document."""

    def __init__(
        self, connection: Connection, declared: Attributes, document_id: int, guessed: Collection[str]
    ) -> None:
        """The model's values for the `guessed` attributes are left out."""
        self._imported: dict[tuple[int, int], Keys] = {}
        self._predicted: dict[tuple[int, int], Keys] = {}
        if declared:
            table = suggested_values
            query = select(table).where(table.c.document_id == document_id, visible(table))
            for row in connection.execute(query.order_by(table.c.import_id)):
                by_place = self._imported if row.import_id else self._predicted
                kept = {name: declared[name] for name in declared if row.import_id or name not in guessed}
                by_place |= {
                    (start, end): suggested_keys(keys, kept) for start, end, keys in reversed(row.spans)
                }

    def of(self, suggestion: Suggestion) -> dict[str, Any]:
        """The keys to put on it. An imported suggestion has its own values, if it came with any."""
        imported, predicted = (each.get(suggestion[:2]) for each in (self._imported, self._predicted))
        keys = imported or predicted if suggestion.source == "import" else predicted or imported
        return dict(keys or {})
