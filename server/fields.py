"""The pages for setting up fields, and their report."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from spanloop import charts
from spanloop.fields import declaring
from spanloop.fields.counting import count_found
from spanloop.fields.live import answerer_of
from spanloop.fields.report import ENOUGH_ANSWERS, FieldFigures, recorded_report, said
from spanloop.fields.values import FIELD_TYPES, FieldType
from spanloop.store import fields, labels, models

from .access import allow
from .context import current_project, current_site, reading, writing
from .parsing import from_fields

blueprint = Blueprint("fields", __name__, url_prefix="/projects/<project>/fields")


class FieldForm(BaseModel):
    name: str
    type: FieldType | None = None
    many: bool | None = None


class SettingsForm(BaseModel, allow_inf_nan=False):
    percent: float
    day_first: bool | None = None
    decimal_comma: bool | None = None
    second_opinion: bool = False


@blueprint.get("")
@allow("reviewer")
def show() -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        label_set, declared = labels.load(connection, project.id), fields.load(connection, project.id)
        sample = declaring.valued_sample(connection, label_set)
        answerer = answerer_of(current_site(), connection, project)
        undeclared = declaring.undeclared(connection, project.id)
        return render_template(
            "fields.html",
            fields=declared,
            proposed=fields.proposed(connection, project.id),
            found=count_found(declared, sample),
            sampled=len(sample),
            untrained=[
                name for name, field in declared.items() if not answerer or answerer.fields.get(name) != field
            ],
            others=[name for name in dict.fromkeys([*undeclared, *label_set.ids]) if name not in declared],
            settings=fields.settings(connection, project.id),
            conventions=declaring.conventions(connection, project.id),
            types=FIELD_TYPES,
        )


@blueprint.post("")
@allow("admin")
def declare() -> ResponseReturnValue:
    form = from_fields(FieldForm, request.form)
    with writing() as connection:
        field = declaring.declare(connection, current_project().id, form.name, form.type, form.many)
    return _done(f"{field.name} is a {field.type} field with {'many values' if field.many else 'one value'}.")


@blueprint.post("/remove")
@allow("admin")
def remove() -> ResponseReturnValue:
    name = from_fields(FieldForm, request.form).name
    with writing() as connection:
        declaring.undeclare(connection, current_project().id, name)
    return _done(f"{name} is an ordinary label again. Its known values are kept.")


@blueprint.post("/settings")
@allow("admin")
def change_settings() -> ResponseReturnValue:
    form = from_fields(SettingsForm, request.form)
    with writing() as connection:
        declaring.change_settings(
            connection,
            current_project().id,
            accuracy=form.percent / 100,
            **form.model_dump(exclude={"percent"}),
        )
    return _done("Saved the settings.")


@blueprint.get("/report")
@allow("reviewer")
def report() -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        found = recorded_report(current_site(), connection, project, models.live(connection, project))
    drawn = {
        name: _densities(name, own)
        for name, own in (found.fields if found else {}).items()
        if own.all["answers"]
    }
    return render_template("field_report.html", report=found, charts=drawn, enough=ENOUGH_ANSWERS, said=said)


def _densities(name: str, figures: FieldFigures) -> str:
    return charts.densities(
        {"right": figures.right_confidences, "wrong": figures.wrong_confidences},
        title=name,
        x_title="Confidence of the first answer",
        marks={} if figures.threshold is None else {"threshold": figures.threshold},
    )


def _done(message: str) -> ResponseReturnValue:
    flash(message, "success")
    return redirect(url_for(".show", project=current_project().name), 303)
