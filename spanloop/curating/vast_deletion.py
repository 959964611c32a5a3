"""Deleting so many documents that even finding out what would go is a job."""

from hashlib import sha256

from sqlalchemy import Connection

from spanloop.curating.deletion import CHANGED, DeleteDocuments, Loss, chosen_ids
from spanloop.curating.operation import LEFT_TO_A_JOB, Continued, OnProgress, Operation, Outcome
from spanloop.errors import ConflictError
from spanloop.site import Site
from spanloop.store.filters import Filter
from spanloop.store.jobs import Job
from spanloop.wording import counted

QUICK_MATCHES = 2000


class Counted(Outcome):
    loss: Loss
    confirmation: str
    """It stands for exactly these documents."""


class DeleteMatches(Operation):
    """Until it is `confirmed`, it only counts."""

    user_id: int
    wanted: Filter
    confirmed: str | None = None
    """The `confirmation` of the count that the person was shown."""
    keep_models: bool = False

    def is_quick(self, connection: Connection, project_id: int) -> bool:
        return False

    def perform(self, site: Site, project_id: int, on_progress: OnProgress) -> Outcome:
        on_progress(None, "finding the documents")
        with site.database.read() as connection:
            ids = chosen_ids(connection, project_id, self.user_id, self.wanted)
            deletion, found = DeleteDocuments.of(ids, self.keep_models), counted(len(ids), "document")
            confirmation = sha256(deletion.steps.encode()).hexdigest()
            if self.confirmed is None:
                on_progress(None, f"counting the reviews of {found}")
                return Counted(
                    message=f"Counted {found} to delete, and deleted none.",
                    loss=deletion.loss(connection, project_id),
                    confirmation=confirmation,
                )
        if self.confirmed != confirmation:
            raise ConflictError(CHANGED)
        return Continued(message=LEFT_TO_A_JOB, following=deletion)

    def counted_by(self, job: Job) -> Counted | None:
        """None unless that job has finished this very count."""
        is_ours = job.state == "done" and job.parameters == self.job_parameters()
        return Counted.model_validate(job.result) if is_ours else None
