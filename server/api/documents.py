"""Reading documents and their history, and restoring a revision."""

from typing import Any

from pydantic import BaseModel, Field

from spanloop.curating import history
from spanloop.curating.operation import Outcome
from spanloop.formats.native import span_objects
from spanloop.ranking.reasons import explain
from spanloop.reviews import State, Status
from spanloop.store import browsing, changes, documents, labels, predictions, users

from ..context import current_project, current_user, reading, writing
from ..parsing import Filtering
from .routing import Page, Paging, endpoint


class Span(BaseModel, extra="allow"):
    start: int
    end: int
    label: str


class Document(BaseModel):
    document: int
    id: str | int
    text: str
    meta: dict[str, Any]
    state: State
    held_out: bool
    spans: list[Span] | None = Field(description="The final labels, if they are complete.")
    revision: int


class Review(BaseModel):
    annotator: str | None
    status: Status
    spans: list[Span]
    ruling: bool
    comment: str


class DocumentWithReviews(Document):
    reviews: list[Review]


class ListedDocument(Document):
    why: str | None = Field(description="With `show=queue`, the reason for its place.")


class DocumentQuery(Filtering, Paging):
    search: str = Field(default="", description="An id, or text that it holds, even inside a word.")


class Revision(BaseModel):
    review: int = Field(description="The id by which it is restored.")
    annotator: str | None
    created_at: float
    status: Status
    ruling: bool
    comment: str
    made_by: changes.Kind | None = Field(description="If it was not made on the annotation screen.")
    withdrawn: bool = Field(description="It was undone or set aside, and does not count.")
    spans: list[Span] = Field(description="As its author left the document.")
    added: list[Span]
    removed: list[Span]
    altered: list[Span] = Field(description="In place, but with other attributes.")


class History(BaseModel):
    revisions: list[Revision]
    confirmed: list[history.ConfirmedValue]


def _described(document: documents.Document, label_set: labels.LabelSet) -> dict[str, Any]:
    final = document.final
    spans = final.with_attributes(final.known.spans)
    return {
        "document": document.id,
        "id": document.key,
        "text": document.text,
        "meta": document.meta,
        "state": final.state,
        "held_out": document.held_out,
        "spans": span_objects(spans) if final.complete_for(label_set.all) else None,
        "revision": len(document.reviews),
    }


@endpoint("GET", "/projects/<project>/documents", "reviewer", Page[ListedDocument])
def list_documents(query: DocumentQuery) -> dict[str, Any]:
    """Documents in the order that they came in or, with `show=queue`, are handed out."""
    wanted = query.wanted()
    wanted = wanted._replace(search=wanted.search and f"*{wanted.search}*")
    with reading() as connection:
        label_set = labels.load(connection, current_project().id)
        ids, cursor = browsing.page(
            connection, label_set, current_user().id, wanted, query.limit, query.cursor or 0
        )
        found = {
            each.id: _described(each, label_set) for each in documents.by_ids(connection, label_set, ids)
        }
        predicted = predictions.by_model(connection, label_set, ids if query.show == "queue" else [])
    why = {
        key: explain(each.reason, label_set.names)
        for key, each in predicted.items()
        if each.reason is not None
    }
    return {"items": [found[each] | {"why": why.get(each)} for each in ids], "next_cursor": cursor}


@endpoint("GET", "/projects/<project>/documents/<id:document>", "reviewer", DocumentWithReviews)
def get_document(document: int) -> dict[str, Any]:
    """One document, with every review of it, oldest first."""
    with reading() as connection:
        label_set = labels.load(connection, current_project().id)
        found = documents.by_id(connection, label_set, document)
        names = users.names(connection)
    reviews = [
        {
            "annotator": names.get(review.author),
            "status": review.status,
            "spans": span_objects({span: detail.attributes for span, detail in review.spans.items()}),
            "ruling": review.ruling,
            "comment": review.comment,
        }
        for review in found.reviews_seen_by(current_user().id)
    ]
    return _described(found, label_set) | {"reviews": reviews}


@endpoint("GET", "/projects/<project>/documents/<id:document>/history", "annotator", History)
def get_history(document: int) -> dict[str, Any]:
    """Who changed what, oldest first. An annotator sees their own revisions and reviewers' rulings."""
    with reading() as connection:
        label_set = labels.load(connection, current_project().id)
        found = documents.by_id(connection, label_set, document)
        return {
            "revisions": list(map(_revision, history.history(connection, label_set, found, current_user()))),
            "confirmed": history.confirmed_values(connection, label_set, found, current_user()),
        }


def _revision(entry: history.Entry) -> dict[str, Any]:
    revision, review = entry.revision, entry.revision.review
    differences = {"added": entry.added, "removed": entry.removed, "altered": entry.altered}
    return {
        "review": revision.id,
        "annotator": entry.author,
        "created_at": revision.created_at,
        "status": review.status,
        "ruling": review.ruling,
        "comment": review.comment,
        "made_by": revision.made_by,
        "withdrawn": bool(revision.withdrawn_by),
        "spans": span_objects({span: detail.attributes for span, detail in entry.spans.items()}),
        **{name: [span._asdict() for span in spans] for name, spans in differences.items()},
    }


@endpoint(
    "POST", "/projects/<project>/documents/<id:document>/history/<id:review>/restore", "annotator", Outcome
)
def restore_revision(document: int, review: int) -> Outcome:
    """Add a revision that is as an earlier one left the document. Annotators can restore only their own."""
    with writing() as connection:
        return Outcome(
            message=history.restore(connection, current_project().id, current_user(), document, review)
        )
