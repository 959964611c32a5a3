"""What users know their documents by."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, select

from spanloop.store.tables import documents

_PAGE_ROWS = 5000


def of_every_document(connection: Connection, project_id: int) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Row id, user's id and meta, hidden ones too. A piece goes by the id of the document it was cut from."""
    query = (
        select(*documents.c["id", "user_key", "piece", "meta"])
        .where(documents.c.project_id == project_id)
        .order_by(documents.c.id)
        .limit(_PAGE_ROWS)
    )
    last_id = 0
    while rows := connection.execute(query.where(documents.c.id > last_id)).all():
        for row_id, key, piece, meta in rows:
            yield row_id, str(piece["of"]) if piece else key, meta or {}
        last_id = rows[-1][0]
