"""Sources and previews, as the page, the API and the command show them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop.excerpts import Piece, excerpt
from spanloop.sources import managing, measuring
from spanloop.sources.definitions import RULE_LABEL
from spanloop.spans import Span
from spanloop.store import documents, sources
from spanloop.store.labels import LabelSet
from spanloop.wording import counted

_LEAD_CHARACTERS, _EXCERPT_CHARACTERS = 60, 280


class SourceFigures(BaseModel):
    precision: float
    recall: float
    f1: float
    spans: int


class SourceScores(SourceFigures):
    documents: int
    labels: dict[str, SourceFigures]


class SourceAnswers(BaseModel):
    documents: int = Field(description="The latest training documents in which the field has a known value.")
    answered: int
    right: int


class SourceReport(BaseModel):
    id: int
    name: str
    kind: str
    summary: str
    teaches: bool
    marks: list[str] = Field(description="The project's labels that it knows.")
    mapping: dict[str, str]
    dropped: list[str] = Field(description="Its own labels that are mapped to none.")
    documents_read: int
    reading: bool
    problem: str | None = Field(description="Why it stopped reading.")
    reviews: SourceScores = Field(description="Against the latest reviews, on the labels that it knows.")
    held_out: SourceScores
    answers: dict[str, SourceAnswers] = Field(description="For each field that it marks.")


def described(connection: Connection, label_set: LabelSet) -> list[SourceReport]:
    present = sources.listing(connection, label_set)
    figures = measuring.figures(connection, label_set, present)
    answers = measuring.field_answers(connection, label_set, present)
    return [
        SourceReport(
            **{
                name: getattr(source, name)
                for name in ("id", "name", "kind", "summary", "teaches", "problem")
            },
            marks=list(source.trust),
            mapping={own: label for own, label in source.mapping.items() if own != RULE_LABEL}
            if source.kind != "import"
            else {},
            dropped=[name for name in source.dropped if name != RULE_LABEL],
            documents_read=source.documents_read,
            reading=managing.is_behind(connection, source),
            answers={name: SourceAnswers(**counts) for name, counts in answers[source.id].items()},
            **figures[source.id],
        )
        for source in present
    ]


class Sample(NamedTuple):
    key: str | int
    pieces: list[Piece]


def samples(connection: Connection, label_set: LabelSet, preview: dict[str, Any]) -> Iterator[Sample]:
    """Each document of a preview, from just before its first match."""
    marked = {sample["document"]: sample["spans"] for sample in preview["samples"]}
    for document in documents.by_ids(connection, label_set, list(marked)):
        cut = max(marked[document.id][0][0] - _LEAD_CHARACTERS, 0)
        spans = [Span(start - cut, end - cut, label) for start, end, label in marked[document.id]]
        pieces = excerpt(document.text[cut:], spans, _EXCERPT_CHARACTERS)
        yield Sample(document.key, [Piece("…"), *pieces] if cut else pieces)


def preview_summary(preview: dict[str, Any]) -> str:
    found = (
        f"It marks {counted(preview['spans'], 'span')} in {preview['marked']:,} of the "
        f"{counted(preview['documents'], 'document')} tried."
    )
    scores = preview["reviews"]
    if not scores["documents"]:
        return found
    return (
        f"{found} Against {counted(scores['documents'], 'review')}, its precision is "
        f"{100 * scores['precision']:.1f} and its recall {100 * scores['recall']:.1f}."
    )
