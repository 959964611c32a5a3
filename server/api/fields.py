"""Fields, their settings and their report."""

from typing import Annotated

import pydantic
from pydantic import BaseModel

from spanloop.errors import ConflictError
from spanloop.fields import declaring
from spanloop.fields.counting import Found, count_found
from spanloop.fields.report import FieldReport, recorded_report
from spanloop.fields.values import FieldType
from spanloop.store import fields, labels, models

from ..context import current_project, current_site, reading, writing
from .routing import endpoint


class FieldName(BaseModel, strict=True, extra="forbid"):
    name: str


class FieldChange(FieldName):
    type: FieldType | None = pydantic.Field(None, description="If left out, it is kept, or else proposed.")
    many: bool | None = None


class FieldSettingsChange(BaseModel, strict=True, extra="forbid"):
    accuracy: (
        Annotated[float, pydantic.Field(ge=declaring.LEAST_ACCURACY, le=declaring.MOST_ACCURACY)] | None
    ) = None
    day_first: bool | None = None
    decimal_comma: bool | None = None
    second_opinion: bool | None = None


class DeclaredField(BaseModel):
    name: str
    type: FieldType
    many: bool
    known: Found = pydantic.Field(description="In the newest documents that have known values.")


class ProjectFields(BaseModel):
    fields: list[DeclaredField]
    accuracy: float
    day_first: bool | None = pydantic.Field(description="This and the next are null until they are settled.")
    decimal_comma: bool | None
    second_opinion: bool


class MeasuredFields(BaseModel):
    model: int
    report: FieldReport


@endpoint("GET", "/projects/<project>/fields", "reviewer", ProjectFields)
def list_fields() -> ProjectFields:
    """The fields, with how many of their known values are found in the text, and the settings."""
    project_id = current_project().id
    with reading() as connection:
        declared, settings = fields.load(connection, project_id), fields.settings(connection, project_id)
        sample = declaring.valued_sample(connection, labels.load(connection, project_id))
    found = count_found(declared, sample)
    listed = [
        DeclaredField(name=name, type=each.type, many=each.many, known=found[name])
        for name, each in declared.items()
    ]
    return ProjectFields(fields=listed, **settings._asdict())


@endpoint("POST", "/projects/<project>/fields", "admin", ProjectFields)
def declare_field(body: FieldChange) -> ProjectFields:
    """Make a label a field, or change one."""
    with writing() as connection:
        declaring.declare(connection, current_project().id, body.name, body.type, body.many)
    return ProjectFields.model_validate(list_fields())


@endpoint("POST", "/projects/<project>/fields/remove", "admin", None, status=204)
def remove_field(body: FieldName) -> None:
    """Make a field an ordinary label again. Its known values are kept."""
    with writing() as connection:
        declaring.undeclare(connection, current_project().id, body.name)


@endpoint("POST", "/projects/<project>/fields/settings", "admin", ProjectFields)
def change_field_settings(body: FieldSettingsChange) -> ProjectFields:
    """Change the settings that are given."""
    with writing() as connection:
        declaring.change_settings(connection, current_project().id, **body.model_dump())
    return ProjectFields.model_validate(list_fields())


@endpoint("GET", "/projects/<project>/fields/report", "reviewer", MeasuredFields)
def field_report() -> MeasuredFields:
    """How well the live model answers held-out documents."""
    project = current_project()
    with reading() as connection:
        model = models.require_live(connection, project)
        found = recorded_report(current_site(), connection, project, model)
    if not found:
        raise ConflictError("The live model answers no fields. Make a label a field, and train.")
    return MeasuredFields(model=model.number, report=found)
