"""Likely mistakes as a reviewer meets them: listed, then fixed or dismissed."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop import schedule
from spanloop.curating.suspicion import Kind, Suspect, kind_of
from spanloop.errors import ConflictError
from spanloop.overlaps import ByPlace
from spanloop.reviews import Detail, FinalLabels, Review
from spanloop.spans import Span
from spanloop.store import changes, documents, findings, jobs, labels, projects
from spanloop.store.documents import Document
from spanloop.store.findings import Finding, State
from spanloop.store.labels import LabelSet
from spanloop.wording import counted

Action = Literal["fix", "dismiss", "undo"]
Only = Literal["model", "phrases"]

_DOCUMENTS_AT_ONCE = 100


class Phrase(BaseModel):
    start: int
    end: int
    label: str
    text: str


class Mistake(BaseModel):
    finding: int = Field(description="The id by which it is fixed or dismissed.")
    document: int
    id: str | int
    score: float = Field(description="From 0 to 1. It gives the order, and is not a probability.")
    kind: Kind
    marked: list[Phrase] = Field(description="What a fix removes.")
    proposed: list[Phrase] = Field(description="What a fix adds.")
    why: str


def why_not_checkable(connection: Connection, project_id: int) -> str | None:
    """Sources and known values can train a model, but leave no review to doubt."""
    fewest = schedule.FEWEST_TRAINING_DOCUMENTS
    count = documents.count_labelled(connection, project_id, held_out=False, most=fewest)
    if count < fewest:
        return f"Too few reviews to check: {count} of the {fewest} needed, not counting held-out documents."
    if not documents.any_training_span(connection, project_id):
        return "Too few reviews to check: no reviewed document has a span yet, apart from held-out ones."
    return None


def check_enough_reviews(connection: Connection, project_id: int) -> None:
    if reason := why_not_checkable(connection, project_id):
        raise ConflictError(reason)


def request_check(connection: Connection, project_id: int) -> int:
    projects.lock(connection, project_id)
    check_enough_reviews(connection, project_id)
    return jobs.enqueue_once(connection, project_id, "mistakes")


def is_up_to_date(connection: Connection, project_id: int) -> bool:
    version = projects.by_id(connection, project_id).data_version
    latest = jobs.newest(connection, project_id, "mistakes", 1)
    return any(job.state == "done" and job.result["data_version"] == version for job in latest)


def open_mistakes(
    connection: Connection, label_set: LabelSet, only: Only | None = None
) -> Iterator[tuple[Mistake, Document]]:
    """Likeliest first, without those whose place has been changed since the check."""
    found = (
        each
        for each in findings.open_ones(connection, label_set)
        if only is None
        or (
            each.suspect.evidence.model_disagrees
            if only == "model"
            else each.suspect.evidence.is_inconsistent
        )
    )
    while batch := list(islice(found, _DOCUMENTS_AT_ONCE)):
        ids = list({each.document_id for each in batch})
        read = {each.id: (each, each.final) for each in documents.by_ids(connection, label_set, ids)}
        for finding in batch:
            document, final = read[finding.document_id]
            if not document.held_out and _still_stands(finding.suspect, final, label_set):
                yield _described(finding, document), document


def _still_stands(suspect: Suspect, final: FinalLabels, label_set: LabelSet) -> bool:
    marked, proposed = set(suspect.marked), set(suspect.proposed)
    there = ByPlace([*final.known.spans, *final.known.disputed])
    return (
        final.state in ("partial", "done", "disputed")
        and marked != proposed  # as when their labels have been merged
        and marked <= set(final.known.spans)
        and all(span.label in label_set.ids and set(there.overlapping(span)) <= marked for span in proposed)
    )


def _described(finding: Finding, document: Document) -> Mistake:
    suspect = finding.suspect
    marked, proposed = (
        [Phrase(**span._asdict(), text=document.text[span.start : span.end]) for span in spans]
        for spans in (suspect.marked, suspect.proposed)
    )
    return Mistake(
        finding=finding.id,
        document=document.id,
        id=document.key,
        score=suspect.score,
        kind=kind_of(suspect.marked, suspect.proposed),
        marked=marked,
        proposed=proposed,
        why=_why(suspect),
    )


def _why(suspect: Suspect) -> str:
    model_for, model_against, elsewhere_for, elsewhere_against = suspect.evidence
    why = f"The model gives the fix {model_for:.0%}, and what is there {model_against:.0%}."
    if elsewhere_for or elsewhere_against:
        times = counted(elsewhere_for, "time")
        why += (
            f" Other places agree with the fix {times}, and with this {counted(elsewhere_against, 'time')}."
        )
    return why


def decide(connection: Connection, project_id: int, user_id: int, finding_id: int, action: Action) -> State:
    """A fix is a ruling on just that place. Doing the same again changes nothing."""
    projects.lock(connection, project_id)
    label_set = labels.load(connection, project_id)
    finding = findings.by_id(connection, label_set, finding_id)
    state: State = "fixed" if action == "fix" else "dismissed" if action == "dismiss" else "open"
    if state == finding.state:
        return state
    if "open" not in (state, finding.state):
        raise ConflictError(f"Someone has {finding.state} this one already.")
    if finding.change_id:
        made = changes.made_by(finding.change_id)
        changes.set_withdrawn(connection, project_id, [finding.document_id], made, finding.change_id)
    change_id = _fix(connection, label_set, user_id, finding) if state == "fixed" else None
    findings.decide(connection, finding.id, state, change_id)
    return state


def _fix(connection: Connection, label_set: LabelSet, user_id: int, finding: Finding) -> int:
    document, suspect = documents.by_id(connection, label_set, finding.document_id), finding.suspect
    final = document.final
    if document.held_out or not _still_stands(suspect, final, label_set):
        raise ConflictError("This place has been changed since the check, so the fix no longer fits.")
    attributes = next((final.details[span].attributes for span in suspect.marked), None)
    spans: dict[Span, Detail] = dict.fromkeys(suspect.proposed, Detail("edited", attributes))
    change_id = changes.begin(connection, label_set.project_id, user_id, "fix", "")
    review = Review(user_id, spans, None, rejected=suspect.marked, ruling=True)
    changes.add_reviews(connection, label_set, change_id, [(document, review)])
    return change_id
