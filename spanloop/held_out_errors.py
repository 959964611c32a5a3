"""The live model's errors on held-out documents, each in its context."""

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop.evaluation import ErrorKind
from spanloop.spans import Span
from spanloop.store import documents, labels, progress
from spanloop.store.projects import Project

LISTED_ERRORS = 1000
"""Of each kind. All are counted."""
_CONTEXT_CHARACTERS = 70
_LONGEST_CONTEXT = 600


class ErrorFilter(BaseModel):
    kind: ErrorKind | None = None
    right: str | None = Field(None, description="The label of the true span.")
    found: str | None = Field(None, description="The label of the model's span.")


class Place(BaseModel):
    start: int
    end: int
    label: str

    def within(self, offset: int) -> Span:
        return Span(self.start - offset, self.end - offset, self.label)


class HeldOutError(BaseModel):
    cursor: int
    document: int
    id: str | int
    kind: ErrorKind
    right: Place | None
    found: Place | None
    context: str
    offset: int = Field(description="Where `context` starts in the document.")


def listed(
    connection: Connection, project: Project, wanted: ErrorFilter, after: int | None, limit: int
) -> list[HeldOutError]:
    label_set = labels.load(connection, project.id)
    label_set.check(filter(None, [wanted.right, wanted.found]))
    stored = progress.errors(
        connection,
        label_set,
        project.live_model or 0,
        kind=wanted.kind,
        right_label=wanted.right,
        found_label=wanted.found,
        after=after,
        limit=limit,
    )
    found = []
    for document in documents.by_ids(connection, label_set, sorted({error.document for error in stored})):
        for error_id, _, difference in (error for error in stored if error.document == document.id):
            start = max(min(span.start for span in difference.spans) - _CONTEXT_CHARACTERS, 0)
            end = min(
                max(span.end for span in difference.spans) + _CONTEXT_CHARACTERS, start + _LONGEST_CONTEXT
            )
            right, shown = (
                Place(**span._asdict()) if span else None for span in (difference.right, difference.shown)
            )
            found.append(
                HeldOutError(
                    cursor=error_id,
                    document=document.id,
                    id=document.key,
                    kind=difference.kind,
                    right=right,
                    found=shown,
                    context=document.text[start:end],
                    offset=start,
                )
            )
    return sorted(found, key=lambda error: error.cursor)
