"""Files that a page and the API both hand over."""

import tempfile
from collections.abc import Iterator
from urllib.parse import quote

from flask import Response, send_file

from spanloop import answer_sheet
from spanloop.errors import NotFoundError
from spanloop.exporting import Export, ExportOptions
from spanloop.formats import sheets
from spanloop.formats.writing import WRITERS
from spanloop.shipping import Shipment
from spanloop.store import jobs

from .context import current_project, current_site, reading, writing

BINARY = "application/octet-stream"


def stream_jsonl(options: ExportOptions) -> Response:
    project, database = current_project(), current_site().database

    def stream() -> Iterator[bytes]:
        with database.read() as connection:
            export = Export(connection, project.id, options)
            yield b""
            yield from export.chunks()

    chunks = stream()
    next(chunks)  # a refusal must come before the download starts
    return Response(chunks, mimetype="application/jsonl", headers=_attachment(_export_name(options)))


def queue_export(options: ExportOptions) -> int:
    """Other formats are jobs: they may need spaCy, and they have a report of what they could not hold."""
    with reading() as connection:
        Export(connection, current_project().id, options)  # refuse now what the job would refuse
    with writing() as connection:
        return jobs.enqueue(connection, current_project().id, "export", options.model_dump())


def exported_file(job_id: int) -> Response:
    with reading() as connection:
        job = jobs.by_id(connection, job_id, current_project().id)
    path = current_site().export_file(job_id)
    if job.kind != "export" or job.state != "done" or not path.is_file():
        raise NotFoundError(
            f"Job {job_id} has no file. An export's file is there once it is done, for a day."
        )
    if job.parameters == answer_sheet.JOB_PARAMETERS:
        name = _answers_name("xlsx")
    else:
        name = _export_name(ExportOptions.model_validate(job.parameters))
    return send_file(path, BINARY, as_attachment=True, download_name=name, conditional=False)


def sheet_of_answers(kind: sheets.Kind) -> Response:
    site, project = current_site(), current_project()

    def stream() -> Iterator[bytes]:
        with site.database.read() as connection:
            yield from sheets.csv_lines(*answer_sheet.of_project(site, connection, project))

    name = _answers_name(kind)
    if kind == "csv":
        return Response(stream(), mimetype=BINARY, headers=_attachment(name))
    file = tempfile.TemporaryFile(dir=site.settings.home)  # noqa: SIM115 (the response closes it)
    with reading() as connection:
        sheets.save(file, kind, *answer_sheet.of_project(site, connection, project))
    file.seek(0)
    return send_file(file, BINARY, as_attachment=True, download_name=name)


def zipped_model(number: int) -> Response:
    shipment = Shipment(current_site(), current_project(), number)
    file = tempfile.TemporaryFile(dir=current_site().settings.home)  # noqa: SIM115 (the response closes it)
    shipment.write_zip(file)
    file.seek(0)
    return send_file(file, "application/zip", as_attachment=True, download_name=f"{shipment.name}.zip")


def _answers_name(kind: sheets.Kind) -> str:
    return f"{current_project().name}-answers.{kind}"


def _export_name(options: ExportOptions) -> str:
    return "-".join(filter(None, [current_project().name, options.split])) + WRITERS[options.format].suffix


def _attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
