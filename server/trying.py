"""The Try it page."""

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue

from spanloop import limits
from spanloop.store import labels

from .access import allow
from .context import current_project, reading

blueprint = Blueprint("trying", __name__, url_prefix="/projects/<project>")


@blueprint.get("/try")
@allow("annotator")
def show() -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        names = list(labels.load(connection, project.id).ids)
    return render_template(
        "try.html",
        labels=names,
        api=url_for("api.predict", project=project.name).removesuffix("/predict"),
        most_bytes=limits.REQUEST_BYTES,
        most_pages=limits.TRIED_PAGES,
    )
