"""The Field review page."""

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue

from spanloop.store import fields, labels

from .access import allow
from .context import current_project, reading

blueprint = Blueprint("field_review", __name__, url_prefix="/projects/<project>")


@blueprint.get("/field-review")
@allow("annotator")
def show() -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        return render_template(
            "field_review.html",
            has_fields=bool(fields.load(connection, project.id)),
            labels=list(labels.load(connection, project.id).ids),
            api=url_for("api.next_fields", project=project.name).removesuffix("/field-review/next"),
        )
