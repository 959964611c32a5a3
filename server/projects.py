"""The list of projects, and making one."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spanloop.demo import DEMO_NAME, create_demo
from spanloop.store import documents, labels, projects

from .access import allow
from .context import current_site, reading, writing
from .transfer import typed_labels

blueprint = Blueprint("projects", __name__)


@blueprint.get("/")
@allow("annotator")
def index() -> ResponseReturnValue:
    with reading() as connection:
        listed = [
            (project, documents.count(connection, project.id)) for project in projects.listing(connection)
        ]
    offer_demo = all(project.name != DEMO_NAME for project, _ in listed)
    return render_template("projects.html", listed=listed, offer_demo=offer_demo)


@blueprint.post("/projects")
@allow("admin")
def create() -> ResponseReturnValue:
    with writing() as connection:
        project = projects.create(connection, request.form.get("name", ""))
        for name in typed_labels():
            labels.add(connection, project.id, name)
    return redirect(url_for("transfer.upload_form", project=project.name), 303)


@blueprint.post("/demo")
@allow("admin")
def demo() -> ResponseReturnValue:
    project = create_demo(current_site().database)
    return redirect(url_for("documents.annotate", project=project.name), 303)
