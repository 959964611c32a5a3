"""The one way that a job is run, whoever started it."""

import time
from importlib import import_module
from typing import Any

from spanloop import schedule
from spanloop.errors import SpanloopError
from spanloop.site import Site
from spanloop.store import jobs
from spanloop.store.jobs import Job, Kind

from .run import CancelledError, OnProgress, Run, log

# Loaded on first use, so a worker that has only imported files never loads torch.
_MODULES: dict[Kind, str] = {
    "import": ".importing",
    "train": ".training",
    "score": ".scoring",
    "export": ".exporting",
    "teach": ".teaching",
    "mistakes": ".mistakes",
    "curate": ".curating",
    "match": ".matching",
    "answer": ".answering",
    "predict": ".predicting",
    "preview": ".previewing",
}


def run_job(site: Site, job_id: int, on_progress: OnProgress | None = None) -> None:
    """Does nothing if another worker has the job, so delivering one twice is harmless."""
    with site.database.write() as connection:
        job = jobs.claim(connection, job_id)
    if job is None:
        return
    _execute(Run(site, job, on_progress))
    if job.lane == "batch":
        with site.database.read() as connection:
            job = jobs.find(connection, job.project_id, job_id)
        if job:  # deleting a project takes the job that did it too
            log.info("Job %d (%s) %s. %s", job.id, job.kind, job.state, job.error or job.message)


def run_attended(
    site: Site, project_id: int, kind: Kind, parameters: dict[str, Any], on_progress: OnProgress
) -> Job:
    """Run a job in this process, once the project's running one of that kind has ended."""
    while True:
        schedule.take_back_silent_jobs(site.database)
        with site.database.write() as connection:
            job = jobs.start_attended(connection, project_id, kind, parameters)
        if job:
            break
        on_progress(None, "waiting for the one that is already running")
        time.sleep(0.5)
    _execute(Run(site, job, on_progress))
    with site.database.read() as connection:
        job = jobs.by_id(connection, job.id)
    if job.state != "done":
        raise SpanloopError(job.error) if job.error else CancelledError()
    return job


def _execute(run: Run) -> None:
    database = run.site.database
    try:
        with run:
            import_module(_MODULES[run.job.kind], __package__).perform(run)
    except CancelledError:
        with database.write() as connection:
            jobs.finish(connection, run.job, "cancelled")
    except Exception as error:
        reason = str(error)
        if not isinstance(error, SpanloopError):
            log.exception("Job %d (%s) crashed", run.job.id, run.job.kind)
            reason = f"{type(error).__name__}: {error}"
        with database.write() as connection:
            jobs.finish(connection, run.job, "failed", error=reason)
    except BaseException:  # the process is being stopped
        with database.write() as connection:
            jobs.give_back(connection, run.job)
        raise
