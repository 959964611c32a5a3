"""Writing reviews, and keeping everything that follows from them in step."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from spanloop.memory import Tally, votes
from spanloop.reviews import OPEN_STATES, FinalLabels, Review
from spanloop.store import field_answers, labels, phrases, projects, totals
from spanloop.store.database import in_chunks
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.store.projects import Project
from spanloop.store.requeueing import Requeueing
from spanloop.store.tables import documents, reviews, visible

_INSERT = insert(reviews)
_UPDATE_DOCUMENT = update(documents).where(documents.c.id == bindparam("document_id"))


def review_row(label_set: LabelSet, document_id: int, review: Review) -> dict[str, Any]:
    ids = label_set.ids
    return {
        "document_id": document_id,
        "user_id": review.author,
        "status": review.status,
        "ruling": review.ruling,
        "spans": [(start, end, ids[label], *detail) for (start, end, label), detail in review.spans.items()],
        "rejected": [(start, end, ids[label]) for start, end, label in review.rejected] or None,
        "comment": review.comment or None,
        "created_at": time.time(),
    }


def state_columns(label_set: LabelSet, final: FinalLabels) -> dict[str, Any]:
    spans = final.known.spans
    return {
        "state": final.state,
        "label_marks": label_set.marks([span.label for span in spans]) if spans else ",",
    }


def append(
    connection: Connection,
    label_set: LabelSet,
    document_id: int,
    review: Review,
    *,
    shown_model: int | None,
    seconds: float | None,
    repeat_key: str | None,
) -> None:
    coverage_id = labels.coverage_id(connection, label_set, review.covered) if review.covered else None
    extras = {
        "coverage_id": coverage_id,
        "shown_model": shown_model,
        "seconds": seconds,
        "repeat_key": repeat_key,
    }
    with totals.REVIEWS.changing(connection, [document_id]):
        connection.execute(_INSERT, review_row(label_set, document_id, review) | extras)


def revision_with_key(
    connection: Connection, document_id: int, user_id: int | None, repeat_key: str
) -> int | None:
    query = select(reviews.c.user_id, reviews.c.repeat_key).where(
        reviews.c.document_id == document_id, visible(reviews)
    )
    for revision, row in enumerate(connection.execute(query.order_by(reviews.c.id)).all(), 1):
        if tuple(row) == (user_id, repeat_key):
            return revision
    return None


def retract(before: Iterable[Document]) -> Tally:
    """The first half of a change to documents: take back their votes. `settle` is the second."""
    change = Tally()
    for document in before:
        if not document.held_out:
            change.subtract(votes(document.text, document.final.known))
    return change


def settle(
    connection: Connection,
    project: Project,
    label_set: LabelSet,
    change: Tally,
    after: Iterable[Document],
    *,
    other_changes: int = 0,
) -> Counter[str]:
    """Update the states, tasks, phrase memory and data version, and count the new states.

    The project must be locked.
    """
    rows = []
    requeueing = Requeueing(label_set)
    data_version = project.data_version + other_changes
    for document in after:
        final = document.final
        requeueing.note(document, final)
        rows.append({"document_id": document.id, **state_columns(label_set, final)})
        if not document.held_out and final.state != "waiting":
            change.update(votes(document.text, final.known))
            data_version += 1
    for chunk in in_chunks(rows):
        with totals.STATES.changing(connection, [row["document_id"] for row in chunk]):
            connection.execute(_UPDATE_DOCUMENT, list(chunk))
    requeueing.write(connection)
    field_answers.forget(connection, [row["document_id"] for row in rows if row["state"] not in OPEN_STATES])
    phrases.add(connection, label_set, change, data_version)
    projects.change(connection, project.id, data_version=data_version)
    return Counter(row["state"] for row in rows)
