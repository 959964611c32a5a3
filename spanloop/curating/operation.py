"""A change to a project that is made at once if it is small, and by a job if it is not."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop.site import Site
from spanloop.store import jobs, projects
from spanloop.wording import counted

QUICK_DOCUMENTS = 1000
"""A change to the reviews of more than these is a job."""
BATCH_DOCUMENTS = 200
"""So many are changed in one transaction, which an annotator who saves may have to wait for."""
LEFT_TO_A_JOB = "This takes a while, so a job is doing it."

OnProgress = Callable[[float | None, str], None]
Item = TypeVar("Item")


class Outcome(BaseModel):
    message: str
    change: int | None = Field(default=None, description="The id by which it can be undone.")
    job: int | None = Field(
        default=None,
        description="If it is too large to do at once, the job whose result will be the outcome.",
    )


class Operation(BaseModel, ABC):
    """Its fields are the job's parameters."""

    @abstractmethod
    def is_quick(self, connection: Connection, project_id: int) -> bool:
        """It also refuses what can't be done, so that no job is started for it."""

    @abstractmethod
    def perform(self, site: Site, project_id: int, on_progress: OnProgress) -> Outcome:
        """Each transaction leaves the project whole, so it may be stopped and run again."""

    def start(self, site: Site, project_id: int) -> Outcome:
        with site.database.read() as connection:
            is_quick = self.is_quick(connection, project_id)
        if is_quick:
            return self.perform(site, project_id, no_progress)
        with site.database.write() as connection:
            return Outcome(message=LEFT_TO_A_JOB, job=self.queue(connection, project_id))

    def queue(self, connection: Connection, project_id: int) -> int:
        projects.lock(connection, project_id)
        return jobs.enqueue_once(connection, project_id, "curate", self.job_parameters())

    def job_parameters(self) -> dict[str, Any]:
        return {"operation": type(self).__name__, "arguments": self.model_dump(mode="json")}


class Continued(Outcome):
    """A job's outcome, with another job that is queued as it finishes, and so not if it is cancelled."""

    following: Operation = Field(exclude=True)


def no_progress(_fraction: float | None, _message: str) -> None:
    pass


def in_batches(documents: Sequence[Item], on_progress: OnProgress) -> Iterator[Sequence[Item]]:
    for start in range(0, len(documents), BATCH_DOCUMENTS):
        on_progress(start / len(documents), f"{start:,} of {counted(len(documents), 'document')}")
        yield documents[start : start + BATCH_DOCUMENTS]
