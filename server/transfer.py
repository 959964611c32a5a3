"""The Upload and Export pages."""

from collections.abc import Iterator
from urllib.parse import quote

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spanloop import limits, uploads
from spanloop.errors import ConflictError, InputError
from spanloop.exporting import Export, ExportOptions
from spanloop.formats.reading import JSONL_SUFFIXES, TEXT_SUFFIXES
from spanloop.importing.options import ImportOptions, ImportRequest
from spanloop.store import documents, jobs, labels

from .access import allow
from .context import current_project, current_site, reading, writing
from .documents import live_status

blueprint = Blueprint("transfer", __name__, url_prefix="/projects/<project>")


def typed_labels() -> list[str]:
    return [
        limits.clean_name(name, "label") for name in request.form.get("labels", "").split(",") if name.strip()
    ]


@blueprint.get("/upload")
@allow("admin")
def upload_form() -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        return render_template(
            "upload.html",
            history=jobs.newest(connection, project.id, "import", 10),
            has_labels=bool(labels.load(connection, project.id).ids),
            suffixes=",".join([*JSONL_SUFFIXES, *TEXT_SUFFIXES]),
            most_bytes=limits.UPLOAD_BYTES,
            **live_status(connection),
        )


@blueprint.post("/upload")
@allow("admin")
def upload() -> ResponseReturnValue:
    given = [file for file in request.files.getlist("files") if file.filename]
    if not given:
        raise InputError("Choose at least one file.")
    parameters = ImportRequest(
        files=[uploads.keep(current_site(), str(file.filename), file.stream) for file in given],
        options=ImportOptions.model_validate(request.form.to_dict() | {"labels": typed_labels()}),
    )
    with writing() as connection:
        jobs.enqueue(connection, current_project().id, "import", parameters.model_dump())
    return redirect(url_for(".upload_form", project=current_project().name), 303)


@blueprint.get("/export")
@allow("admin")
def export_form(problem: str | None = None) -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        names = list(labels.load(connection, project.id).ids)
        counts = documents.count(connection, project.id)
    return render_template(
        "export.html", labels=names, counts=counts, problem=problem
    ), 409 if problem else 200


@blueprint.get("/export.jsonl")
@allow("admin")
def download() -> ResponseReturnValue:
    project, database = current_project(), current_site().database
    only, everything = request.args.getlist("label"), "all" in request.args

    def stream() -> Iterator[bytes]:
        with database.read() as connection:
            export = Export(connection, project.id, ExportOptions(labels=only, everything=everything))
            yield b""
            yield from export.chunks()

    chunks = stream()
    try:
        next(chunks)  # a refusal must come before the download starts
    except ConflictError as error:
        return export_form(str(error))
    disposition = f"attachment; filename*=UTF-8''{quote(project.name, safe='')}.jsonl"
    return Response(chunks, mimetype="application/jsonl", headers={"Content-Disposition": disposition})
