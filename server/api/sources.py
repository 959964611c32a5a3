"""Teachers, rules and imported suggestions."""

from typing import Any

from pydantic import BaseModel

from spanloop.errors import ConflictError
from spanloop.sources import managing, reporting
from spanloop.sources.definitions import Draft
from spanloop.sources.reporting import SourceReport
from spanloop.store import jobs, labels, sources

from ..context import current_project, reading, writing
from .jobs import Job, described_job
from .routing import endpoint


class Sources(BaseModel):
    items: list[SourceReport]


class Teaching(BaseModel, strict=True, extra="forbid"):
    teaches: bool


def _reports() -> list[SourceReport]:
    with reading() as connection:
        return reporting.described(connection, labels.load(connection, current_project().id))


def _report(source_id: int) -> SourceReport:
    return next(report for report in _reports() if report.id == source_id)


@endpoint("GET", "/projects/<project>/sources", "reviewer", Sources)
def list_sources() -> Sources:
    """The sources, each with its precision and recall against the reviews so far."""
    return Sources(items=_reports())


@endpoint("POST", "/projects/<project>/sources", "admin", SourceReport, status=201)
def add_source(body: Draft) -> SourceReport:
    """Add a teacher or a rule. A job then reads the documents with it: watch `reading` and `problem`."""
    with writing() as connection:
        source_id = managing.add(connection, current_project().id, body)
    return _report(source_id)


@endpoint("POST", "/projects/<project>/sources/preview", "admin", Job, status=202)
def preview_source(body: Draft) -> Job:
    """Try a source on the project's documents without adding it. The job's result has its matches."""
    with writing() as connection:
        job_id = jobs.enqueue(connection, current_project().id, "match", body.model_dump())
    return described_job(job_id)


@endpoint("GET", "/projects/<project>/sources/<id:source>", "admin", Draft)
def get_source(source: int) -> dict[str, Any]:
    """A teacher or a rule, as it would be added."""
    with reading() as connection:
        found = sources.by_id(connection, labels.load(connection, current_project().id), source)
        if found.kind == "import":
            raise ConflictError("Imported suggestions have no definition. An export with `all` holds them.")
        return managing.draft_of(connection, found)


@endpoint("PUT", "/projects/<project>/sources/<id:source>", "admin", SourceReport)
def replace_source(source: int, body: Draft) -> SourceReport:
    """Change a teacher or a rule. One that had stopped at a problem starts again."""
    with writing() as connection:
        managing.replace(connection, current_project().id, source, body)
    return _report(source)


@endpoint("PATCH", "/projects/<project>/sources/<id:source>", "admin", SourceReport)
def set_source_teaching(source: int, body: Teaching) -> SourceReport:
    """Say whether models learn from a source, or it only suggests."""
    with writing() as connection:
        managing.set_teaching(connection, current_project().id, source, body.teaches)
    return _report(source)


@endpoint("DELETE", "/projects/<project>/sources/<id:source>", "admin", None, status=204)
def remove_source(source: int) -> None:
    """Remove a source and its suggestions."""
    with writing() as connection:
        managing.remove(connection, current_project().id, source)
