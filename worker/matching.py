"""The job behind the rule editor's preview."""

from spanloop.sources.definitions import Draft
from spanloop.sources.trying import try_out

from .run import Run


def perform(run: Run) -> None:
    run.report(None, "loading the source")
    draft = Draft.model_validate(run.job.parameters)
    result = try_out(run.site.database, run.job.project_id, draft, lambda share: run.report(share, "reading"))
    with run.site.database.write() as connection:
        run.finish(connection, "", result)
