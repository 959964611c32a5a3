"""Which document each person has open in Field review, so that two are not given the same one."""

import time

from sqlalchemy import Connection, delete, insert, select

from spanloop.store.field_hold_tables import field_holds

_HOLD_SECONDS = 600


def held_by_others(connection: Connection, project_id: int, user_id: int) -> set[int]:
    holds = field_holds.c
    return set(
        connection.scalars(
            select(holds.document_id).where(
                holds.project_id == project_id, holds.user_id != user_id, holds.ends_at > time.time()
            )
        )
    )


def hold(connection: Connection, project_id: int, user_id: int, document_id: int | None) -> None:
    """In place of the one that the person held."""
    own = {"project_id": project_id, "user_id": user_id}
    connection.execute(delete(field_holds).filter_by(**own))
    if document_id is not None:
        connection.execute(
            insert(field_holds).values(document_id=document_id, ends_at=time.time() + _HOLD_SECONDS, **own)
        )
