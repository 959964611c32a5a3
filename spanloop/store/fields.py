"""Which labels are fields, a project's settings for them, and the documents' known values."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, insert, select, update

from spanloop.fields.values import Field, FieldType
from spanloop.store.bulk import insert_many
from spanloop.store.database import in_chunks, upsert
from spanloop.store.field_tables import confirmations, field_settings, fields, value_merges
from spanloop.store.tables import documents, labels, visible

_PAGE_ROWS = 1000


class FieldSettings(NamedTuple):
    accuracy: float = 0.95
    """Wanted of the answers that are given alone."""
    day_first: bool | None = None
    decimal_comma: bool | None = None
    second_opinion: bool = True

    def field(self, name: str, kind: FieldType, many: bool, by_value: bool) -> Field:
        """Until they are settled, the day comes first and the point is decimal."""
        return Field(name, kind, many, self.day_first is not False, bool(self.decimal_comma), by_value)


def load(connection: Connection, project_id: int) -> dict[str, Field]:
    """In the order of the labels."""
    rows = _rows(connection, project_id)
    conventions = settings(connection, project_id) if rows else FieldSettings()
    return {row.name: conventions.field(row.name, row.type, row.many, row.by_value) for row in rows}


def proposed(connection: Connection, project_id: int) -> set[str]:
    return {row.name for row in _rows(connection, project_id) if row.proposed}


def _rows(connection: Connection, project_id: int) -> Sequence[Any]:
    in_use = labels.c.project_id == project_id, labels.c.fate.is_(None), visible(labels)
    return connection.execute(
        select(labels.c.name, fields).join(fields).where(*in_use).order_by(labels.c.id)
    ).all()


def declare(
    connection: Connection, project_id: int, label_id: int, kind: FieldType, many: bool, *, proposed: bool
) -> None:
    """The project must be locked."""
    values = {"type": kind, "many": many, "proposed": proposed}
    if not connection.execute(update(fields).where(fields.c.label_id == label_id).values(values)).rowcount:
        marked = exists().where(
            documents.c.project_id == project_id, documents.c.label_marks.contains(f",{label_id},")
        )
        connection.execute(insert(fields).values(label_id=label_id, by_value=~marked, **values))


def remove(connection: Connection, label_id: int) -> None:
    connection.execute(delete(fields).where(fields.c.label_id == label_id))


def settings(connection: Connection, project_id: int) -> FieldSettings:
    query = select(*field_settings.c[FieldSettings._fields]).where(field_settings.c.project_id == project_id)
    return FieldSettings(*connection.execute(query).first() or ())


def save_settings(connection: Connection, project_id: int, new: FieldSettings) -> None:
    statement = upsert(connection, field_settings).values(project_id=project_id, **new._asdict())
    connection.execute(statement.on_conflict_do_update(index_elements=["project_id"], set_=new._asdict()))


def valued_ids(
    connection: Connection, project_id: int, *, held_out: bool, most: int | None, characters: float = math.inf
) -> list[int]:
    """The newest documents that have known values, newest first, up to about so many characters in all."""
    query = select(documents.c.id, func.length(documents.c.text)).where(
        *_valued(project_id), documents.c.held_out == held_out, visible(documents)
    )
    ids = []
    for document_id, length in connection.execute(query.order_by(documents.c.id.desc()).limit(most)).all():
        if characters > 0:
            ids.append(document_id)
            characters -= length
    return ids


def pages_of_values(
    connection: Connection, project_id: int, import_id: int | None = None
) -> Iterator[dict[int, dict[str, Any]]]:
    """Known values by document id: of the whole project, or of the documents that one import added."""
    conditions = [*_valued(project_id), *([documents.c.import_id == import_id] if import_id else [])]
    for held_out in (False, True):
        query = select(documents.c.id, documents.c.fields).where(
            *conditions, documents.c.held_out == held_out
        )
        last_id = 0
        while page := connection.execute(
            query.where(documents.c.id > last_id).order_by(documents.c.id).limit(_PAGE_ROWS)
        ).all():
            yield {row.id: row.fields for row in page}
            last_id = page[-1].id


def _valued(project_id: int) -> list[ColumnElement[bool]]:
    return [documents.c.project_id == project_id, documents.c.fields.is_not(None)]


def write_values(connection: Connection, values: Mapping[int, Mapping[str, Any]]) -> None:
    if values:
        connection.execute(
            update(documents).where(documents.c.id == bindparam("document_id")),
            [{"document_id": document_id, "fields": own or None} for document_id, own in values.items()],
        )


def rename_values(connection: Connection, project_id: int, old: str, new: str) -> None:
    """A value that a document already has under the new name is kept, and so is the other."""
    for page in pages_of_values(connection, project_id):
        renamed = {
            document_id: {new if name == old else name: value for name, value in own.items()}
            for document_id, own in page.items()
            if old in own and new not in own
        }
        write_values(connection, renamed)


def log_merges(connection: Connection, import_id: int, changes: Mapping[int, list[Any]]) -> None:
    rows = [{"import_id": import_id, "document_id": key, "changes": own} for key, own in changes.items()]
    insert_many(connection, value_merges, rows)


def merges(connection: Connection, import_id: int) -> dict[int, list[Any]]:
    query = select(value_merges).where(value_merges.c.import_id == import_id)
    return {row.document_id: row.changes for row in connection.execute(query)}


def log_confirmation(
    connection: Connection, document_id: int, label_id: int, user_id: int | None, change: Mapping[str, Any]
) -> None:
    row = {"document_id": document_id, "label_id": label_id, "user_id": user_id, "change": change}
    connection.execute(insert(confirmations).values(**row, created_at=time.time()))


def confirmed(connection: Connection, document_ids: Sequence[int]) -> set[tuple[int, str]]:
    """Document ids and field names."""
    query = select(confirmations.c.document_id, labels.c.name).join(labels)
    query = query.where(confirmations.c.withdrawn_by.is_(None))
    return {
        (row.document_id, row.name)
        for chunk in in_chunks(document_ids)
        for row in connection.execute(query.where(confirmations.c.document_id.in_(chunk)))
    }
