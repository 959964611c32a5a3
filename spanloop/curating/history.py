"""Who changed what in a document, and going back to any of it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop.errors import ConflictError, ForbiddenError, NotFoundError
from spanloop.reviews import Detail, Review, final_labels, latest_verdicts, readers
from spanloop.spans import Span
from spanloop.store import changes, confirmations, documents, labels, projects, users
from spanloop.store.changes import Revision
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.store.users import User


class Entry(NamedTuple):
    revision: Revision
    author: str | None
    spans: Mapping[Span, Detail]
    """The document as its author left it."""
    covered: frozenset[str] | None
    added: list[Span]
    removed: list[Span]
    altered: list[Span]
    """In place, but with other attributes."""


def history(connection: Connection, label_set: LabelSet, document: Document, user: User) -> list[Entry]:
    """Oldest first. Each entry is told against what this person may see, so no difference gives more away."""
    sees_others = not document.is_blind
    revisions = [
        each
        for each in changes.revisions(connection, label_set, document.id)
        if each.review.author == user.id
        or (sees_others and (user.at_least("reviewer") or each.review.ruling))
    ]
    return list(_entries(revisions, users.names(connection), label_set))


def _entries(
    revisions: Sequence[Revision], names: Mapping[int | None, str], label_set: LabelSet
) -> Iterator[Entry]:
    for index, revision in enumerate(revisions):
        review = revision.review
        earlier = [
            each.review
            for each in revisions[:index]
            if each.review.status == "done"
            and (not each.withdrawn_by or (revision.withdrawn_by and each.review.author == review.author))
            and (review.ruling or each.review.author == review.author)
        ]
        before, after = (final_labels(each, label_set.attributes) for each in (earlier, [*earlier, review]))
        old = before.details  # with the disputed ones, which a ruling may remove
        spans = {span: after.details[span] for span in after.known.spans}
        if review.status != "done":
            spans = dict(review.spans if review.status == "flagged" else old)
        settled = before.known.disputed
        yield Entry(
            revision,
            names.get(review.author),
            spans,
            after.known.covered or None,
            added=sorted(span for span in spans if span not in old or span in settled),
            removed=sorted(old.keys() - spans.keys() - {*after.known.disputed}),
            altered=sorted(
                span for span in spans.keys() & old if spans[span].attributes != old[span].attributes
            ),
        )


class ConfirmedValue(BaseModel):
    field: str
    value: str | list[str] | None = Field(description="Null for not present.")
    annotator: str | None
    created_at: float
    withdrawn: bool = Field(description="It was set aside, and does not count.")


def confirmed_values(
    connection: Connection, label_set: LabelSet, document: Document, user: User
) -> list[ConfirmedValue]:
    """In Field review, oldest first. An annotator sees their own."""
    names = users.names(connection)
    return [
        ConfirmedValue(
            field=label_set.own_names[each.label_id],
            value=each.change["to"],
            annotator=names.get(each.user_id),
            created_at=each.created_at,
            withdrawn=bool(each.withdrawn_by),
        )
        for each in confirmations.of_documents(connection, [document.id])
        if user.at_least("reviewer") or each.user_id == user.id
    ]


def may_restore(entry: Entry, document: Document, user: User) -> bool:
    review = entry.revision.review
    if review.status != "done":
        return False
    own_and_counting = review.author == user.id and not entry.revision.withdrawn_by
    return own_and_counting or (user.at_least("reviewer") and not document.is_blind)


def restore(connection: Connection, project_id: int, user: User, document_id: int, review_id: int) -> str:
    """Add a revision that is as an earlier one left the document. Return what was done, in words."""
    projects.lock(connection, project_id)
    label_set = labels.load(connection, project_id)
    document = documents.by_id(connection, label_set, document_id)
    entries = history(connection, label_set, document, user)
    entry = next((each for each in entries if each.revision.id == review_id), None)
    if entry is None:
        raise NotFoundError(f"Document {document_id} has no revision {review_id}.")
    if entry.revision.review.status != "done":
        raise ConflictError(
            "That is a skip or a flag, which holds no finished labels. Choose another revision."
        )
    if not may_restore(entry, document, user):
        raise ForbiddenError("You can restore only your own revisions here, and none that was withdrawn.")
    others = latest_verdicts(document.reviews).keys() - {user.id}
    ruling = user.at_least("reviewer") and not document.is_blind and bool(others)
    # It says nothing about a label that the text was read for only later, so those spans stay.
    read_for = document.final.known.covered | (entry.covered or frozenset())
    standing = (span for each in document.reviews if ruling or each.author == user.id for span in each.spans)
    rejected = {span for span in standing if span.label not in read_for} - entry.spans.keys()
    review = Review(user.id, entry.spans, entry.covered, rejected=tuple(sorted(rejected)), ruling=ruling)
    change_id = changes.begin(connection, project_id, user.id, "restore", "")
    changes.add_reviews(connection, label_set, change_id, [(document, review)])
    if not ruling and readers(each for each in document.reviews if each.ruling) - {user.id}:
        return "Restored your answer. A reviewer has settled this document, so its final labels stay theirs."
    return "Restored. The revisions after it stay in the history."
