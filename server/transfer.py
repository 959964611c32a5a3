"""The Upload and Export pages."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spanloop import answer_sheet, limits, uploads
from spanloop.errors import ConflictError, InputError
from spanloop.exporting import ExportOptions
from spanloop.formats.reading import FORMATS
from spanloop.formats.writing import WRITERS
from spanloop.importing.options import ImportOptions, ImportRequest
from spanloop.store import documents, fields, jobs, labels, members, totals

from . import downloads
from .access import allow
from .context import current_project, current_site, reading, writing
from .live import live_status
from .parsing import from_fields
from .sent_files import sent_files

blueprint = Blueprint("transfer", __name__, url_prefix="/projects/<project>")

_LISTED_JOBS = 10


@blueprint.get("/upload")
@allow("admin")
def upload_form() -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        return render_template(
            "upload.html",
            history=jobs.newest(connection, project.id, "import", _LISTED_JOBS),
            labels=list(labels.load(connection, project.id).ids),
            formats=FORMATS,
            most_bytes=limits.UPLOAD_BYTES,
            most_files=limits.UPLOAD_FILES,
            most_pages=limits.PDF_PAGES,
            **live_status(connection, watching="preview"),
        )


@blueprint.post("/upload")
@allow("admin")
def upload() -> ResponseReturnValue:
    return _queue("preview", ImportRequest(files=uploads.keep(current_site(), sent_files())))


@blueprint.post("/upload/<id:job>")
@allow("admin")
def use_upload(job: int) -> ResponseReturnValue:
    """Preview or import the files of an earlier job, with the options that the form gives."""
    with reading() as connection:
        earlier = jobs.by_id(connection, job, current_project().id)
    if earlier.kind not in ("preview", "import") or earlier.attended:
        raise InputError("These files were not uploaded here. Choose them again.")
    again = ImportRequest.model_validate(earlier.parameters)
    if not all((current_site().uploads_folder / file.path).is_file() for file in again.files):
        raise ConflictError(
            "These files have been imported, or were uploaded over a day ago. Choose them again."
        )
    if "retry" not in request.form:
        again.options = from_fields(ImportOptions, request.form)
    return _queue("import" if "import" in request.form else "preview", again)


def _queue(kind: jobs.Kind, parameters: ImportRequest) -> ResponseReturnValue:
    project = current_project()
    with writing() as connection:
        job_id = jobs.enqueue(connection, project.id, kind, parameters.model_dump())
    return redirect(
        url_for(".upload_form", project=project.name, job=job_id if kind == "preview" else None), 303
    )


@blueprint.get("/export")
@allow("admin")
def export_form(problem: str | None = None) -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        page = render_template(
            "export.html",
            labels=list(labels.load(connection, project.id).ids),
            counts=totals.of_project(connection, project.id),
            has_pieces=documents.any_piece(connection, project.id),
            people=members.people_in(connection, project.id),
            writers=WRITERS,
            has_fields=bool(fields.load(connection, project.id)),
            history=jobs.newest(connection, project.id, "export", _LISTED_JOBS),
            problem=problem,
            **live_status(connection),
        )
    return page, 409 if problem else 200


@blueprint.post("/export")
@allow("admin")
def export() -> ResponseReturnValue:
    options = from_fields(ExportOptions, request.form)
    try:
        if options.format == "jsonl":
            return downloads.stream_jsonl(options)
        downloads.queue_export(options)
    except ConflictError as error:
        return export_form(str(error))
    return redirect(url_for(".export_form", project=current_project().name), 303)


@blueprint.post("/export/answers")
@allow("admin")
def export_answers() -> ResponseReturnValue:
    """A workbook can't be sent until it is whole, so a large one is a job."""
    project = current_project()
    with reading() as connection:
        count = totals.of_project(connection, project.id).documents
    if count <= answer_sheet.QUICK_EXCEL_ROWS:
        return downloads.sheet_of_answers("xlsx")
    with writing() as connection:
        jobs.enqueue(connection, project.id, "export", answer_sheet.JOB_PARAMETERS)
    flash("A job is writing the workbook. It will be under Files, at the foot of this page.", "info")
    return redirect(url_for(".export_form", project=project.name), 303)
