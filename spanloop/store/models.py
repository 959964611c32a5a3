"""The record of a project's models, and which of them is live."""

import time
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from spanloop.errors import ConflictError, NotFoundError
from spanloop.store import jobs, projects
from spanloop.store.labels import LabelSet
from spanloop.store.projects import Project
from spanloop.store.tables import models

KEPT_MODELS = 5
"""How many of the newest keep their weights, besides the live one and the one that an admin chose."""


class Model(NamedTuple):
    number: int
    encoder: str
    label_ids: list[int]
    folder: str | None
    data_version: int
    data_epoch: int
    documents: int
    seconds: float
    device: str
    scores: dict[str, Any]
    verdict: str
    chosen: bool
    created_at: float

    def named_scores(self, label_set: LabelSet) -> dict[str, Any]:
        """Its held-out figures, with the labels under their present names."""
        return self.scores | {
            "labels": {label_set.own_names[row["label_id"]]: row for row in self.scores["labels"]}
        }

    def learnt_spans(self, label_set: LabelSet) -> dict[str, int]:
        """How many spans of each label it was trained on."""
        counts = zip(self.label_ids, self.scores.get("training_spans", ()), strict=False)
        return {label_set.own_names[label_id]: count for label_id, count in counts}


_SELECT = select(*(models.c[name] for name in Model._fields))
_BY_NUMBER = _SELECT.where(
    models.c.project_id == bindparam("project"), models.c.number == bindparam("number")
)


def by_number(connection: Connection, project_id: int, number: int) -> Model:
    row = connection.execute(_BY_NUMBER, {"project": project_id, "number": number}).first()
    if not row:
        raise NotFoundError(f"The project has no model {number}.")
    return Model(*row)


def live(connection: Connection, project: Project) -> Model | None:
    return by_number(connection, project.id, project.live_model) if project.live_model else None


def require_live(connection: Connection, project: Project) -> Model:
    if model := live(connection, project):
        return model
    raise ConflictError(f"The project {project.name!r} has no model yet. `spanloop train` makes one.")


def newest(connection: Connection, project_id: int, count: int, before: int | None = None) -> list[Model]:
    query = _SELECT.where(models.c.project_id == project_id).order_by(models.c.number.desc()).limit(count)
    if before:
        query = query.where(models.c.number < min(before, 2**31 - 1))
    return [Model(*row) for row in connection.execute(query)]


def add(connection: Connection, project: Project, **values: Any) -> Model:
    """The project must be locked."""
    number = (
        connection.scalar(select(func.max(models.c.number)).where(models.c.project_id == project.id)) or 0
    ) + 1
    connection.execute(
        insert(models).values(project_id=project.id, number=number, created_at=time.time(), **values)
    )
    return by_number(connection, project.id, number)


def go_live(connection: Connection, project: Project, model: Model) -> None:
    """The project must be locked."""
    projects.change(
        connection,
        project.id,
        live_model=model.number,
        encoder=model.encoder,
        generation=project.generation + 1,
    )
    jobs.enqueue_once(connection, project.id, "score")


def choose(connection: Connection, project_id: int, number: int) -> None:
    """An admin's choice, which stays live until a newer model is clearly better."""
    project = projects.lock(connection, project_id)
    model = by_number(connection, project_id, number)
    if model.folder is None:
        raise ConflictError(f"Model {number} is no longer on disk. Only the newest {KEPT_MODELS} are kept.")
    own = update(models).where(models.c.project_id == project_id)
    connection.execute(own.values(chosen=models.c.number == number))
    go_live(connection, project, model)


def unchoose(connection: Connection, project_id: int) -> None:
    connection.execute(update(models).where(models.c.project_id == project_id).values(chosen=False))


def prune(connection: Connection, project_id: int) -> None:
    """Forget the weights of old models."""
    live_model = projects.lock(connection, project_id).live_model
    query = _SELECT.where(models.c.project_id == project_id, models.c.folder.is_not(None))
    on_disk = [Model(*row) for row in connection.execute(query.order_by(models.c.number.desc()))]
    old = [model.number for model in on_disk[KEPT_MODELS:] if not model.chosen and model.number != live_model]
    connection.execute(
        update(models).where(models.c.project_id == project_id, models.c.number.in_(old)).values(folder=None)
    )


def folders(connection: Connection) -> list[str]:
    """Of all projects' models that have not been pruned, oldest first."""
    return list(
        connection.scalars(select(models.c.folder).where(models.c.folder.is_not(None)).order_by(models.c.id))
    )
