"""The Mistakes page. Its keys call the API."""

from itertools import islice
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from spanloop.curating import mistakes
from spanloop.curating.mistakes import Mistake, Only
from spanloop.excerpts import excerpt
from spanloop.spans import Span
from spanloop.store import jobs, labels
from spanloop.store.documents import Document

from .access import allow
from .context import current_project, reading, writing
from .live import live_status
from .parsing import from_fields

blueprint = Blueprint("mistakes", __name__, url_prefix="/projects/<project>/mistakes")

_LISTED = 50
_AROUND_CHARACTERS = 140


class _Query(BaseModel):
    only: Only | None = None


@blueprint.get("")
@allow("reviewer")
def show() -> ResponseReturnValue:
    project, only = current_project(), from_fields(_Query, request.args).only
    with reading() as connection:
        label_set = labels.load(connection, project.id)
        found = list(islice(mistakes.open_mistakes(connection, label_set, only), _LISTED + 1))
        checks = jobs.newest(connection, project.id, "mistakes", 10)
        return render_template(
            "mistakes.html",
            rows=[_row(mistake, document) for mistake, document in found[:_LISTED]],
            more=len(found) > _LISTED,
            only=only,
            checked=next((job for job in checks if job.state == "done"), None),
            checking=any(job.finished_at is None for job in checks),
            too_few=mistakes.why_not_checkable(connection, project.id),
            labels=list(label_set.ids),
            **live_status(connection),
        )


def _row(mistake: Mistake, document: Document) -> dict[str, Any]:
    marked, proposed = (
        {Span(each.start, each.end, each.label) for each in phrases}
        for phrases in (mistake.marked, mistake.proposed)
    )
    start, end = min(span.start for span in marked | proposed), max(span.end for span in marked | proposed)
    now, fixed = (
        excerpt(document.text, spans, end - start + _AROUND_CHARACTERS, start) for spans in (marked, proposed)
    )
    return {"mistake": mistake, "now": now, "fixed": fixed}


@blueprint.post("")
@allow("reviewer")
def check() -> ResponseReturnValue:
    with writing() as connection:
        mistakes.request_check(connection, current_project().id)
    return redirect(url_for(".show", project=current_project().name), 303)
