"""The import job."""

from sqlalchemy import Connection

from spanloop.importing.options import ImportRequest
from spanloop.importing.report import ImportReport
from spanloop.importing.run import import_records
from spanloop.store import jobs, vocabulary
from spanloop.uploads import reader_of

from .run import Run


def perform(run: Run) -> None:
    request = ImportRequest.model_validate(run.job.parameters)

    def finish(connection: Connection, report: ImportReport) -> None:
        counts = {name: getattr(report, name) for name in ("documents", "reviews", "spans", "left_out")}
        listed = {"problems": list(map(str, report.problems)), "warnings": report.warnings}
        run.finish(connection, "\n".join(report.lines()), counts | listed)

    reader = reader_of(run.site, request)
    report = import_records(
        run.site.database, run.job.project_id, reader, request.options, run.report, finish
    )
    if report.found_values:
        with run.site.database.write() as connection:
            jobs.amend(connection, run.job.id, "\n".join(report.lines()))
    vocabulary.catch_up(run.site.database, run.job.project_id)
