"""Who confirmed which value in Field review. Withdrawing a confirmation deletes none."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, select, update

from spanloop.store.changes import Which
from spanloop.store.field_tables import confirmations
from spanloop.store.tables import labels


class Confirmation(NamedTuple):
    document_id: int
    label_id: int
    user_id: int | None
    change: dict[str, Any]
    """The value `to`, and `from` if one was known before."""
    created_at: float
    withdrawn_by: int | None


def of_person(user_id: int) -> Which:
    return (confirmations.c.user_id == user_id) & confirmations.c.withdrawn_by.is_(None)


def withdrawn_by(change_id: int) -> Which:
    return confirmations.c.withdrawn_by == change_id


def documents_with(connection: Connection, project_id: int, which: Which) -> set[int]:
    query = select(confirmations.c.document_id).join(labels).where(labels.c.project_id == project_id, which)
    return set(connection.scalars(query))


def of_documents(connection: Connection, ids: Sequence[int]) -> list[Confirmation]:
    """Oldest first, withdrawn ones too."""
    query = select(*confirmations.c[Confirmation._fields]).where(confirmations.c.document_id.in_(ids))
    return [Confirmation(*row) for row in connection.execute(query.order_by(confirmations.c.id))]


def set_withdrawn(
    connection: Connection, ids: Sequence[int], which: Which, by: int | None
) -> dict[tuple[int, int], list[Any]]:
    """Return the value that now stands, by document and label: `[value]`, or `[]` if it is unknown."""
    chosen = update(confirmations).where(confirmations.c.document_id.in_(ids), which).values(withdrawn_by=by)
    rows = connection.execute(chosen.returning(confirmations.c.document_id, confirmations.c.label_id))
    touched = {(row[0], row[1]) for row in rows}
    standing: dict[tuple[int, int], list[Any]] = {}
    for each in of_documents(connection, ids) if touched else ():
        if (key := (each.document_id, each.label_id)) in touched:
            standing.setdefault(key, [each.change["from"]] if "from" in each.change else [])
            if not each.withdrawn_by:
                standing[key] = [each.change["to"]]
    return standing
