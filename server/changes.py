"""The Changes page: what was done to many documents at once, and undoing it."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from spanloop.curating.withdrawing import SetAside, is_half_undone, undoing
from spanloop.store import changes, import_log, jobs, members, totals, users
from spanloop.submitting import RowId

from . import outcomes
from .access import allow
from .context import current_project, current_user, reading
from .live import live_status
from .parsing import Filtering, from_fields

blueprint = Blueprint("changes", __name__, url_prefix="/projects/<project>/changes")

_LISTED = 30


class _Older(BaseModel):
    before_change: RowId | None = None
    before_import: RowId | None = None


@blueprint.get("")
@allow("reviewer")
def show() -> ResponseReturnValue:
    project, older = current_project(), from_fields(_Older, request.args)
    with reading() as connection:
        listed = changes.newest(connection, project.id, _LISTED + 1, older.before_change)
        return render_template(
            "changes.html",
            changes=listed,
            half_undone={each.id for each in listed if is_half_undone(connection, project.id, each)},
            imports=import_log.newest(connection, project.id, _LISTED + 1, older.before_import),
            imported=totals.by_import(connection, project.id),
            listed=_LISTED,
            last_job=next(iter(jobs.newest(connection, project.id, "curate", 1)), None),
            names=users.names(connection),
            people=[person.name for person in members.people_in(connection, project.id)],
            **live_status(connection),
        )


@blueprint.post("/<id:change>/undo")
@allow("reviewer")
def undo(change: int) -> ResponseReturnValue:
    """With the fields of a search, it goes back to that search."""
    project = current_project()
    with reading() as connection:
        operation = undoing(connection, project.id, current_user(), change)
    search = from_fields(Filtering, request.form).as_query() if "show" in request.form else {}
    back_to = url_for("search.show" if search else ".show", project=project.name, **search)
    return outcomes.tell(outcomes.start(operation), back_to)


@blueprint.post("/set-aside")
@allow("admin")
def set_aside() -> ResponseReturnValue:
    operation = SetAside(user_id=current_user().id, person=request.form.get("person", ""))
    return outcomes.tell(outcomes.start(operation), url_for(".show", project=current_project().name))
