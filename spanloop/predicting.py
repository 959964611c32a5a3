"""Predictions for a process that has no model: it asks a worker on the interactive lane, and waits."""

import threading
import time
from typing import Any

from spanloop import uploads
from spanloop.activity import worker_problem
from spanloop.errors import InputError, UnavailableError
from spanloop.importing.options import ImportOptions, ImportRequest
from spanloop.site import Site
from spanloop.store import jobs, models
from spanloop.store.projects import Project

_WAIT_SECONDS = 300
_POLL_SECONDS = 0.005
_waiting_room = threading.BoundedSemaphore(8)  # half of the server's threads stay free for annotators


def ask_worker(site: Site, project: Project, texts: list[str]) -> dict[str, Any]:
    return _ask(site, project, {"texts": texts})


def ask_about_file(
    site: Site, project: Project, file: uploads.Upload, options: ImportOptions
) -> dict[str, Any]:
    request = ImportRequest(files=uploads.keep(site, [file]), options=options)
    try:
        return _ask(site, project, request.model_dump())
    finally:
        (site.uploads_folder / request.files[0].path).unlink(missing_ok=True)


def _ask(site: Site, project: Project, parameters: dict[str, Any]) -> dict[str, Any]:
    if not _waiting_room.acquire(blocking=False):
        raise UnavailableError(
            "Too many predictions are waiting. Send fewer requests, with more texts in each."
        )
    try:
        with site.database.write() as connection:
            models.require_live(connection, project)
            if problem := worker_problem(connection, site.settings, "interactive"):
                raise UnavailableError(problem)
            job_id = jobs.enqueue(connection, project.id, "predict", parameters)
        try:
            return _await_result(site, job_id)
        finally:
            with site.database.write() as connection:
                jobs.forget(connection, job_id)  # the texts are the caller's, and are not kept
    finally:
        _waiting_room.release()


def _await_result(site: Site, job_id: int) -> dict[str, Any]:
    started = time.monotonic()
    while (waited := time.monotonic() - started) < _WAIT_SECONDS:
        time.sleep(max(_POLL_SECONDS, waited / 50))
        with site.database.read() as connection:
            if jobs.has_ended(connection, job_id):
                job = jobs.by_id(connection, job_id)
                if job.state != "done":
                    raise UnavailableError(job.error or "The prediction was cancelled.")
                if "refusal" in job.result:
                    raise InputError(job.result["refusal"])
                return dict(job.result)
    raise UnavailableError(f"No worker answered within {_WAIT_SECONDS} seconds. Send fewer texts at a time.")
