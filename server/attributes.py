"""The forms for span attributes, which stand on the Labels page."""

from flask import Blueprint, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from spanloop import attribute_setup
from spanloop.wording import names_in

from .access import allow
from .context import current_project, writing

blueprint = Blueprint("attributes", __name__, url_prefix="/projects/<project>/attributes")


@blueprint.post("")
@allow("admin")
def change() -> ResponseReturnValue:
    project, name = current_project(), request.form.get("name", "")
    with writing() as connection:
        if "remove" in request.form:
            outcome = attribute_setup.remove(connection, project.id, name)
        else:
            outcome = attribute_setup.declare(
                connection, project.id, name, names_in(request.form.get("values", ""))
            )
    flash(outcome, "success")
    return redirect(url_for("labels.show", project=project.name), 303)
