"""What a reviewer is shown of a document in their queue, and settling it."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop import limits
from spanloop.agreement import NAMELESS
from spanloop.attributes import values_in
from spanloop.disputes import Spans, dispute_in
from spanloop.errors import ConflictError, InputError
from spanloop.proposals import ShownSpan
from spanloop.reviews import State, Status
from spanloop.store import attention, documents, labels, projects, users
from spanloop.store.database import Database
from spanloop.store.documents import Document
from spanloop.store.users import User
from spanloop.submitting import Submission, submit
from spanloop.wording import counted


class Answer(BaseModel):
    by: list[str] = Field(description="Empty for leaving the place unmarked, if nobody did.")
    spans: list[ShownSpan]


class Difference(BaseModel):
    start: int
    end: int
    answers: list[Answer]


class Remark(BaseModel):
    by: str
    status: Status
    text: str


class Case(BaseModel):
    document: int
    id: str | int
    text: str
    state: State
    revision: int
    agreed: list[ShownSpan]
    differences: list[Difference]
    remarks: list[Remark] = Field(description="Flags and comments, oldest first.")
    needs_reading: bool = Field(description="Flagged before anyone finished it, so only a review settles it.")


class Settlement(BaseModel, extra="forbid"):
    base_revision: Annotated[int, Field(ge=0, le=limits.ROW_ID)]
    choices: list[Annotated[int, Field(ge=0)]] = Field(
        [], description="For each difference, an answer's index."
    )


def cases(connection: Connection, project_id: int, ids: list[int]) -> list[Case]:
    names = users.names(connection)
    return [
        _case(each, names) for each in documents.by_ids(connection, labels.load(connection, project_id), ids)
    ]


def case(connection: Connection, project_id: int, document_id: int) -> Case:
    document = documents.by_id(connection, labels.load(connection, project_id), document_id)
    return _case(document, users.names(connection))


def settle(database: Database, project_id: int, user: User, document_id: int, settlement: Settlement) -> None:
    """Rule on a dispute or a flag. Of any other document, mark the comments as read."""
    with database.write() as connection:
        projects.lock(connection, project_id)
        document = documents.by_id(connection, labels.load(connection, project_id), document_id)
        _refuse_if_blind(document)
        if len(document.reviews) != settlement.base_revision:
            raise ConflictError("Someone has changed this document since you opened it. Look at it again.")
        if document.final.state not in ("disputed", "flagged"):
            attention.mark_read(connection, document_id)
            return
    submit(database, project_id, user, _ruling(document, settlement))


def _ruling(document: Document, settlement: Settlement) -> Submission:
    dispute, choices = dispute_in(document.reviews, document.attributes), settlement.choices
    if not dispute.covered:
        raise ConflictError(
            "Nobody has finished this document. Open it in the annotation screen to settle it."
        )
    sizes = [len(difference.answers) for difference in dispute.differences]
    if len(choices) != len(sizes) or any(choice >= size for choice, size in zip(choices, sizes, strict=True)):
        raise InputError(f"Choose one of the answers for each of its {counted(len(sizes), 'difference')}.")
    spans, rejected = dispute.outcome(choices)
    unset = dict.fromkeys(document.attributes)  # or a span would keep the value of an answer that lost
    return Submission.model_validate(
        {
            "document": document.id,
            "spans": [
                unset | shown | {"origin": spans[span].origin}
                for span, shown in zip(sorted(spans), _shown(spans, document), strict=True)
            ],
            "rejected": [span._asdict() for span in rejected],
            "coverage": sorted(dispute.covered),
            "ruling": True,
            "base_revision": settlement.base_revision,
        }
    )


def _refuse_if_blind(document: Document) -> None:
    if document.final.state == "waiting":
        raise ConflictError("This document waits for another reader. Until then, nobody sees its reviews.")


def _case(document: Document, names: dict[int | None, str]) -> Case:
    def named(authors: Iterable[int | None]) -> list[str]:
        return sorted(names.get(author, NAMELESS) for author in authors)

    _refuse_if_blind(document)
    state, dispute = document.final.state, dispute_in(document.reviews, document.attributes)
    differences = []
    for each in dispute.differences:
        answers = [{"by": named(one.authors), "spans": _shown(one.spans, document)} for one in each.answers]
        differences.append({"start": each.start, "end": each.end, "answers": answers})
    return Case.model_validate(
        {
            "document": document.id,
            "id": document.key,
            "text": document.text,
            "state": state,
            "revision": len(document.reviews),
            "agreed": _shown(dispute.agreed, document),
            "differences": differences,
            "remarks": [
                {"by": names.get(review.author, NAMELESS), "status": review.status, "text": review.comment}
                for review in document.reviews
                if review.comment or review.status == "flagged"
            ],
            "needs_reading": state == "flagged" and not dispute.covered,
        }
    )


def _shown(spans: Spans, document: Document) -> list[dict[str, Any]]:
    return [span._asdict() | values_in(spans[span].attributes, document.attributes) for span in sorted(spans)]
