"""Giving a project its labels: at the start, or when it already has reviews."""

from collections.abc import Iterable

from sqlalchemy import Connection

from spanloop.errors import ConflictError, InputError
from spanloop.store import absence, documents, fields, jobs, labels, projects
from spanloop.store.projects import Project


def create_project(connection: Connection, name: str, names: Iterable[str], guidelines: str = "") -> Project:
    project = projects.create(connection, name)
    projects.change(connection, project.id, guidelines=guidelines)
    for label in names:
        labels.add(connection, project.id, label)
    return project


def has_reviews(connection: Connection, project_id: int) -> bool:
    return any(
        documents.count_labelled(connection, project_id, held_out=kind, most=1) for kind in (False, True)
    )


def add_label(connection: Connection, project_id: int, name: str, absent: bool | None) -> str:
    """Return what was done, in words. Whether earlier reviews lack the label is never assumed."""
    lock_labels(connection, project_id)
    earlier = labels.load(connection, project_id)
    name = labels.add(connection, project_id, name)
    if absent:
        absence.declare_absent(connection, project_id, name)
        return f"The label {name} is in the project, and counts as absent from earlier reviews."
    if name in earlier.ids:
        return f"The project already has the label {name}."
    if absent is None and has_reviews(connection, project_id):
        raise InputError(
            f"Some documents were reviewed without {name}. Say whether it is absent from them (--absent) "
            "or may occur in them (--unknown)."
        )
    return f"Added the label {name}."


def rename_label(connection: Connection, project_id: int, old: str, new: str) -> str:
    """Return what was done, in words."""
    lock_labels(connection, project_id)
    new = labels.rename(connection, project_id, old, new)
    fields.rename_values(connection, project_id, old, new)
    return f"Renamed {old} to {new}, in every review and model."


def lock_labels(connection: Connection, project_id: int) -> None:
    projects.lock(connection, project_id)
    if jobs.is_running(connection, project_id, "import"):
        raise ConflictError("An import is running, and it reads the labels. Change them once it has ended.")
