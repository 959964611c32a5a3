"""The Search page: hits in their context, and labelling them in bulk."""

from typing import Annotated

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BeforeValidator

from spanloop.curating.bulk import LabelHits
from spanloop.curating.searching import search
from spanloop.store import changes, labels, members
from spanloop.submitting import RowId

from . import outcomes
from .access import allow
from .context import current_project, current_user, reading
from .parsing import Filtering, from_fields

blueprint = Blueprint("search", __name__, url_prefix="/projects/<project>/search")

_PAGE_DOCUMENTS = 50


class _Query(Filtering):
    cursor: RowId | None = None
    change: RowId | None = None
    """The labelling that was just done, to offer its undoing."""


class _Labelling(_Query):
    give: str
    every: bool = False
    overrule: bool = False
    hit: list[Annotated[tuple[RowId, int, int], BeforeValidator(lambda typed: typed.split(":"))]] = []  # noqa: RUF012


@blueprint.get("")
@allow("annotator")
def show() -> ResponseReturnValue:
    query, project, user = from_fields(_Query, request.args), current_project(), current_user()
    wanted = query.wanted(or_suggested=False)
    asked = wanted != Filtering().wanted(or_suggested=False)
    with reading() as connection:
        label_set = labels.load(connection, project.id)
        results, next_cursor = (
            search(connection, label_set, user.id, wanted, _PAGE_DOCUMENTS, query.cursor or 0)
            if asked
            else ([], None)
        )
        may_undo = query.change and user.at_least("reviewer")
        return render_template(
            "search.html",
            query=query,
            asked=asked,
            results=results,
            next_cursor=next_cursor,
            change=changes.by_id(connection, project.id, query.change or 0) if may_undo else None,
            labels=list(label_set.ids),
            people=[person.name for person in members.people_in(connection, project.id)],
        )


@blueprint.post("")
@allow("reviewer")
def label_hits() -> ResponseReturnValue:
    form = from_fields(_Labelling, request.form)
    back = {"project": current_project().name, "cursor": form.cursor, **form.as_query()}
    if not (form.every or form.hit):  # an error would go back to the page without its search
        flash("No hit is ticked. Tick at least one.", "error")
        return redirect(url_for(".show", **back), 303)
    outcome = outcomes.start(
        LabelHits(
            user_id=current_user().id,
            label=form.give,
            wanted=form.wanted(or_suggested=False),
            hits=None if form.every else form.hit,
            overrule=form.overrule,
        )
    )
    return outcomes.tell(outcome, url_for(".show", change=outcome.change, **back))
