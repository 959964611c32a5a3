"""What else holds a deleted document's text: running jobs, models, uploads, exports and the rows of jobs."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from spanloop import schedule
from spanloop.curating.operation import OnProgress, no_progress
from spanloop.curating.unlearning import unlearn
from spanloop.site import Site
from spanloop.store import erasing, jobs, projects
from spanloop.store.jobs import Job


@contextmanager
def leaving_none(
    site: Site, project_id: int, taught_since: float | None, keep_models: bool, on_progress: OnProgress
) -> Iterator[None]:
    """Around the deletion of documents. What has gone leaves no trace, even if the rest is cancelled."""

    def stop_and_forget(report: OnProgress) -> None:
        _stop_other_jobs(site, project_id, report)
        with site.database.write() as connection:
            if numbers := erasing.models_since(connection, project_id, taught_since):
                unlearn(connection, project_id)
                erasing.forget_models(connection, project_id, [] if keep_models else numbers)

    # Before, since nothing would tell which models they are if this had to start again. After, for
    # whatever began meanwhile.
    stop_and_forget(on_progress)
    try:
        yield
    finally:
        stop_and_forget(no_progress)
        _delete_leftovers(site, project_id)


def _stop_other_jobs(site: Site, project_id: int, on_progress: OnProgress) -> None:
    """They hold texts in memory, and would write them to a file or a row when they end."""
    stopping: list[Job] = []
    with site.database.write() as connection:
        for job in jobs.unfinished(connection, project_id):
            # A waiting rescoring goes too, since its model may.
            if job.kind == "score" or (job.state == "running" and job.kind not in ("curate", "import")):
                jobs.cancel(connection, job.id)
                stopping.append(job)
    while stopping:
        with site.database.read() as connection:
            unfinished = {job.id for job in jobs.unfinished(connection, project_id)}
        if stopping := [job for job in stopping if job.id in unfinished]:
            on_progress(None, "stopping the project's other jobs")
            time.sleep(0.25)
            schedule.take_back_silent_jobs(site.database)


def _delete_leftovers(site: Site, project_id: int) -> None:
    # Under the lock no training can publish, and one that has only just begun has no folder yet.
    with site.database.write() as connection:
        project = projects.lock(connection, project_id)
        kept = erasing.model_folders(connection, project_id)
        for path in (site.models_folder / str(project_id)).glob("*"):
            if f"{project_id}/{path.name}" not in kept:
                shutil.rmtree(path)
        _delete_job_files(
            site, erasing.delete_quotations(connection, project_id), jobs.unfinished(connection, project_id)
        )
        if project.live_model:
            jobs.enqueue_once(connection, project_id, "score")


def _delete_job_files(site: Site, ended: Sequence[Job], waiting: Sequence[Job]) -> None:
    def uploads_of(some: Sequence[Job]) -> set[str]:
        return {file["path"] for job in some for file in job.parameters.get("files", ())}

    # By the folder's own listing, since a command's import names the user's files, which are not ours.
    uploads, exports = uploads_of(ended) - uploads_of(waiting), {str(job.id) for job in ended}
    files = [path for path in site.uploads_folder.glob("*") if path.name in uploads]
    files += [path for path in site.exports_folder.glob("*") if path.stem in exports]
    for path in files:
        path.unlink(missing_ok=True)
