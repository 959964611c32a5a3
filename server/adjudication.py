"""The reviewer's queue, and the page on which a document is settled."""

from collections.abc import Iterable
from itertools import count, pairwise, takewhile
from typing import Annotated, Any

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field
from werkzeug.datastructures import MultiDict

from spanloop import adjudication, limits
from spanloop.adjudication import Answer, Difference, Settlement
from spanloop.excerpts import Piece, excerpt
from spanloop.proposals import ShownSpan
from spanloop.spans import Span
from spanloop.store import attention, labels, totals

from .access import allow
from .context import current_project, current_site, current_user, reading
from .parsing import from_fields

blueprint = Blueprint("adjudication", __name__, url_prefix="/projects/<project>/review")

_PAGE_ROWS = 50
_CONTEXT_CHARACTERS = 70
_SHOWN_CHARACTERS = 20_000
_MOST_DIFFERENCES = 1000  # each needs an answer before any is saved


class _Place(BaseModel):
    after: Annotated[int, Field(ge=0, le=limits.ROW_ID)] = 0


@blueprint.get("")
@allow("reviewer")
def queue() -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        ids = attention.queued(
            connection, project.id, from_fields(_Place, request.args).after, _PAGE_ROWS + 1
        )
        return render_template(
            "review_queue.html",
            cases=adjudication.cases(connection, project.id, ids[:_PAGE_ROWS]),
            more=len(ids) > _PAGE_ROWS,
            counts=totals.of_project(connection, project.id),
            commented=attention.count_commented(connection, project.id),
        )


@blueprint.get("/next")
@allow("reviewer")
def onward() -> ResponseReturnValue:
    return _go_on(from_fields(_Place, request.args).after)


@blueprint.get("/<id:document>")
@allow("reviewer")
def settle(document: int) -> ResponseReturnValue:
    with reading() as connection:
        case = adjudication.case(connection, current_project().id, document)
        names = list(labels.load(connection, current_project().id).ids)
    if len(case.differences) > _MOST_DIFFERENCES:
        flash(f"The reviews differ in {len(case.differences):,} places, too many to list. Settle them here.")
        return redirect(url_for("documents.annotate", project=current_project().name, document=document), 303)
    return render_template(
        "settle.html",
        case=case,
        labels=names,
        differences=[[_shown(case.text, each, one) for one in each.answers] for each in case.differences],
        whole=_pieces(case.text, case.agreed, 0, len(case.text)),
    )


@blueprint.post("/<id:document>")
@allow("reviewer")
def rule(document: int) -> ResponseReturnValue:
    # Each difference is a group of radio buttons, and so has a name of its own.
    choices = takewhile(bool, (request.form.get(f"choice-{number}", "") for number in count()))
    fields = MultiDict([*request.form.items(), *(("choices", choice) for choice in choices)])
    settlement = from_fields(Settlement, fields)
    adjudication.settle(current_site().database, current_project().id, current_user(), document, settlement)
    return _go_on(document)


def _go_on(after: int) -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        for document in attention.queued(connection, project.id, after, 1):
            return redirect(url_for(".settle", project=project.name, document=document), 303)
    return redirect(url_for(".queue", project=project.name), 303)


def _shown(text: str, difference: Difference, answer: Answer) -> dict[str, Any]:
    """Marks can't show values or spans that overlap, so those are spelt out too."""
    start, end = max(difference.start - _CONTEXT_CHARACTERS, 0), difference.end + _CONTEXT_CHARACTERS
    tangled = any(later.start < span.end for span, later in pairwise(answer.spans))
    details = [
        " · ".join([f"“{text[span.start : span.end][:80]}”", span.label, *(span.model_extra or {}).values()])
        for span in answer.spans
        if tangled or span.model_extra
    ]
    return dict(answer) | {"pieces": _pieces(text, answer.spans, start, end), "details": details}


def _pieces(text: str, spans: Iterable[ShownSpan], start: int, end: int) -> list[Piece]:
    moved = [Span(span.start - start, span.end - start, span.label) for span in spans]
    length = min(end - start, _SHOWN_CHARACTERS)
    # One character more than is shown lets the excerpt see that the text goes on.
    return [Piece("…" if start else ""), *excerpt(text[start : start + length + 1], moved, length)]
