"""Storing a person's review."""

from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop import limits
from spanloop.attributes import revised_keys
from spanloop.errors import ConflictError, ForbiddenError, InputError
from spanloop.reviews import OPEN_STATES, Detail, Origin, Review, Status, is_reading, readers
from spanloop.spans import Span, fit_to_text
from spanloop.store import checks, documents, labels, overlaps, projects, queue, reviews
from spanloop.store.database import Database
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.store.pipelining import pipelined
from spanloop.store.users import User

RowId = Annotated[int, Field(ge=1, le=limits.ROW_ID)]


class SubmittedSpan(BaseModel, strict=True, extra="allow"):
    start: int
    end: int
    label: str
    origin: Origin = "drawn"


# Without failing fast, a large body of wrong spans would take gigabytes in error messages.
_Spans = Annotated[list[SubmittedSpan], Field(fail_fast=True)]


class Submission(BaseModel, strict=True, extra="forbid"):
    document: RowId
    spans: _Spans | None = None
    rejected: _Spans = []
    status: Status = "done"
    comment: Annotated[str, Field(max_length=10_000)] | None = None
    coverage: Annotated[list[str], Field(fail_fast=True)] | None = None
    ruling: bool = False
    key: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    base_revision: Annotated[int, Field(ge=0, le=limits.ROW_ID)] | None = None
    model: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None


def submit(database: Database, project_id: int, user: User, submission: Submission) -> int:
    """Return the document's new revision. The review is on disk by then, even if its lease had lapsed."""
    with database.write() as connection:
        project = projects.lock(connection, project_id)
        label_set = labels.load(connection, project_id)
        document = documents.by_id(connection, label_set, submission.document)
        checked = document.reviews and checks.held_label(connection, label_set, user.id, document.id)
        asked = frozenset([checked]) if checked and not submission.ruling else label_set.all
        review = _review(submission, user, document, label_set, asked)
        if revision := _repeated_revision(connection, document, review, submission.key):
            return revision
        _refuse_if_stale(review, document, submission.base_revision)
        # A program may review what it was never handed.
        if is_reading(review) and document.people == 1 and overlaps.is_drawn(project, document.id):
            overlaps.begin(connection, project, document.id)
            document = documents.by_id(connection, label_set, document.id)
        _refuse_to_cut_overlap_short(review, document)
        with pipelined(connection):
            reviews.append(
                connection,
                label_set,
                document.id,
                review,
                shown_model=submission.model,
                seconds=submission.seconds,
                repeat_key=submission.key,
            )
            after = replace(document, reviews=[*document.reviews, review])
            if review.status != "skipped":
                reviews.settle(connection, project, label_set, reviews.retract([document]), [after])
            if after.final.state in OPEN_STATES or checked:
                queue.release(connection, user.id, document.id, skipped=review.status == "skipped")
    return len(after.reviews)


def _repeated_revision(
    connection: Connection, document: Document, review: Review, key: str | None
) -> int | None:
    revision = (
        reviews.revision_with_key(connection, document.id, review.author, key)
        if key and document.reviews
        else None
    )
    if revision:
        stored = document.reviews[revision - 1]
        if (stored.status, stored.spans.keys()) != (review.status, review.spans.keys()):
            raise ConflictError(
                f"The key {key!r} was used for another review of this document. Send a new key."
            )
    return revision


def _review(
    submission: Submission, user: User, document: Document, label_set: LabelSet, asked: frozenset[str]
) -> Review:
    if submission.ruling and not user.at_least("reviewer"):
        raise ForbiddenError("Only a reviewer or an admin can make a ruling.")
    if submission.status == "done" and submission.spans is None:
        raise InputError('A finished review needs "spans". Send an empty list if the text has none.')
    if submission.status == "done" and not label_set.ids:
        raise ConflictError("The project has no labels yet. An admin can add them on the Labels page.")

    def checked(given: SubmittedSpan) -> Span:
        label_set.check([given.label])
        return fit_to_text(Span(given.start, given.end, given.label), document.text)

    # The screen does not know a span's imported keys, so a span that stays in place keeps them.
    seen = sorted(
        document.reviews_seen_by(user.id), key=lambda each: each.author == user.id and not submission.ruling
    )
    earlier = {span: detail.attributes for each in seen for span, detail in each.spans.items()}
    by_place = {span[:2]: attributes for span, attributes in earlier.items()}
    spans = {}
    for given in submission.spans or ():
        span = checked(given)
        keys = earlier.get(span, by_place.get(span[:2]))
        spans[span] = Detail(given.origin, revised_keys(keys, given.model_extra or {}, label_set.attributes))
    covered = asked if submission.coverage is None else frozenset(submission.coverage)
    label_set.check(covered)
    return Review(
        author=user.id,
        spans=spans,
        covered=covered if covered and submission.status == "done" else None,
        status=submission.status,
        rejected=tuple(sorted({checked(given) for given in submission.rejected} - spans.keys())),
        ruling=submission.ruling,
        comment=submission.comment or "",
    )


def _refuse_to_cut_overlap_short(review: Review, document: Document) -> None:
    if review.status != "done" or not document.is_blind:
        return
    if not readers([*document.reviews, review]):  # until its first reading, what is confirmed in it shows
        raise ConflictError(
            f"This document goes to {document.people} people, who must each read it through. "
            'Send a review whose "coverage" is not empty.'
        )
    if review.ruling:
        raise ConflictError(
            f"This document goes to {document.people} people, and can be ruled on once all have read it. "
            "Send an ordinary review, or end the wait on the Team page."
        )


def _refuse_if_stale(review: Review, document: Document, base_revision: int | None) -> None:
    if base_revision is None or review.status == "skipped":
        return
    for unseen in document.reviews[base_revision:]:
        if unseen.status != "skipped" and (review.ruling or unseen.author == review.author):
            raise ConflictError(
                f"This document is now at revision {len(document.reviews)}, and your changes began from "
                f"{base_revision}. Open it again to see the newer work."
            )
