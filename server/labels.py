"""The Labels page, which also holds the project's guidelines."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spanloop import labelling
from spanloop.exporting import unknown_in_reviews
from spanloop.store import labels, projects

from .access import allow
from .context import current_project, reading, writing

blueprint = Blueprint("labels", __name__, url_prefix="/projects/<project>/labels")


@blueprint.get("")
@allow("annotator")
def show() -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        label_set = labels.load(connection, project.id)
        _, unknown = unknown_in_reviews(connection, label_set, label_set.all)
        reviewed = labelling.has_reviews(connection, project.id)
    return render_template("labels.html", labels=list(label_set.ids), unknown=unknown, reviewed=reviewed)


@blueprint.post("")
@allow("admin")
def add() -> ResponseReturnValue:
    absent = {"absent": True, "unknown": False}.get(request.form.get("earlier", ""))
    with writing() as connection:
        outcome = labelling.add_label(connection, current_project().id, request.form.get("name", ""), absent)
    return _done(outcome)


@blueprint.post("/rename")
@allow("admin")
def rename() -> ResponseReturnValue:
    with writing() as connection:
        old, new = request.form.get("old", ""), request.form.get("name", "")
        labelling.rename_label(connection, current_project().id, old, new)
    return _done("Renamed the label, in every review and model.")


@blueprint.post("/guidelines")
@allow("admin")
def set_guidelines() -> ResponseReturnValue:
    guidelines = request.form.get("guidelines", "").replace("\r\n", "\n").strip()
    with writing() as connection:
        projects.change(connection, current_project().id, guidelines=guidelines)
    return _done("Saved the guidelines.")


def _done(message: str) -> ResponseReturnValue:
    flash(message, "success")
    return redirect(url_for(".show", project=current_project().name), 303)
