"""Reading documents."""

from typing import Any

from pydantic import BaseModel, Field

from spanloop.formats.native import span_objects
from spanloop.reviews import State, Status
from spanloop.store import browsing, documents, labels, users
from spanloop.store.browsing import Filter, Show

from ..context import current_project, current_user, reading
from .routing import Page, Paging, endpoint, page_of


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


class DocumentQuery(Paging):
    show: Show = "all"
    label: str = ""
    search: str = ""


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


@endpoint("GET", "/projects/<project>/documents", "reviewer", Page[Document])
def list_documents(query: DocumentQuery) -> dict[str, Any]:
    """Documents in the order that they came in or, with `show=queue`, are handed out."""
    cursor, ranked = query.cursor or 0, query.show == "queue"  # the queue moves, so its cursor is a position
    with reading() as connection:
        label_set = labels.load(connection, current_project().id)
        wanted = Filter(query.show, query.label, query.search)
        offset, after = (cursor, 0) if ranked else (0, cursor)
        ids = browsing.matching_ids(
            connection, label_set, current_user().id, wanted, offset, query.limit + 1, after
        )
        page = page_of(ids, query.limit, lambda last: cursor + query.limit if ranked else last)
        found = {
            each.id: _described(each, label_set)
            for each in documents.by_ids(connection, label_set, page["items"])
        }
    return page | {"items": [found[document_id] for document_id in page["items"]]}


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
        for review in found.reviews
    ]
    return _described(found, label_set) | {"reviews": reviews}
