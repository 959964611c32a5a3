"""Taking documents from the queue, and reviewing them."""

import random
from typing import Annotated, Any

from flask_wtf.csrf import generate_csrf
from pydantic import BaseModel, Field

from spanloop import activity, handout, memory
from spanloop.handout import View
from spanloop.store import labels, phrases, queue, totals
from spanloop.store.users import Role
from spanloop.submitting import RowId, Submission, submit

from ..context import current_project, current_site, current_user, reading, writing
from .routing import endpoint


class Person(BaseModel):
    id: int
    name: str
    role: Role


class Session(BaseModel):
    user: Person
    csrf_token: str


@endpoint("GET", "/session", "annotator", Session)
def whoami() -> Session:
    """Who is asking."""
    return Session(user=Person.model_validate(current_user()._asdict()), csrf_token=generate_csrf())


class NextRequest(BaseModel, strict=True, extra="forbid"):
    exclude: Annotated[list[RowId], Field(max_length=1000)] = []
    skipped: bool = False


@endpoint("POST", "/projects/<project>/next", "annotator", View, may_be_empty=True)
def next_task(body: NextRequest) -> View | None:
    """Lease the next document, or get again the one that you hold."""
    return handout.next_document(
        current_site().database,
        current_project(),
        current_user(),
        random.Random(),
        body.exclude,
        skipped=body.skipped,
    )


@endpoint("POST", "/projects/<project>/documents/<id:document>/open", "annotator", View)
def open_document(document: int) -> View:
    """Get one document to review, and lease it if it is still in the queue."""
    return handout.open_document(current_site().database, current_project(), current_user(), document)


class Receipt(BaseModel):
    document: int
    revision: int


@endpoint("POST", "/projects/<project>/reviews", "annotator", Receipt)
def add_review(body: Submission) -> Receipt:
    """Store a review. It is on disk when this answers."""
    revision = submit(current_site().database, current_project().id, current_user(), body)
    return Receipt(document=body.document, revision=revision)


@endpoint("POST", "/projects/<project>/leases", "annotator", None)
def renew_leases() -> None:
    """Keep the documents that you hold for ten more minutes."""
    with writing() as connection:
        queue.renew(connection, current_project().id, current_user().id)


class Notice(BaseModel):
    level: str
    text: str
    progress: float | None


class Progress(BaseModel):
    documents: int
    reviewed: int
    queued: int
    mine: int
    skipped: int
    empty: str | None = Field(description="Why `next` has nothing for you.")
    model: int | None
    activity: list[Notice]


@endpoint("GET", "/projects/<project>/progress", "annotator", Progress)
def progress() -> Progress:
    """Counts, jobs under way, and anything that holds the project up."""
    project, user = current_project(), current_user()
    with reading() as connection:
        counts = totals.of_project(connection, project.id)
        waiting = queue.waiting(connection, project.id, user.id)
        notices = activity.notices(connection, project, current_site().settings)
        return Progress(
            documents=counts.documents,
            reviewed=counts.done,
            queued=counts.queued,
            mine=totals.work_of(connection, project.id, user.id).reviewed,
            skipped=waiting.skipped,
            empty=handout.why_empty(counts, waiting),
            model=project.live_model,
            activity=[Notice.model_validate(notice._asdict()) for notice in notices],
        )


class Phrase(BaseModel):
    text: str = ""


class Decision(BaseModel):
    label: str
    accepted: int
    rejected: int


class Decisions(BaseModel):
    decisions: list[Decision]


@endpoint("GET", "/projects/<project>/phrases", "annotator", Decisions)
def earlier_decisions(query: Phrase) -> dict[str, Any]:
    """How often a phrase was accepted and rejected with each label."""
    key = memory.phrase_key(query.text)
    with reading() as connection:
        label_set = labels.load(connection, current_project().id)
        found = [
            each
            for each in phrases.with_leads(connection, label_set, [memory.lead(key)])
            if each.phrase == key
        ]
    found.sort(key=lambda decision: -decision.accepted)
    return {"decisions": [Decision.model_validate(each._asdict()) for each in found]}
