"""Projects."""

import time
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, select, update

from spanloop.errors import ConflictError, InputError, NotFoundError
from spanloop.limits import clean_name
from spanloop.store.database import upsert
from spanloop.store.tables import documents, jobs, labels, projects


class Project(NamedTuple):
    id: int
    name: str
    guidelines: str
    encoder: str | None
    live_model: int | None
    generation: int
    data_version: int
    data_epoch: int
    attempted_version: int
    attempted_at: float
    is_open: bool
    overlap_share: float
    overlap_people: int


SELECT_PROJECT = select(*(projects.c[name] for name in Project._fields))
_OWN = projects.c.id == bindparam("project")
_BY_ID = SELECT_PROJECT.where(_OWN)
_LOCK = _BY_ID.with_for_update(key_share=True)
_CHANGE = update(projects).where(_OWN)


def create(connection: Connection, name: str) -> Project:
    name = clean_name(name, "project")
    if "/" in name or "\\" in name or name.startswith("."):
        raise InputError(f"A project name can't hold a slash or begin with a dot, as {name!r} does.")
    now = time.time()
    insert = upsert(connection, projects).values(name=name, attempted_at=now, created_at=now)
    project_id = connection.scalar(insert.on_conflict_do_nothing().returning(projects.c.id))
    if project_id is None:
        raise ConflictError(f"There is already a project named {name!r}. Choose another name.")
    return by_id(connection, project_id)


def find(connection: Connection, name: str) -> Project | None:
    row = connection.execute(SELECT_PROJECT.where(projects.c.name == clean_name(name, "project"))).first()
    return Project(*row) if row else None


def by_name(connection: Connection, name: str) -> Project:
    if project := find(connection, name):
        return project
    names = ", ".join(project.name for project in listing(connection))
    raise NotFoundError(
        f"There is no project named {name!r}. "
        + (f"The projects are: {names}." if names else "Importing a file makes one.")
    )


def by_id(connection: Connection, project_id: int) -> Project:
    return Project(*connection.execute(_BY_ID, {"project": project_id}).one())


def lock(connection: Connection, project_id: int) -> Project:
    """Whatever changes a project's labels, reviews or models takes this lock first, so they take turns."""
    return Project(*connection.execute(_LOCK, {"project": project_id}).one())


def listing(connection: Connection) -> list[Project]:
    return [Project(*row) for row in connection.execute(SELECT_PROJECT.order_by(projects.c.name))]


def change(connection: Connection, project_id: int, **values: Any) -> None:
    connection.execute(_CHANGE, {"project": project_id, **values})


def delete_if_unused(connection: Connection, project_id: int) -> None:
    connection.execute(
        delete(projects).where(
            projects.c.id == project_id,
            ~exists().where(documents.c.project_id == project_id),
            ~exists().where(labels.c.project_id == project_id),
            ~exists().where(jobs.c.project_id == project_id, jobs.c.finished_at.is_(None)),
        )
    )
