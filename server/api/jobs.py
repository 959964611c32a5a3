"""Following and cancelling jobs."""

from typing import Any

from pydantic import BaseModel

from spanloop.errors import NotFoundError
from spanloop.store import jobs

from ..context import current_project, current_user, reading, writing
from .routing import Page, Paging, endpoint, page_of

_STARTED_BY_REVIEWERS = ("mistakes", "curate")


class Job(BaseModel, from_attributes=True):
    id: int
    kind: jobs.Kind
    state: jobs.State
    progress: float | None
    message: str
    error: str | None
    result: dict[str, Any] | None


def described_job(job_id: int) -> Job:
    with reading() as connection:
        return Job.model_validate(jobs.by_id(connection, job_id, current_project().id))


@endpoint("GET", "/projects/<project>/jobs", "admin", Page[Job])
def list_jobs(query: Paging) -> dict[str, Any]:
    """Imports, trainings, rescorings and exports, newest first."""
    with reading() as connection:
        found = jobs.page(connection, current_project().id, query.cursor, query.limit + 1)
    return page_of([Job.model_validate(job) for job in found], query.limit, lambda job: job.id)


@endpoint("GET", "/projects/<project>/jobs/<id:job>", "reviewer", Job)
def get_job(job: int) -> Job:
    """One job. Ask again until its state is done, failed or cancelled."""
    found = described_job(job)
    if found.kind not in _STARTED_BY_REVIEWERS and not current_user().at_least("admin"):
        raise NotFoundError(f"Job {job} is not of a kind that reviewers start. An admin can see it.")
    return found


@endpoint("POST", "/projects/<project>/jobs/<id:job>/cancel", "admin", Job)
def cancel_job(job: int) -> Job:
    """Cancel a job. A running one stops at its next step."""
    with writing() as connection:
        jobs.cancel(connection, jobs.by_id(connection, job, current_project().id).id)
    return described_job(job)
