"""The one way that a job is run, whoever started it."""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from sqlalchemy import Connection

from spanloop import disk, schedule, upkeep
from spanloop.errors import ModelError, SpanloopError, UnavailableError
from spanloop.site import Site
from spanloop.store import jobs
from spanloop.store.jobs import Job, Kind

from . import stopping
from .run import CancelledError, OnProgress, Run, log

_RETRY_SECONDS = 2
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
    "predict": ".predicting",
    "preview": ".previewing",
}
_USING_LIVE_MODEL: tuple[Kind, ...] = ("score", "predict")


def run_next(site: Site, lane: str) -> bool:
    """Run the job whose turn it is, and return whether there was one."""
    try:
        with site.database.read() as connection:
            waiting = jobs.ready(connection, [lane])
        if waiting:
            run_job(site, waiting[0].id)
    except UnavailableError as error:
        log.warning("%s", error)
        time.sleep(_RETRY_SECONDS)
        return False
    return bool(waiting)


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
        upkeep.discard_dead_imports(site)  # there may be no worker to do it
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
    try:
        with run:
            import_module(_MODULES[run.job.kind], __package__).perform(run)
    except BaseException as error:
        # A library may turn the SystemExit into an error of its own.
        if isinstance(error, Exception) and not stopping.requested.is_set():
            _end_early(run, error)
            return
        with run.site.database.write() as connection:
            jobs.give_back(connection, run.job)
        stopping.check()
        raise


def _end_early(run: Run, error: Exception) -> None:
    site, job, reason = run.site, run.job, str(error)
    if isinstance(error, CancelledError):
        _record(run, partial(jobs.finish, job=job, state="cancelled"))
    elif isinstance(error, UnavailableError):
        _record(run, partial(jobs.put_off, job=job, reason=reason))
    elif disk.is_full(error):
        _record(run, partial(jobs.put_off, job=job, reason=disk.FULL))
    else:
        if not isinstance(error, SpanloopError):
            log.exception("Job %d (%s) crashed", job.id, job.kind)
            reason = f"{type(error).__name__}: {error}"
        _record(run, partial(jobs.finish, job=job, state="failed", error=reason))
        if isinstance(error, ModelError) and job.kind in _USING_LIVE_MODEL:
            schedule.request_mending(site.database, site.settings, job.project_id)


def _record(run: Run, outcome: Callable[[Connection], object]) -> None:
    """A worker can do nothing else until the database is back, so it waits. A command does not."""
    while True:
        try:
            with run.site.database.write() as connection:
                outcome(connection)
            return
        except UnavailableError:
            if run.job.attended:
                raise
        stopping.check()
        time.sleep(_RETRY_SECONDS)
