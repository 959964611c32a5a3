"""What is going on in a project, and what is holding it up, in words for a page."""

import time
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from spanloop import disk
from spanloop.schedule import reviews_until_training, why_not_trainable
from spanloop.settings import Settings
from spanloop.store import documents, jobs, workers
from spanloop.store.jobs import Job, Kind
from spanloop.store.projects import Project
from spanloop.wording import counted

TITLES: dict[Kind, str] = {
    "import": "Import",
    "train": "Training",
    "score": "Rescoring",
    "export": "Export",
    "teach": "Reading with sources",
    "mistakes": "Looking for mistakes",
    "curate": "Changing the project",
}
# Nothing retries the other kinds, so their failures would otherwise stay for good.
_RETRIED: tuple[Kind, ...] = ("train", "score")
_SHOWN_FAILURE_SECONDS = 300


class Notice(NamedTuple):
    level: Literal["info", "warning", "error"]
    text: str
    progress: float | None = None
    job: Job | None = None
    """If it can still be cancelled."""


def notices(connection: Connection, project: Project, settings: Settings) -> list[Notice]:
    lately = jobs.lately(connection, project.id)
    unfinished = [job for job in lately if job.finished_at is None]
    # However many jobs share a rescoring, one speaks for it.
    scoring = sorted(
        (job for job in unfinished if job.kind == "score"), key=lambda job: job.state != "running"
    )
    found = [_under_way(job) for job in unfinished if job not in scoring[1:]]
    for kind, job in {job.kind: job for job in lately}.items():
        is_old = kind not in _RETRIED and (job.finished_at or 0) < time.time() - _SHOWN_FAILURE_SECONDS
        if job.state == "failed" and not is_old:
            first_line = str(job.error).partition("\n")[0]
            found.append(Notice("error", f"{TITLES[kind]} failed: {first_line}"))
    if problem := worker_problem(connection, settings, "batch"):
        found.append(Notice("warning", f"{problem} Annotating goes on; uploads and training wait."))
    if shortage := disk.warning(settings.home):
        found.append(Notice("warning", shortage))
    if not project.live_model and not unfinished and (wait := _wait_for_model(connection, project, settings)):
        found.append(Notice("info", wait))
    return found


def _wait_for_model(connection: Connection, project: Project, settings: Settings) -> str | None:
    if not documents.exist(connection, project.id):
        return None
    missing = reviews_until_training(project, settings)
    soon = f"A model trains after {counted(missing, 'more review')}." if missing > 0 else None
    return why_not_trainable(connection, project.id) or soon


def worker_problem(connection: Connection, settings: Settings, lane: str) -> str | None:
    problems = workers.problems(connection, lane)
    if problems:
        return None if None in problems else problems[0]
    if settings.redis_url:
        return f"No worker is running for the {lane} lane. Start one with `spanloop worker`."
    return (
        "No worker is running. `spanloop serve` starts them again by itself; its output says why one stopped."
    )


def _under_way(job: Job) -> Notice:
    title = TITLES[job.kind]
    if job.cancelling:
        return Notice("info", f"{title} is stopping.")
    if job.state == "queued" and job.attempt:
        return Notice("warning", f"{title} was interrupted, and will start again. {job.message}", job=job)
    if job.state == "queued":
        return Notice("info", f"{title} is waiting for a worker.", job=job)
    again = ", started again after an interruption" if job.attempt > 1 else ""
    return Notice("info", f"{title}{again}: {job.message or 'starting'}", job.progress, job)
