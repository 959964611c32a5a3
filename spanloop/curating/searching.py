"""A page of search results: the documents that match, with each hit in its context."""

from itertools import islice

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop.proposals import ShownSpan
from spanloop.queries import Phrase
from spanloop.reviews import State
from spanloop.spans import Span, overlap
from spanloop.store import browsing, documents
from spanloop.store.documents import Document
from spanloop.store.filters import Filter
from spanloop.store.labels import LabelSet

HITS_SHOWN = 10
_CONTEXT_CHARACTERS = 70


class Hit(BaseModel):
    start: int
    end: int
    before: str
    text: str
    after: str
    spans: list[ShownSpan] = Field(description="The document's final spans that overlap it.")


class Result(BaseModel):
    document: int
    id: str | int
    state: State
    held_out: bool
    opening: str
    hits: list[Hit] = Field(description="Where the words stand or, with only `label`, that label's spans.")
    more_hits: bool = Field(description=f"Whether it has more than the {HITS_SHOWN} that are given.")


def search(
    connection: Connection, label_set: LabelSet, user_id: int, wanted: Filter, count: int, cursor: int
) -> tuple[list[Result], int | None]:
    """Also the cursor of the next page."""
    ids, next_cursor = browsing.page(connection, label_set, user_id, wanted, count, cursor)
    phrase = Phrase(wanted.search) if wanted.search else None
    found = {
        each.id: _result(each, phrase, wanted.label) for each in documents.by_ids(connection, label_set, ids)
    }
    return [found[document_id] for document_id in ids], next_cursor


def _result(document: Document, phrase: Phrase | None, label: str) -> Result:
    text, final = document.text, document.final
    spans = final.known.spans
    places = phrase.hits(text) if phrase else (span[:2] for span in spans if span.label == label)
    hits = [
        Hit(
            start=start,
            end=end,
            before=text[max(start - _CONTEXT_CHARACTERS, 0) : start],
            text=text[start:end],
            after=text[end : end + _CONTEXT_CHARACTERS],
            spans=[ShownSpan(**span._asdict()) for span in spans if overlap(span, Span(start, end, ""))],
        )
        for start, end in islice(places, HITS_SHOWN + 1)
    ]
    return Result(
        document=document.id,
        id=document.key,
        state=final.state,
        held_out=document.held_out,
        opening=text[: 2 * _CONTEXT_CHARACTERS],
        hits=hits[:HITS_SHOWN],
        more_hits=len(hits) > HITS_SHOWN,
    )
