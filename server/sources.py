"""The Sources page, and the editor with its preview."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Blueprint, abort, flash, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spanloop import activity
from spanloop.errors import ConflictError, InputError, NotFoundError
from spanloop.evaluation import ENOUGH_SPANS
from spanloop.sources import managing, reporting
from spanloop.sources.definitions import TITLES
from spanloop.store import jobs, labels, sources

from . import source_form
from .access import allow
from .context import current_project, current_site, reading, writing
from .live import live_status

blueprint = Blueprint("sources", __name__, url_prefix="/projects/<project>/sources")


@blueprint.get("")
@allow("reviewer")
def show() -> ResponseReturnValue:
    with reading() as connection:
        label_set = labels.load(connection, current_project().id)
        return render_template(
            "sources.html",
            sources=reporting.described(connection, label_set),
            labels=list(label_set.ids),
            titles=TITLES,
            enough_spans=ENOUGH_SPANS,
            **live_status(connection),
        )


@blueprint.get("/edit")
@allow("admin")
def edit() -> ResponseReturnValue:
    """`?source=` names a stored one, and `?kind=` starts a new one."""
    stored = _stored()
    values = source_form.filled(stored) if stored else {"kind": request.args.get("kind"), "teaches": True}
    if values["kind"] not in TITLES or values["kind"] == "import":
        raise NotFoundError("There is no editor for this kind of source.")
    with reading() as connection:
        names = list(labels.load(connection, current_project().id).ids)
    title = TITLES[values["kind"]]
    return render_template("source_editor.html", form=values, title=title, labels=names, source=_source_id())


@blueprint.post("/edit")
@allow("admin")
def save() -> ResponseReturnValue:
    project = current_project()
    with _beside_the_form():
        draft = source_form.submitted(_stored())
        with writing() as connection:
            if source_id := _source_id():
                managing.replace(connection, project.id, source_id, draft)
            else:
                managing.add(connection, project.id, draft)
    flash("Saved the source.", "success")
    return {"next": url_for(".show", project=project.name)}


@blueprint.post("/preview")
@allow("admin")
def start_preview() -> ResponseReturnValue:
    project = current_project()
    with _beside_the_form():
        draft = source_form.submitted(_stored())
    with writing() as connection:
        # The editor asks at every pause in typing, and only its last question matters.
        earlier = jobs.find(connection, project.id, request.args.get("after", 0, type=int))
        if earlier and earlier.kind == "match":
            jobs.cancel(connection, earlier.id)
        job_id = jobs.enqueue(connection, project.id, "match", draft.model_dump())
    return {"job": job_id, "next": url_for(".preview", project=project.name, job=job_id)}


@blueprint.get("/preview/<id:job>")
@allow("admin")
def preview(job: int) -> ResponseReturnValue:
    """202 while there is more to wait for."""
    with reading() as connection:
        found = jobs.by_id(connection, job, current_project().id)
        if found.kind != "match":
            raise NotFoundError(f"Job {job} is no preview.")
        label_set = labels.load(connection, found.project_id)
        waits = found.state == "queued"
        page = render_template(
            "source_preview.html",
            job=found,
            problem=activity.worker_problem(connection, current_site().settings, found.lane)
            if waits
            else found.error,
            summary=found.result and reporting.preview_summary(found.result),
            samples=list(reporting.samples(connection, label_set, found.result)) if found.result else [],
            labels=list(label_set.ids),
        )
    return page, 200 if found.finished_at else 202


@blueprint.post("/<id:source>")
@allow("admin")
def change(source: int) -> ResponseReturnValue:
    project = current_project()
    with writing() as connection:
        match request.form.get("action"):
            case "teach" | "suggest" as action:
                managing.set_teaching(connection, project.id, source, action == "teach")
            case "retry":
                managing.retry(connection, project.id, source)
            case "remove":
                flash(managing.remove(connection, project.id, source), "success")
            case _:
                raise InputError("Say what to do with the source.")
    return redirect(url_for(".show", project=project.name), 303)


def _source_id() -> int | None:
    return request.args.get("source", type=int)


def _stored() -> dict[str, Any] | None:
    if not (source_id := _source_id()):
        return None
    with reading() as connection:
        label_set = labels.load(connection, current_project().id)
        return managing.draft_of(connection, sources.by_id(connection, label_set, source_id))


@contextmanager
def _beside_the_form() -> Iterator[None]:
    """The editor shows the message in place, so that nothing typed or chosen is lost."""
    try:
        yield
    except (InputError, ConflictError) as error:
        abort(make_response({"problem": str(error)}, 200))
