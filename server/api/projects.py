"""Projects and their labels."""

from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop import labelling
from spanloop.store import labels, members, projects, totals

from ..context import current_project, current_user, reading, writing
from .routing import Page, Paging, endpoint, page_of


class Project(BaseModel):
    name: str
    labels: list[str]
    guidelines: str
    encoder: str | None
    model: int | None
    counts: dict[str, int]


def _described(connection: Connection, project_id: int) -> Project:
    project = projects.by_id(connection, project_id)
    return Project(
        name=project.name,
        labels=list(labels.load(connection, project.id).ids),
        guidelines=project.guidelines,
        encoder=project.encoder,
        model=project.live_model,
        counts=totals.of_project(connection, project.id)._asdict(),
    )


@endpoint("GET", "/projects", "annotator", Page[Project])
def list_projects(query: Paging) -> dict[str, Any]:
    """The projects that you may work in, oldest first."""
    with reading() as connection:
        ids = sorted(
            project.id
            for project in members.projects_of(connection, current_user())
            if project.id > (query.cursor or 0)
        )
        page = page_of(ids, query.limit, int)
        return page | {"items": [_described(connection, project_id) for project_id in page["items"]]}


class NewProject(BaseModel, strict=True, extra="forbid"):
    name: str
    labels: list[str] = []
    guidelines: str = ""


@endpoint("POST", "/projects", "admin", Project, status=201)
def create_project(body: NewProject) -> Project:
    """Make a project."""
    with writing() as connection:
        return _described(
            connection, labelling.create_project(connection, body.name, body.labels, body.guidelines).id
        )


@endpoint("GET", "/projects/<project>", "annotator", Project)
def get_project() -> Project:
    """One project."""
    with reading() as connection:
        return _described(connection, current_project().id)


class ProjectChange(BaseModel, strict=True, extra="forbid"):
    guidelines: str


@endpoint("PATCH", "/projects/<project>", "admin", Project)
def change_project(body: ProjectChange) -> Project:
    """Change the guidelines."""
    with writing() as connection:
        projects.change(connection, current_project().id, guidelines=body.guidelines)
        return _described(connection, current_project().id)


class Labels(BaseModel):
    labels: list[str]


@endpoint("GET", "/projects/<project>/labels", "annotator", Labels)
def list_labels() -> Labels:
    """The labels, in order."""
    with reading() as connection:
        return Labels(labels=list(labels.load(connection, current_project().id).ids))


class NewLabel(BaseModel, strict=True, extra="forbid"):
    name: str
    absent: bool | None = Field(
        None, description="Whether earlier reviews lack it. Needed once there are any."
    )


@endpoint("POST", "/projects/<project>/labels", "admin", Labels, status=201)
def add_label(body: NewLabel) -> Labels:
    """Add a label."""
    with writing() as connection:
        labelling.add_label(connection, current_project().id, body.name, body.absent)
    result: Labels = list_labels()
    return result


class LabelChange(BaseModel, strict=True, extra="forbid"):
    name: str
    new_name: str


@endpoint("PATCH", "/projects/<project>/labels", "admin", Labels)
def rename_label(body: LabelChange) -> Labels:
    """Rename a label, in every review and model."""
    with writing() as connection:
        labelling.rename_label(connection, current_project().id, body.name, body.new_name)
    result: Labels = list_labels()
    return result
