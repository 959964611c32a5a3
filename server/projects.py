"""The list of projects, and making one."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spanloop.demo import DEMO_NAME, create_demo
from spanloop.labelling import create_project
from spanloop.store import members, totals
from spanloop.wording import names_in

from .access import allow
from .context import current_site, current_user, reading, writing

blueprint = Blueprint("projects", __name__)


@blueprint.get("/")
@allow("annotator")
def index() -> ResponseReturnValue:
    with reading() as connection:
        listed = [
            (project, totals.of_project(connection, project.id))
            for project in members.projects_of(connection, current_user())
        ]
    offer_demo = all(project.name != DEMO_NAME for project, _ in listed)
    return render_template("projects.html", listed=listed, offer_demo=offer_demo)


@blueprint.post("/projects")
@allow("admin")
def create() -> ResponseReturnValue:
    with writing() as connection:
        names = names_in(request.form.get("labels", ""))
        project = create_project(connection, request.form.get("name", ""), names)
    return redirect(url_for("transfer.upload_form", project=project.name), 303)


@blueprint.post("/demo")
@allow("admin")
def demo() -> ResponseReturnValue:
    project = create_demo(current_site().database)
    return redirect(url_for("documents.annotate", project=project.name), 303)
