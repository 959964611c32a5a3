"""The Labels page, which also holds the project's guidelines."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spanloop import labelling
from spanloop.curating.relabelling import ChangeLabel
from spanloop.store import checks, labels, projects

from . import outcomes
from .access import allow
from .context import current_project, current_user, reading, writing
from .parsing import from_fields

blueprint = Blueprint("labels", __name__, url_prefix="/projects/<project>/labels")

_MOST_COUNTED = 10_000


@blueprint.get("")
@allow("annotator")
def show() -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        label_set = labels.load(connection, project.id)
        return render_template(
            "labels.html",
            labels=list(label_set.ids),
            former={
                name: label_set.names[label.id] if label.merged_into else None
                for name, label in label_set.former.items()
                if label.fate != "undone"
            },
            unknown=checks.count_unread_up_to(connection, label_set, _MOST_COUNTED + 1),
            most_counted=_MOST_COUNTED,
            checking=checks.count(connection, label_set),
            reviewed=labelling.has_reviews(connection, project.id),
            attributes=label_set.attributes,
        )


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
        outcome = labelling.rename_label(connection, current_project().id, old, new)
    return _done(outcome)


@blueprint.post("/change")
@allow("admin")
def change() -> ResponseReturnValue:
    operation = from_fields(ChangeLabel, request.form)
    operation.user_id = current_user().id
    return outcomes.tell(outcomes.start(operation), url_for(".show", project=current_project().name))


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
