"""The Models page: figures, retraining, cancelling, rolling back, and trying the live model."""

from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from spanloop import activity, schedule
from spanloop.errors import InputError
from spanloop.evaluation import ENOUGH_SPANS
from spanloop.excerpts import excerpt
from spanloop.spans import Suggestion
from spanloop.store import jobs, labels, models

from .access import allow
from .context import current_project, current_site, reading, writing
from .documents import live_status

blueprint = Blueprint("models", __name__, url_prefix="/projects/<project>")

_LISTED_MODELS = 20
_TRIAL_CHARACTERS = 20_000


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
            folder=live and site.models_folder / str(live.folder),
            history=models.newest(connection, project.id, _LISTED_MODELS),
            labels=list(label_set.ids),
            enough_spans=ENOUGH_SPANS,
            settings=site.settings,
            trial=_trial(connection),
            trial_characters=_TRIAL_CHARACTERS,
            **live_status(connection),
        )


def _trial(connection: Connection) -> dict[str, Any] | None:
    job_id = request.args.get("trial", 0, type=int)
    recent = jobs.newest(connection, current_project().id, "predict", 50) if job_id else []
    for job in recent:
        if job.id == job_id:
            text, spans = job.parameters["text"], [Suggestion(*span) for span in job.result or ()]
            waiting = job.state == "queued" and activity.worker_problem(
                connection, current_site().settings, job.lane
            )
            return {
                "text": text,
                "state": job.state,
                "problem": job.error or waiting,
                "pieces": excerpt(text, spans, len(text)),
            }
    return None


@blueprint.post("/models/train")
@allow("admin")
def train() -> ResponseReturnValue:
    with writing() as connection:
        schedule.request_training(connection, current_project().id, request.form.get("encoder", "").strip())
    return _back()


@blueprint.post("/models/<int(max=2147483647):number>/use")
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


@blueprint.post("/models/try")
@allow("reviewer")
def try_text() -> ResponseReturnValue:
    text = request.form.get("text", "").replace("\r\n", "\n")
    if len(text) > _TRIAL_CHARACTERS:
        raise InputError(
            f"Try at most {_TRIAL_CHARACTERS:,} characters here. `spanloop predict` takes whole files."
        )
    with writing() as connection:
        job_id = jobs.enqueue(connection, current_project().id, "predict", {"text": text})
    return _back(trial=job_id, _anchor="try")


@blueprint.post("/jobs/<id:job_id>/cancel")
@allow("admin")
def cancel(job_id: int) -> ResponseReturnValue:
    project = current_project()
    with writing() as connection:
        job = jobs.by_id(connection, job_id, project.id)
        jobs.cancel(connection, job.id)
    return (
        redirect(url_for("transfer.upload_form", project=project.name), 303)
        if job.kind == "import"
        else _back()
    )


def _back(**query: Any) -> ResponseReturnValue:
    return redirect(url_for(".show", project=current_project().name, **query), 303)
