"""A second batch worker for `serve`, only while one project's long job holds up another's.

An import or a training can't be set aside halfway, and may take half an hour.
"""

import subprocess
import time

from spanloop.site import Site
from spanloop.store import jobs
from spanloop.store.jobs import Job

from .jobs import run_job
from .presence import POLL_SECONDS
from .supervisor import start_worker

ROLE = "relief"
_PATIENCE_SECONDS = 5
_LINGER_SECONDS = 30  # a training is followed by its rescoring, and torch is slow to load


class Relief:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._child: subprocess.Popen[bytes] | None = None

    def start_if_needed(self) -> None:
        if (self._child is None or self._child.poll() is not None) and held_up(self._site):
            self.close()
            self._child = start_worker(ROLE)

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.communicate()  # closes its pipe, and it stops


def work(site: Site) -> None:
    worked = time.monotonic()
    while time.monotonic() - worked < _LINGER_SECONDS:
        if job := held_up(site):
            run_job(site, job.id)
            worked = time.monotonic()
        time.sleep(POLL_SECONDS["batch"])


def held_up(site: Site) -> Job | None:
    """A job that has waited a while for another project's, or a new model's head for its own import."""
    with site.database.read() as connection:
        waiting = jobs.ready(connection, ["batch"])
        running = [job for job in jobs.running(connection, "batch") if not job.attended] if waiting else []
    for job in waiting if running else ():
        own = {other.kind for other in running if other.project_id == job.project_id}
        is_due = job.created_at < time.time() - _PATIENCE_SECONDS and not job.is_rest
        if is_due and (not own or (job.is_head and not own & {"train", "score"})):
            return job
    return None
