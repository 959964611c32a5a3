"""Links with which someone joins a project. Only their hashes are stored."""

import time
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from spanloop.errors import NotFoundError
from spanloop.store.credentials import LIFETIME_SECONDS, digest, new_token
from spanloop.store.members import MemberRole
from spanloop.store.team_tables import invitations


class Invitation(NamedTuple):
    id: int
    project_id: int
    role: MemberRole
    expires_at: float


def issue(connection: Connection, project_id: int, role: MemberRole) -> str:
    token, expires_at = new_token(), time.time() + LIFETIME_SECONDS["link"]
    connection.execute(delete(invitations).where(invitations.c.expires_at < time.time()))
    row = {"project_id": project_id, "role": role, "digest": digest(token), "expires_at": expires_at}
    connection.execute(insert(invitations), row)
    return token


def by_token(connection: Connection, token: str) -> Invitation:
    for invitation in _unexpired(connection, invitations.c.digest == digest(token)):
        return invitation
    raise NotFoundError("This invitation is used, withdrawn or expired. Ask an admin for another.")


def unused(connection: Connection, project_id: int) -> list[Invitation]:
    return _unexpired(connection, invitations.c.project_id == project_id)


def end(connection: Connection, project_id: int, invitation_id: int) -> None:
    """Of two callers at once, only the one whose delete took effect gets past this."""
    wanted = delete(invitations).where(
        invitations.c.id == invitation_id, invitations.c.project_id == project_id
    )
    if not connection.execute(wanted).rowcount:
        raise NotFoundError("This invitation has been used or withdrawn already.")


def _unexpired(connection: Connection, condition: ColumnElement[bool]) -> list[Invitation]:
    query = select(*invitations.c[Invitation._fields]).where(
        condition, invitations.c.expires_at > time.time()
    )
    return [Invitation(*row) for row in connection.execute(query.order_by(invitations.c.id))]
