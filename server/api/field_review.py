"""Reviewing the answers for fields, and taking them away as a sheet."""

from typing import Annotated, Literal

from flask import Response
from pydantic import BaseModel, Field

from spanloop import field_review
from spanloop.field_review import FieldTask
from spanloop.fields import reviewing
from spanloop.store import documents, fields, labels
from spanloop.submitting import RowId

from .. import downloads
from ..context import current_project, current_site, current_user, reading, writing
from .routing import endpoint

Typed = Annotated[str, Field(max_length=2000)]


class NextFieldsRequest(BaseModel, strict=True, extra="forbid"):
    exclude: Annotated[list[RowId], Field(max_length=1000)] = []


@endpoint("POST", "/projects/<project>/field-review/next", "annotator", FieldTask, may_be_empty=True)
def next_fields(body: NextFieldsRequest) -> FieldTask | None:
    """Hold the document whose answers are least certain, of those that nobody else has open."""
    return field_review.next_task(current_site(), current_project(), current_user().id, body.exclude)


@endpoint("GET", "/projects/<project>/documents/<id:document>/fields", "annotator", FieldTask)
def document_fields(document: int) -> FieldTask:
    """A document's known values, and the candidates for each field."""
    with reading() as connection:
        return field_review.task_of(current_site(), connection, current_project(), document)


class Confirmation(BaseModel, strict=True, extra="forbid"):
    values: dict[str, Typed | Annotated[list[Typed], Field(max_length=200)] | None] = Field(
        description="By the field's name. Null means not present."
    )


class Confirmed(BaseModel):
    known: dict[str, list[str] | None] = Field(
        description="Each field's normalised values; null if it is open."
    )


@endpoint("POST", "/projects/<project>/documents/<id:document>/fields", "annotator", Confirmed)
def confirm_fields(document: int, body: Confirmation) -> Confirmed:
    """Store values as known. This does not claim that the whole text was read."""
    project = current_project()
    with writing() as connection:
        for name, value in body.values.items():
            reviewing.confirm(connection, project.id, document, name, value, current_user().id)
        stored = documents.by_id(connection, labels.load(connection, project.id), document)
        wanted = fields.load(connection, project.id)
    return Confirmed(known={name: field_review.known_values(field, stored) for name, field in wanted.items()})


class SheetQuery(BaseModel):
    format: Literal["csv", "xlsx"] = "csv"


@endpoint("GET", "/projects/<project>/answers", "admin", downloads.BINARY)
def download_answers(query: SheetQuery) -> Response:
    """A sheet with one row a document: its known values, and elsewhere the live model's answers."""
    return downloads.sheet_of_answers(query.format)
