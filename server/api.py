"""The REST API, which the annotation screen uses too."""

import random
from typing import Annotated, Any, TypeVar

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import Connection

from spanloop import activity, handout, memory
from spanloop.errors import InputError
from spanloop.store import documents, labels, phrases, queue, reviews
from spanloop.submitting import RowId, Submission, submit

from .access import allow
from .context import current_project, current_site, current_user, reading, writing

blueprint = Blueprint("api", __name__, url_prefix="/api")

Body = TypeVar("Body", bound=BaseModel)


class NextRequest(BaseModel, strict=True, extra="forbid"):
    exclude: Annotated[list[RowId], Field(max_length=1000)] = []
    skipped: bool = False


def _body(shape: type[Body]) -> Body:
    try:
        return shape.model_validate_json(request.get_data() or b"{}")
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, each['loc'])) or 'The body'}: {each['msg']}." for each in error.errors()[:5]
        )
        raise InputError(" ".join(problems)) from None


@blueprint.get("/session")
@allow("annotator")
def whoami() -> ResponseReturnValue:
    user = current_user()
    return {"user": {"id": user.id, "name": user.name, "role": user.role}, "csrf_token": generate_csrf()}


@blueprint.post("/projects/<project>/next")
@allow("annotator")
def next_task() -> ResponseReturnValue:
    body = _body(NextRequest)
    view = handout.next_document(
        current_site().database,
        current_project(),
        current_user(),
        random.Random(),
        body.exclude,
        skipped=body.skipped,
    )
    return view or ("", 204)


@blueprint.post("/projects/<project>/documents/<id:document_id>/open")
@allow("annotator")
def open_document(document_id: int) -> ResponseReturnValue:
    return handout.open_document(current_site().database, current_project(), current_user(), document_id)


@blueprint.post("/projects/<project>/reviews")
@allow("annotator")
def add_review() -> ResponseReturnValue:
    submission = _body(Submission)
    revision = submit(current_site().database, current_project().id, current_user(), submission)
    return {"document": submission.document, "revision": revision}


@blueprint.post("/projects/<project>/leases")
@allow("annotator")
def renew_leases() -> ResponseReturnValue:
    with writing() as connection:
        queue.renew(connection, current_project().id, current_user().id)
    return "", 204


@blueprint.get("/projects/<project>/progress")
@allow("annotator")
def progress() -> ResponseReturnValue:
    project, user = current_project(), current_user()
    with reading() as connection:
        counts = documents.count(connection, project.id)
        waiting = queue.waiting(connection, project.id, user.id)
        return {
            "documents": counts.documents,
            "reviewed": counts.done,
            "queued": counts.queued,
            "mine": reviews.count_by_person(connection, project.id, user.id),
            "skipped": waiting.skipped,
            "empty": handout.why_empty(counts, waiting),
            "model": project.live_model,
            "activity": _activity(connection),
        }


def _activity(connection: Connection) -> list[dict[str, Any]]:
    found = activity.notices(connection, current_project(), current_site().settings)
    return [{"level": notice.level, "text": notice.text, "progress": notice.progress} for notice in found]


@blueprint.get("/projects/<project>/phrases")
@allow("annotator")
def earlier_decisions() -> ResponseReturnValue:
    key = memory.phrase_key(request.args.get("text", ""))
    with reading() as connection:
        label_set = labels.load(connection, current_project().id)
        found = [
            each
            for each in phrases.with_leads(connection, label_set, [memory.lead(key)])
            if each.phrase == key
        ]
    found.sort(key=lambda decision: -decision.accepted)
    return {
        "decisions": [
            {"label": each.label, "accepted": each.accepted, "rejected": each.rejected} for each in found
        ]
    }
