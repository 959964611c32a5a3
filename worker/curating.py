"""The job for a change that is too large to make while someone waits."""

from spanloop.curating.bulk import LabelHits
from spanloop.curating.deletion import DeleteDocuments, DeleteProject, UndoImport
from spanloop.curating.operation import Continued, Operation
from spanloop.curating.queueing import Assign, StartCheck, TakeBack
from spanloop.curating.relabelling import ChangeLabel
from spanloop.curating.vast_deletion import DeleteMatches
from spanloop.curating.withdrawing import SetAside, Undo

from .run import Run

_KINDS: tuple[type[Operation], ...] = (
    LabelHits,
    SetAside,
    Undo,
    ChangeLabel,
    DeleteDocuments,
    DeleteMatches,
    UndoImport,
    DeleteProject,
    Assign,
    TakeBack,
    StartCheck,
)
_BY_NAME = {kind.__name__: kind for kind in _KINDS}


def perform(run: Run) -> None:
    operation = _BY_NAME[run.job.parameters["operation"]].model_validate(run.job.parameters["arguments"])
    outcome = operation.perform(run.site, run.job.project_id, run.report)
    with run.site.database.write() as connection:
        if isinstance(outcome, Continued):
            outcome.job = outcome.following.queue(connection, run.job.project_id)
        run.finish(connection, outcome.message, outcome.model_dump())
