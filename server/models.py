"""The Models page: figures, retraining, cancelling and rolling back."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spanloop import schedule
from spanloop.evaluation import ENOUGH_SPANS
from spanloop.store import jobs, labels, models

from .access import allow
from .context import current_project, current_site, reading, writing
from .live import live_status

blueprint = Blueprint("models", __name__, url_prefix="/projects/<project>")

_LISTED_MODELS = 20


@blueprint.get("/models")
@allow("reviewer")
def show() -> ResponseReturnValue:
    project, site = current_project(), current_site()
    with reading() as connection:
        label_set = labels.load(connection, project.id)
        live = models.live(connection, project)
        return render_template(
            "models.html",
            live=live,
            scores=live and live.named_scores(label_set),
            history=models.newest(connection, project.id, _LISTED_MODELS),
            labels=list(label_set.ids),
            enough_spans=ENOUGH_SPANS,
            settings=site.settings,
            **live_status(connection),
        )


@blueprint.post("/models/train")
@allow("admin")
def train() -> ResponseReturnValue:
    encoder = request.form.get("encoder", "").strip()
    with writing() as connection:
        schedule.request_training(
            connection, current_project().id, encoder, thorough="thorough" in request.form
        )
    return _back()


@blueprint.post("/models/<number:number>/use")
@allow("admin")
def use(number: int) -> ResponseReturnValue:
    with writing() as connection:
        models.choose(connection, current_project().id, number)
    flash(f"Model {number} is live, and stays so until a newer one is clearly better.", "success")
    return _back()


@blueprint.post("/models/follow-newest")
@allow("admin")
def follow_newest() -> ResponseReturnValue:
    with writing() as connection:
        models.unchoose(connection, current_project().id)
    flash("The next model goes live unless it is worse.", "success")
    return _back()


@blueprint.post("/jobs/<id:job>/cancel")
@allow("admin")
def cancel(job: int) -> ResponseReturnValue:
    project = current_project()
    with writing() as connection:
        kind = jobs.by_id(connection, job, project.id).kind
        jobs.cancel(connection, job)
    page = {"import": "transfer.upload_form", "export": "transfer.export_form"}.get(kind, ".show")
    return redirect(url_for(page, project=project.name), 303)


def _back() -> ResponseReturnValue:
    return redirect(url_for(".show", project=current_project().name), 303)
