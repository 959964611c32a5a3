"""Handing a document to a person, with everything that the annotation screen shows."""

import random
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop.attributes import values_in
from spanloop.disputes import Dispute, dispute_in
from spanloop.errors import ForbiddenError
from spanloop.proposals import Proposal, Proposals, ShownSpan, from_reviews, propose
from spanloop.reviews import OPEN_STATES, Detail, Origin, Review, Status, is_reading, latest_verdicts
from spanloop.spans import Span
from spanloop.store import checks, documents, labels, overlaps, pdfs, queue, users
from spanloop.store.database import Database
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.store.projects import Project
from spanloop.store.totals import Counts
from spanloop.store.users import User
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
_CHECK_NOTICE = "This document was reviewed before the project had {0}. Mark only {0}; its other spans stay."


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
    pages: int = Field(description="How many pages of a PDF it stands on, or 0.")
    labels: list[str] = Field(description="Those to read it for, and so the review's `coverage`.")
    all_labels: list[str]
    attributes: dict[str, list[str]]
    held_out: bool
    notice: str | None
    suggestions: list[Proposal]
    alternatives: list[Proposal]
    model: int | None
    revision: int
    ruling: bool
    spans: list[ConfirmedSpan] | None
    context: list[ShownSpan] = Field(description="The final spans of the labels that it is not read for.")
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
    with database.write(durable=False) as connection:
        kinds = _kinds(connection, project, chance)
        while task := queue.claim(connection, project.id, user.id, kinds, exclude, skipped=skipped):
            if _start(connection, project, task):
                break
    return _hand_out(database, project, user, task.document_id, task) if task else None


def open_document(database: Database, project: Project, user: User, document_id: int) -> View:
    with database.write(durable=False) as connection:
        task = queue.claim_document(connection, project.id, user.id, document_id)
        if task and not _start(connection, project, task):
            task = None
    return _hand_out(database, project, user, document_id, task)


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
    if waiting.any_free:
        return None
    held = f"held by others, free again after {queue.LEASE_SECONDS // 60} idle minutes"
    reasons = [
        f"{counted(number, 'document')} {reason}"
        for number, reason in (
            (waiting.skipped, "that you skipped"),
            (waiting.with_others, held),
            (waiting.assigned_to_others, "assigned to others"),
            (waiting.for_colleagues, "that you have reviewed and a colleague has yet to"),
        )
        if number
    ]
    if not reasons:
        return "Every document has been reviewed. An admin can export them, or upload more."
    return f"The queue has only {', and '.join(reasons)}."


def _kinds(connection: Connection, project: Project, chance: random.Random) -> list[queue.Kind]:
    draw = chance.random()
    held_out_first = draw < _HELD_OUT_SHARE_LATER or (
        draw < _HELD_OUT_SHARE
        and documents.count_labelled(connection, project.id, held_out=True, most=HELD_OUT_WANTED)
        < HELD_OUT_WANTED
    )
    return ["held_out", "review"] if held_out_first else ["review", "held_out"]


def _start(connection: Connection, project: Project, task: queue.Task) -> bool:
    """False for a check whose label is no longer in use, which ends all of that label's checks."""
    if task.kind in ("review", "held_out"):
        overlaps.begin(connection, project, task.document_id)
    elif task.kind == "check" and not checks.label_of(labels.load(connection, project.id), task.slot):
        checks.drop(connection, project.id, task.slot)
        return False
    return True


def _hand_out(
    database: Database, project: Project, user: User, document_id: int, task: queue.Task | None
) -> View:
    with database.read() as connection:
        label_set = labels.load(connection, project.id)
        document = documents.by_id(connection, label_set, document_id)
        if not task and not may_open(document, user):
            raise ForbiddenError(
                "Someone else has reviewed this document. A reviewer or an admin can change it."
            )
        checked = checks.label_of(label_set, task.slot) if task and task.kind == "check" else None
        shown = (
            _for_check(document, checked) if checked else _for_review(connection, label_set, document, user)
        )
        shown |= _for_anyone(connection, label_set, document, shown["labels"])
        unread = shown["spans"] is None
        shared = unread and document.is_blind and not document.held_out
        frozen = overlaps.proposals(connection, document.id) if shared else None
        if frozen:
            proposals = Proposals.thawed(frozen, label_set)
        elif unread:
            proposals = propose(connection, label_set, document)
        else:  # of a dispute, a reviewer gets what was agreed, and the rest one key away
            rest = _other_answers(document, shown["spans"]) if shown["ruling"] else {}
            proposals = Proposals(alternatives=from_reviews(rest, label_set))
    if shared and not frozen:
        with database.write() as connection:  # the model and phrase memory move on before the next reader
            frozen = overlaps.freeze(connection, document.id, proposals.frozen(label_set))
            proposals = Proposals.thawed(frozen, labels.load(connection, project.id))
    return View.model_validate(shown | dict(proposals.only(frozenset(shown["labels"]))))


def _other_answers(document: Document, shown: list[dict[str, Any]]) -> dict[Span, Detail]:
    taken = {Span(each["start"], each["end"], each["label"]) for each in shown}
    differences = dispute_in(document.reviews, document.attributes).differences
    given = (answer.spans for difference in differences for answer in difference.answers)
    return {span: spans[span] for spans in given for span in spans if span not in taken}


def _for_anyone(
    connection: Connection, label_set: LabelSet, document: Document, asked: Collection[str]
) -> dict[str, Any]:
    others = document.final.known.spans if len(asked) < len(label_set.ids) else ()
    return {
        "document": document.id,
        "id": document.key,
        "text": document.text,
        "meta": document.meta,
        "pages": len(pdfs.outline(connection, label_set.project_id, document)),
        "all_labels": list(label_set.ids),
        "attributes": label_set.attributes,
        "held_out": document.held_out,
        "revision": len(document.reviews),
        "context": _objects(span for span in others if span.label not in asked),
    }


def _for_check(document: Document, label: str) -> dict[str, Any]:
    notice = _CHECK_NOTICE.format(label) + (f" {_HELD_OUT_NOTICE}" if document.held_out else "")
    blank: dict[str, Any] = {"ruling": False, "spans": None, "rejected": [], "status": None, "comments": []}
    return blank | {"labels": [label], "notice": notice}


def _for_review(
    connection: Connection, label_set: LabelSet, document: Document, user: User
) -> dict[str, Any]:
    """A reviewer gets what others agreed on, to rule on it. Anyone else gets only their own work."""
    final = document.final
    seen = document.reviews_seen_by(user.id)
    verdicts = latest_verdicts(seen)
    own = verdicts.get(user.id)
    ruling = user.at_least("reviewer") and not document.is_blind and bool(verdicts.keys() - {user.id})
    visible = list(verdicts.values()) if ruling else [own] if own else []
    spans: Mapping[Span, Detail] | None = None
    asked = label_set.all
    if flagged := [each for each in visible if each.status == "flagged" and final.state != "done"]:
        spans, dispute = flagged[0].spans, dispute_in(seen, document.attributes)
        # A flag may say nothing of the labels that were finished before it, and saving must not deny those.
        if ruling:
            spans = {**dispute.agreed, **spans}
        elif _is_of_a_check(flagged[0], dispute, label_set):
            asked -= dispute.covered
    elif final.state not in OPEN_STATES or any(map(is_reading, visible)):
        agreed = {span: final.details[span] for span in final.known.spans}
        spans = own.spans if own and not ruling else agreed if ruling else None

    if own and own.covered and not ruling and final.known.covered - own.covered:
        asked = own.covered  # they checked it for a new label, and must not now deny its other spans
    notice = (
        _RULING_NOTICE if ruling and spans is not None else _HELD_OUT_NOTICE if document.held_out else None
    )
    rulings = (each for each in document.reviews if each.ruling and each.covered and each.author != user.id)
    if own and not ruling and any(asked <= (each.covered or asked) for each in rulings):
        notice = _RULED_NOTICE
    mine = [review for review in document.reviews if review.author == user.id]
    rejected = {span for review in visible for span in review.rejected}
    return {
        "labels": [name for name in label_set.ids if name in asked],
        "notice": notice,
        "ruling": ruling,
        "spans": None if spans is None else _confirmed(spans, asked, label_set),
        "rejected": _objects(sorted(rejected - set(spans or ()))),
        "status": own.status if own and spans is not None else "skipped" if _last_skipped(mine) else None,
        "comments": _comments(connection, visible),
    }


def _is_of_a_check(flag: Review, dispute: Dispute, label_set: LabelSet) -> bool:
    return dispute.covered < label_set.all and dispute.covered.isdisjoint(span.label for span in flag.spans)


def _last_skipped(reviews: list[Review]) -> bool:
    return bool(reviews) and reviews[-1].status == "skipped"


def _objects(spans: Iterable[Span]) -> list[dict[str, Any]]:
    return [span._asdict() for span in spans]


def _confirmed(
    spans: Mapping[Span, Detail], asked: frozenset[str], label_set: LabelSet
) -> list[dict[str, Any]]:
    return [
        span._asdict()
        | {"origin": spans[span].origin}
        | values_in(spans[span].attributes, label_set.attributes)
        for span in sorted(spans)
        if span.label in asked
    ]


def _comments(connection: Connection, reviews: list[Review]) -> list[dict[str, str]]:
    commented = [review for review in reviews if review.comment]
    names = users.names(connection) if commented else {}
    return [{"by": names.get(review.author, "an import"), "text": review.comment} for review in commented]
