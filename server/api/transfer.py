"""Importing and exporting."""

from flask import Response, request
from pydantic import Field

from spanloop import uploads
from spanloop.errors import InputError
from spanloop.exporting import ExportOptions
from spanloop.importing.options import ImportOptions, ImportRequest
from spanloop.store import jobs

from .. import downloads
from ..context import current_project, current_site, writing
from ..sent_files import sent_files
from .jobs import Job, described_job
from .routing import endpoint


class ImportQuery(ImportOptions):
    name: str = Field("upload", description="The file's name, when the body is the file itself.")


@endpoint("POST", "/projects/<project>/imports", "admin", Job, status=202, takes_files=True)
def start_import(query: ImportQuery) -> Job:
    """Queue an import. The body is one file, or a multipart form with `files` and sheets of `values`."""
    if request.mimetype == "multipart/form-data" and request.form:
        raise InputError(f"Give the option {min(request.form)!r} in the query, and only files in the form.")
    parameters = ImportRequest(files=uploads.keep(current_site(), sent_files(query.name)), options=query)
    with writing() as connection:
        job_id = jobs.enqueue(connection, current_project().id, "import", parameters.model_dump())
    return described_job(job_id)


@endpoint("GET", "/projects/<project>/export", "admin", "application/jsonl")
def export_jsonl(query: ExportOptions) -> Response:
    """Stream the documents as JSON Lines."""
    if query.format != "jsonl":
        raise InputError("Only JSON Lines is streamed. For another format, POST to /exports.")
    return downloads.stream_jsonl(query)


class ExportRequest(ExportOptions, extra="forbid"):
    pass


@endpoint("POST", "/projects/<project>/exports", "admin", Job, status=202)
def start_export(body: ExportRequest) -> Job:
    """Queue an export in any format. The job's message says what the format could not hold."""
    return described_job(downloads.queue_export(body))


@endpoint("GET", "/projects/<project>/exports/<id:job>", "admin", downloads.BINARY)
def download_export(job: int) -> Response:
    """The file of an export that is done."""
    return downloads.exported_file(job)
