"""The `spanloop` key of our own JSON Lines: all that an export needs to come back as an equal project."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from spanloop.errors import InputError
from spanloop.formats.records import Piece, ProjectSetup, Record, Spans, Verdict
from spanloop.limits import clean_name
from spanloop.reviews import Detail, Origin, Review, Status, final_labels
from spanloop.spans import Span, Suggestion, fit_to_text

KEY = "spanloop"


class _Review(BaseModel):
    author: str | None
    status: Status
    covered: list[str] | None
    spans: list[tuple[int, int, str, Origin, dict[str, Any] | None]]
    rejected: list[tuple[int, int, str]] = []
    ruling: bool = False
    comment: str = ""


class _Own(BaseModel):
    held_out: bool = False
    covered: list[str] | None = None
    """In an export of some labels only: it says nothing about the others."""
    reviews: list[_Review] | None = None
    suggestions: list[tuple[int, int, str, Annotated[float, Field(ge=0, le=1)] | None]] | None = None
    piece: Piece | None = None
    project: ProjectSetup | None = None


def span_objects(spans: Spans) -> list[dict[str, Any]]:
    return [
        {"start": start, "end": end, "label": label, **extra}
        if extra
        else {"start": start, "end": end, "label": label}
        for (start, end, label), extra in spans.items()
    ]


def review_object(review: Review, author: str | None, labels: Sequence[str]) -> dict[str, Any]:
    return {
        "author": author,
        "status": review.status,
        "covered": None if review.covered is None else [name for name in labels if name in review.covered],
        "spans": [(*span, *detail) for span, detail in review.spans.items() if span.label in labels],
        "rejected": [tuple(span) for span in review.rejected if span.label in labels],
        "ruling": review.ruling,
        "comment": review.comment,
    }


def restore(record: Record, given: Any) -> None:
    try:
        own = _Own.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, [KEY, *problem["loc"]]))
        raise InputError(
            f"{where}: {problem['msg']}. Remove the key {KEY!r}, or export the file again."
        ) from None

    def fitted(start: int, end: int, label: str) -> Span:
        return fit_to_text(Span(start, end, clean_name(label, "label")), record.text)

    record.held_out, record.piece, record.setup = own.held_out, own.piece, own.project
    if own.suggestions is not None:
        record.suggestions = [Suggestion(*fitted(*span[:3]), span[3], "import") for span in own.suggestions]
    if own.covered is not None:
        for stated in record.reviews:
            stated.covered = [clean_name(name, "label") for name in own.covered]
    if own.reviews is None:
        return
    history = [
        Verdict(
            spans={fitted(*span[:3]): span[4] for span in review.spans},
            origins={fitted(*span[:3]): span[3] for span in review.spans},
            rejected=[fitted(*span) for span in review.rejected],
            covered=review.covered and [clean_name(name, "label") for name in review.covered],
            **review.model_dump(include={"author", "status", "ruling", "comment"}),
        )
        for review in own.reviews
    ]
    # Someone who edits `spans` in the file means that edit to count, whatever the history beside it says.
    edits = [stated for stated in record.reviews if stated.spans != agreed_spans(history)]
    for edit in edits:
        edit.ruling = True
    record.reviews = history + edits


def as_review(verdict: Verdict, author: int | None, all_labels: frozenset[str]) -> Review:
    covered = verdict.covered if verdict.status == "done" else None
    return Review(
        author,
        {span: Detail(verdict.origins.get(span, "import"), extra) for span, extra in verdict.spans.items()},
        all_labels if covered == "all" else None if covered is None else frozenset(covered),
        verdict.status,
        tuple(verdict.rejected),
        verdict.ruling,
        verdict.comment,
    )


def agreed_spans(verdicts: Sequence[Verdict]) -> Spans | None:
    """A record's final labels, or None if they are not complete."""
    authors = [verdict.author for verdict in verdicts]
    labels = frozenset(span.label for verdict in verdicts for span in verdict.spans)
    final = final_labels([as_review(verdict, authors.index(verdict.author), labels) for verdict in verdicts])
    return final.with_attributes(final.known.spans) if final.state == "done" else None
