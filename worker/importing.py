"""The import job."""

from sqlalchemy import Connection

from spanloop.formats.reading import Reader
from spanloop.formats.source import Source
from spanloop.importing import ImportOptions, ImportReport, import_records
from spanloop.uploads import ImportRequest

from .run import Run


def perform(run: Run) -> None:
    request = ImportRequest.model_validate(run.job.parameters)
    folder = run.site.uploads_folder  # joining it to a command's absolute path gives that path
    sources = [Source(folder / file.path, file.name, request.encoding) for file in request.files]

    def finish(connection: Connection, report: ImportReport) -> None:
        left_out = {"left_out": report.left_out, "problems": [str(problem) for problem in report.problems]}
        run.finish(connection, "\n".join(report.lines()), left_out)

    options = ImportOptions(request.labels, request.held_out, request.skip_bad)
    reader = Reader(sources, lines=request.lines)
    import_records(run.site.database, run.job.project_id, reader, options, run.report, finish)
