"""Handing a document to a person, with everything that the annotation screen shows."""

import random
from collections.abc import Collection
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from spanloop import memory
from spanloop.errors import ForbiddenError
from spanloop.reviews import OPEN_STATES, Origin, Review, Status, latest_verdicts
from spanloop.spans import Span, Suggestion
from spanloop.store import documents, labels, models, phrases, predictions, queue, users
from spanloop.store.database import Database
from spanloop.store.documents import Counts, Document
from spanloop.store.labels import LabelSet
from spanloop.store.projects import Project
from spanloop.store.users import User
from spanloop.suggesting import combine
from spanloop.wording import counted

HELD_OUT_WANTED = 200
_HELD_OUT_SHARE = 1 / 6
_HELD_OUT_SHARE_LATER = 1 / 50

_HELD_OUT_NOTICE = (
    "This document measures the model, so it has no suggestions: "
    "people tend to accept what they are shown, which would flatter the score."
)
_RULING_NOTICE = "Others have reviewed this document. What you save here becomes its final labels."
_RULED_NOTICE = "A reviewer has settled this document, so your changes won't count. To reopen it, flag it."


class ShownSpan(BaseModel):
    start: int
    end: int
    label: str


class Proposal(ShownSpan):
    confidence: float | None
    source: str


class ConfirmedSpan(ShownSpan):
    origin: Origin


class Comment(BaseModel):
    by: str
    text: str


class View(BaseModel):
    """A document as one person gets it to review."""

    document: int
    id: str | int
    text: str
    meta: dict[str, Any]
    labels: list[str]
    held_out: bool
    notice: str | None
    suggestions: list[Proposal]
    alternatives: list[Proposal]
    model: int | None
    revision: int
    ruling: bool
    spans: list[ConfirmedSpan] | None
    rejected: list[ShownSpan]
    status: Status | None
    comments: list[Comment]


def next_document(
    database: Database,
    project: Project,
    user: User,
    chance: random.Random,
    exclude: Collection[int] = (),
    *,
    skipped: bool = False,
) -> View | None:
    with database.write() as connection:
        document_id = queue.claim(
            connection, project.id, user.id, _kinds(connection, project, chance), exclude, skipped=skipped
        )
    if document_id is None:
        return None
    with database.read() as connection:
        label_set = labels.load(connection, project.id)
        return _view(
            connection, project, label_set, documents.by_id(connection, label_set, document_id), user
        )


def open_document(database: Database, project: Project, user: User, document_id: int) -> View:
    with database.write() as connection:
        queue.claim_document(connection, project.id, user.id, document_id)
    with database.read() as connection:
        label_set = labels.load(connection, project.id)
        document = documents.by_id(connection, label_set, document_id)
        if not may_open(document, user):
            raise ForbiddenError(
                "Someone else has reviewed this document. A reviewer or an admin can change it."
            )
        return _view(connection, project, label_set, document, user)


def may_open(document: Document, user: User) -> bool:
    return (
        user.at_least("reviewer")
        or document.final.state in OPEN_STATES
        or user.id in latest_verdicts(document.reviews)
    )


def why_empty(counts: Counts, waiting: queue.Waiting) -> str | None:
    """Why a person would be handed nothing, or None if they would get a document."""
    if not counts.documents:
        return "This project has no documents yet. An admin can add some on the Upload page."
    if not counts.queued:
        return "Every document has been reviewed. An admin can export them, or upload more."
    if counts.queued > waiting.skipped + waiting.with_others:
        return None
    reasons = []
    if waiting.skipped:
        reasons.append(f"{counted(waiting.skipped, 'document')} that you skipped")
    if waiting.with_others:
        reasons.append(
            f"{counted(waiting.with_others, 'document')} held by others, "
            f"free again after {queue.LEASE_SECONDS // 60} idle minutes"
        )
    return f"The queue has only {', and '.join(reasons)}."


def _kinds(connection: Connection, project: Project, chance: random.Random) -> list[queue.Kind]:
    draw = chance.random()
    held_out_first = draw < _HELD_OUT_SHARE_LATER or (
        draw < _HELD_OUT_SHARE
        and documents.count_labelled(connection, project.id, held_out=True, most=HELD_OUT_WANTED)
        < HELD_OUT_WANTED
    )
    return ["held_out", "review"] if held_out_first else ["review", "held_out"]


def _view(
    connection: Connection, project: Project, label_set: LabelSet, document: Document, user: User
) -> View:
    verdicts = latest_verdicts(document.reviews)
    own = verdicts.get(user.id)
    ruling = user.at_least("reviewer") and any(author != user.id for author in verdicts)
    visible = list(verdicts.values()) if ruling else [own] if own else []
    suggestions, alternatives, model = _proposals(
        connection, project, label_set, document, reviewed=bool(visible)
    )
    spans = None
    if visible:
        final = document.final
        # Of a dispute, a reviewer gets what was agreed, and the rest one key away.
        if ruling and final.state != "flagged":
            spans = {span: final.details[span] for span in final.known.spans}
            alternatives = [Suggestion(*span, None, "review") for span in final.known.disputed]
        else:
            spans = dict(next((each for each in visible if each.status == "flagged"), visible[0]).spans)

    notice = _RULING_NOTICE if ruling else _HELD_OUT_NOTICE if document.held_out else None
    if own and not ruling and any(review.ruling and review.author != user.id for review in document.reviews):
        notice = _RULED_NOTICE
    mine = [review for review in document.reviews if review.author == user.id]
    view = {
        "document": document.id,
        "id": document.key,
        "text": document.text,
        "meta": document.meta,
        "labels": list(label_set.ids),
        "held_out": document.held_out,
        "notice": notice,
        "suggestions": [span._asdict() for span in suggestions],
        "alternatives": [span._asdict() for span in alternatives],
        "model": model,
        "revision": len(document.reviews),
        "ruling": ruling,
        "spans": None
        if spans is None
        else [span._asdict() | {"origin": spans[span].origin} for span in sorted(spans)],
        "rejected": [span._asdict() for span in sorted(_rejected(visible) - set(spans or ()))],
        "status": own.status if own else mine[-1].status if mine else None,
        "comments": _comments(connection, visible),
    }
    return View.model_validate(view)


def _rejected(reviews: list[Review]) -> set[Span]:
    return {span for review in reviews for span in review.rejected}


def _proposals(
    connection: Connection, project: Project, label_set: LabelSet, document: Document, *, reviewed: bool
) -> tuple[list[Suggestion], list[Suggestion], int | None]:
    if document.held_out or reviewed:
        return [], [], None
    stored = predictions.of_documents(connection, label_set, [document.id])[document.id]
    number = next((source.model for source in stored if source.model), None)
    trained_version = models.by_number(connection, project.id, number).data_version if number else -1
    remembered = memory.recall(document.text, lambda leads: phrases.with_leads(connection, label_set, leads))
    return *combine(stored, remembered, trained_version), number


def _comments(connection: Connection, reviews: list[Review]) -> list[dict[str, str]]:
    commented = [review for review in reviews if review.comment]
    names = users.names(connection) if commented else {}
    return [{"by": names.get(review.author, "an import"), "text": review.comment} for review in commented]
