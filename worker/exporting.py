"""The export job. It leaves a file for the web process to hand over."""

from spanloop.exporting import Export, ExportOptions

from .run import Run


def perform(run: Run) -> None:
    path = run.site.export_file(run.job.id)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    partial = path.with_suffix(f".{run.job.attempt}")  # an attempt that stalled may still be writing
    try:
        with run.site.database.read() as connection, partial.open("wb") as file:
            export = Export(connection, run.job.project_id, ExportOptions.model_validate(run.job.parameters))
            file.writelines(export.chunks(run.report))
        with run.site.database.write() as connection:
            run.finish(connection, export.report())
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
