"""The pages that say what a deletion will take, and then make it."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spanloop.curating.deletion import (
    CHANGED,
    DeleteDocuments,
    DeleteProject,
    Deletion,
    Loss,
    UndoImport,
    chosen_ids,
)
from spanloop.curating.vast_deletion import QUICK_MATCHES, DeleteMatches
from spanloop.store import import_log
from spanloop.submitting import RowId

from . import outcomes
from .access import allow
from .context import current_project, current_user, reading
from .live import live_status
from .parsing import Filtering, from_fields

blueprint = Blueprint("deletion", __name__, url_prefix="/projects/<project>/delete")


class _Choice(Filtering):
    document: RowId | None = None


@blueprint.route("/documents", methods=["GET", "POST"])
@allow("admin")
def documents() -> ResponseReturnValue:
    choice, project = from_fields(_Choice, request.args), current_project()
    numbers = [choice.document] if choice.document else []
    with reading() as connection:
        wanted = choice.wanted(or_suggested=False)
        ids = chosen_ids(connection, project.id, current_user().id, wanted, (), numbers, QUICK_MATCHES + 1)
    title = "Delete this document" if len(ids) == 1 else "Delete these documents"
    back_to = url_for("documents.show", project=project.name, show="all")
    if len(ids) > QUICK_MATCHES:
        return _confirm_after_counting(choice, title, back_to)
    return _confirm(DeleteDocuments.of(ids), title, back_to)


@blueprint.route("/imports/<id:import_id>", methods=["GET", "POST"])
@allow("admin")
def undo_import(import_id: int) -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        first, *others = import_log.by_id(connection, project.id, import_id).files or ["no file"]
    title = f"Undo the import of {first}{f' and {len(others):,} more' if others else ''}"
    return _confirm(UndoImport(import_id=import_id), title, url_for("changes.show", project=project.name))


@blueprint.route("", methods=["GET", "POST"])
@allow("admin")
def project() -> ResponseReturnValue:
    name, deletion = current_project().name, DeleteProject()
    if request.method == "POST" and request.form.get("confirm", "").strip() == name:
        outcome = outcomes.start(deletion)
        flash(
            f"A job is deleting {name}. It is listed until that has ended."
            if outcome.job
            else outcome.message,
            "success",
        )
        return redirect(url_for("projects.index"), 303)
    problem = "That is not the project's name, so nothing was deleted."
    return _page(
        f"Delete the project {name}", _loss(deletion), url_for("changes.show", project=name), problem
    )


def _confirm(deletion: Deletion, title: str, back_to: str) -> ResponseReturnValue:
    loss = _loss(deletion)
    if request.method == "POST" and request.form.get("confirm") == str(loss.documents):
        deletion.keep_models = "keep_models" in request.form
        return outcomes.tell(outcomes.start(deletion), back_to)
    return _page(title, loss, back_to, CHANGED)


def _confirm_after_counting(choice: Filtering, title: str, back_to: str) -> ResponseReturnValue:
    deletion = DeleteMatches(
        user_id=current_user().id,
        wanted=choice.wanted(or_suggested=False),
        confirmed=request.form.get("confirm"),
        keep_models="keep_models" in request.form,
    )
    if request.method == "POST":
        outcome = outcomes.start(deletion)
        if deletion.confirmed is not None:
            return outcomes.tell(outcome, back_to)
        again = url_for(".documents", project=current_project().name, job=outcome.job, **choice.as_query())
        return redirect(again, 303)
    with reading() as connection:
        status = live_status(connection, "curate")
    count = status["watched"] and deletion.counted_by(status["watched"])
    return render_template(
        "delete.html",
        title=title,
        loss=count and count.loss,
        confirmation=count and count.confirmation,
        back_to=back_to,
        problem=None,
        more_than=QUICK_MATCHES,
        **status,
    )


def _loss(deletion: Deletion) -> Loss:
    with reading() as connection:
        return deletion.loss(connection, current_project().id)


def _page(title: str, loss: Loss, back_to: str, problem: str) -> ResponseReturnValue:
    refused = request.method == "POST"
    page = render_template(
        "delete.html", title=title, loss=loss, back_to=back_to, problem=refused and problem, watched=None
    )
    return page, 409 if refused else 200
