"""One document with its history."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from spanloop.curating import history
from spanloop.excerpts import excerpt
from spanloop.handout import may_open
from spanloop.queries import as_typed
from spanloop.store import documents, labels

from .access import allow
from .context import current_project, current_user, reading, writing

blueprint = Blueprint("history", __name__, url_prefix="/projects/<project>/documents/<id:document>")

_SHOWN_CHARACTERS = 3000


@blueprint.get("")
@allow("annotator")
def show(document: int) -> ResponseReturnValue:
    user = current_user()
    with reading() as connection:
        label_set = labels.load(connection, current_project().id)
        found = documents.by_id(connection, label_set, document)
        entries = history.history(connection, label_set, found, user)
        confirmed = history.confirmed_values(connection, label_set, found, user)
    final = found.final
    return render_template(
        "history.html",
        document=found,
        meta=[f"{key}={as_typed(value)}" for key, value in found.meta.items()],
        state=final.state,
        pieces=excerpt(found.text, final.known.spans, _SHOWN_CHARACTERS),
        entries=[(entry, history.may_restore(entry, found, user)) for entry in entries],
        confirmed=confirmed,
        may_open=may_open(found, user),
        labels=list(label_set.ids),
    )


@blueprint.post("/revisions/<id:review>/restore")
@allow("annotator")
def restore(document: int, review: int) -> ResponseReturnValue:
    project = current_project()
    with writing() as connection:
        message = history.restore(connection, project.id, current_user(), document, review)
    flash(message, "success")
    return redirect(url_for(".show", project=project.name, document=document), 303)
