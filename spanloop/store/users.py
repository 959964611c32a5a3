"""People, their roles and their passwords."""

import time
from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import Connection, select, update

from spanloop.errors import ConflictError, NotFoundError
from spanloop.limits import clean_name
from spanloop.store.database import upsert
from spanloop.store.tables import users
from spanloop.text import fold

Role = Literal["annotator", "reviewer", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)


class User(NamedTuple):
    id: int
    name: str
    role: Role
    """The account's or, where `members.enter` gave it, the one in that project."""
    active: bool
    password_hash: str | None
    sees_open_projects: bool

    def at_least(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


SELECT_USER = select(*(users.c[name] for name in User._fields))


def create(connection: Connection, name: str, role: Role, import_id: int | None = None) -> User:
    name = clean_name(name, "person's")
    insert = upsert(connection, users).values(
        name=name, folded_name=fold(name), role=role, import_id=import_id, created_at=time.time()
    )
    if connection.scalar(insert.on_conflict_do_nothing().returning(users.c.id)) is None:
        raise ConflictError(
            f"Someone is already named {name!r}. Choose another name, or give them a new link."
        )
    return by_name(connection, name)


def find(connection: Connection, name: str) -> User | None:
    row = connection.execute(SELECT_USER.where(users.c.folded_name == fold(name))).first()
    return User(*row) if row else None


def by_name(connection: Connection, name: str) -> User:
    if user := find(connection, name):
        return user
    raise NotFoundError(f"Nobody is named {name!r}. `spanloop user add` makes an account.")


def by_id(connection: Connection, user_id: int) -> User:
    if row := connection.execute(SELECT_USER.where(users.c.id == user_id)).first():
        return User(*row)
    raise NotFoundError(f"There is no person {user_id}.")


def listing(connection: Connection) -> list[User]:
    return [User(*row) for row in connection.execute(SELECT_USER.order_by(users.c.id))]


def names(connection: Connection) -> dict[int | None, str]:
    """By the author of a review, who may be nobody."""
    return {user.id: user.name for user in listing(connection)}


def admins(connection: Connection) -> list[User]:
    query = SELECT_USER.where(users.c.role == "admin", users.c.active).order_by(users.c.id)
    return [User(*row) for row in connection.execute(query.with_for_update(key_share=True))]


def change(connection: Connection, user_id: int, **values: Any) -> None:
    had_admin = admins(connection)  # locks them, so two admins can't demote each other at once
    connection.execute(update(users).where(users.c.id == user_id).values(values))
    if had_admin and not admins(connection):
        raise ConflictError("That would leave no admin. Make someone else an admin first.")
