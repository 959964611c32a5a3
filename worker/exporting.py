"""The export job. It leaves a file for the web process to hand over."""

from typing import IO

from sqlalchemy import Connection

from spanloop import answer_sheet
from spanloop.exporting import Export, ExportOptions
from spanloop.formats import sheets
from spanloop.store import projects, totals
from spanloop.wording import counted

from .run import Run


def perform(run: Run) -> None:
    path = run.site.export_file(run.job.id)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    partial = path.with_suffix(f".{run.job.attempt}")  # an attempt that stalled may still be writing
    try:
        with run.site.database.read() as connection, partial.open("wb") as file:
            write = _write_answers if run.job.parameters == answer_sheet.JOB_PARAMETERS else _write_reviews
            report = write(run, connection, file)
        with run.site.database.write() as connection:
            run.finish(connection, report)
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _write_reviews(run: Run, connection: Connection, file: IO[bytes]) -> str:
    export = Export(connection, run.job.project_id, ExportOptions.model_validate(run.job.parameters))
    file.writelines(export.chunks(run.report))
    return export.report()


def _write_answers(run: Run, connection: Connection, file: IO[bytes]) -> str:
    project = projects.by_id(connection, run.job.project_id)
    sheets.save(file, "xlsx", *answer_sheet.of_project(run.site, connection, project, run.report))
    return f"Wrote the answers of {counted(totals.of_project(connection, project.id).documents, 'document')}."
