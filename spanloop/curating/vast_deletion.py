"""Deleting so many documents that even finding out what would go is a job."""

from sqlalchemy import Connection

from spanloop.curating.deletion import CHANGED, DeleteDocuments, Loss, chosen_ids
from spanloop.curating.operation import OnProgress, Operation, Outcome
from spanloop.errors import ConflictError
from spanloop.site import Site
from spanloop.store.filters import Filter
from spanloop.store.jobs import Job
from spanloop.wording import counted

QUICK_MATCHES = 2000


class _Counted(Outcome):
    loss: Loss


class DeleteMatches(Operation):
    """Until it is `confirmed`, it only counts."""

    user_id: int
    wanted: Filter
    confirmed: str | None = None
    """The number of documents that the person was told."""
    keep_models: bool = False

    def is_quick(self, connection: Connection, project_id: int) -> bool:
        return False

    def perform(self, site: Site, project_id: int, on_progress: OnProgress) -> Outcome:
        on_progress(None, "finding the documents")
        with site.database.read() as connection:
            ids = chosen_ids(connection, project_id, self.user_id, self.wanted)
            deletion, found = DeleteDocuments.of(ids, self.keep_models), counted(len(ids), "document")
            if self.confirmed is None:
                on_progress(None, f"counting the reviews of {found}")
                loss = deletion.loss(connection, project_id)
                return _Counted(message=f"Counted {found} to delete, and deleted none.", loss=loss)
        if self.confirmed != str(len(ids)):
            raise ConflictError(CHANGED)
        return deletion.start(site, project_id)

    def loss_counted_by(self, job: Job) -> Loss | None:
        """None unless that job has finished this very count."""
        is_ours = job.state == "done" and job.parameters == self.job_parameters()
        return _Counted.model_validate(job.result).loss if is_ours else None
