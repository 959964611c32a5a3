"""A project's ranked documents, and its annotation screen."""

from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from spanloop.excerpts import excerpt
from spanloop.handout import may_open
from spanloop.queries import Phrase
from spanloop.ranking.reasons import explain
from spanloop.store import browsing, documents, labels, members, predictions, totals
from spanloop.store.filters import Show
from spanloop.store.labels import LabelSet
from spanloop.suggesting import combine

from .access import allow
from .context import current_project, current_user, reading
from .live import live_status
from .parsing import Filtering, from_fields

blueprint = Blueprint("documents", __name__, url_prefix="/projects/<project>")

_PAGE_ROWS = 50
_EXCERPT_CHARACTERS = 280


class _Query(Filtering):
    show: Show = "queue"


@blueprint.get("")
@allow("annotator")
def show() -> ResponseReturnValue:
    project = current_project()
    query = from_fields(_Query, request.args)
    wanted = query.wanted()
    page = min(max(request.args.get("page", 1, type=int), 1), 10**9)
    with reading() as connection:
        label_set = labels.load(connection, project.id)
        counts = totals.of_project(connection, project.id)
        if "show" not in request.args and counts.documents and not counts.queued:
            query.show = "all"
            return redirect(url_for(".show", project=project.name, **query.as_query()))
        offset = (page - 1) * _PAGE_ROWS
        ids = browsing.matching_ids(connection, label_set, current_user().id, wanted, offset, _PAGE_ROWS + 1)
        return render_template(
            "documents.html",
            rows=_rows(connection, label_set, ids[:_PAGE_ROWS], wanted.search),
            more=len(ids) > _PAGE_ROWS,
            page=page,
            query=query,
            people=[person.name for person in members.people_in(connection, project.id)],
            assignees=[
                each.user.name for each in members.listing(connection, project.id) if each.user.active
            ],
            counts=counts,
            labels=list(label_set.ids),
            **live_status(connection),
        )


def _rows(connection: Connection, label_set: LabelSet, ids: list[int], search: str) -> list[dict[str, Any]]:
    stored = predictions.of_documents(connection, label_set, ids)
    phrase = Phrase(search) if search else None
    rows = {}
    for document in documents.by_ids(connection, label_set, ids):
        final = document.final
        suggested = final.state == "unlabelled" and not document.held_out
        spans = combine(stored[document.id])[0] if suggested else final.known.spans
        first_hit = next(phrase.hits(document.text), (0, 0))[0] if phrase else 0
        reason = next((each.reason for each in stored[document.id] if each.model), None)
        rows[document.id] = {
            "document": document.id,
            "id": document.key,
            "pieces": excerpt(document.text, spans, _EXCERPT_CHARACTERS, first_hit),
            "suggested": suggested,
            "why": None if reason is None else explain(reason, label_set.names),
            "state": final.state,
            "held_out": document.held_out,
            "may_open": may_open(document, current_user()),
        }
    return [rows[document_id] for document_id in ids]


@blueprint.get("/annotate")
@allow("annotator")
def annotate() -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        names = list(labels.load(connection, project.id).ids)
    api = url_for("api.next_task", project=project.name).removesuffix("/next")
    return render_template("annotate.html", labels=names, api=api)
