"""Handing a document to a person for Field review, with each field's candidates in their context."""

import re
from collections.abc import Collection
from typing import Any

from pydantic import BaseModel
from pydantic import Field as Described
from sqlalchemy import Connection

from spanloop.fields import reviewing
from spanloop.fields.answers import Answer
from spanloop.fields.scoring import truth_of
from spanloop.fields.values import Field
from spanloop.site import Site
from spanloop.store import documents, field_holds, fields, labels, pdfs, projects
from spanloop.store.documents import Document
from spanloop.store.projects import Project

_CONTEXT_CHARACTERS = 60


class CandidateInContext(BaseModel):
    value: str
    text: str | None = None
    confidence: float | None = None
    start: int = 0
    end: int = 0
    before: str = ""
    after: str = ""


class Question(BaseModel):
    name: str
    type: str
    many: bool
    known: list[str] | None = Described(
        description="Empty if it is known to be absent; null while it is open."
    )
    proposed: list[str] = Described(description="The model's first answer. Empty means not present.")
    sure: bool
    absent: float | None = Described(description="The confidence that it is not present.")
    candidates: list[CandidateInContext]


class FieldTask(BaseModel):
    document: int
    id: str | int
    text: str
    meta: dict[str, Any]
    held_out: bool
    pages: int
    fields: list[Question]
    waiting: int = Described(description="How many of the project's documents have a field open.")


def next_task(site: Site, project: Project, user_id: int, exclude: Collection[int]) -> FieldTask | None:
    """The least certain document that nobody else has open."""
    with site.database.write() as connection:
        projects.lock(connection, project.id)
        taken = {*exclude, *field_holds.held_by_others(connection, project.id, user_id)}
        ranked = reviewing.least_certain(connection, project.id, len(taken) + 1)
        document_id = next((document_id for _, document_id in ranked if document_id not in taken), None)
        field_holds.hold(connection, project.id, user_id, document_id)
    if document_id is None:
        return None
    with site.database.read() as connection:
        return task_of(site, connection, project, document_id)


def task_of(site: Site, connection: Connection, project: Project, document_id: int) -> FieldTask:
    """A held-out document gets no candidates: people tend to accept them, which would flatter the figures."""
    document = documents.by_id(connection, labels.load(connection, project.id), document_id)
    stored = {} if document.held_out else reviewing.stored_answers(site, connection, project, [document.id])
    answers = stored.get(document.id, {})
    return FieldTask(
        document=document.id,
        id=document.key,
        text=document.text,
        meta=document.meta,
        held_out=document.held_out,
        pages=len(pdfs.outline(connection, project.id, document)),
        fields=[
            _question(field, document, answers.get(name))
            for name, field in fields.load(connection, project.id).items()
        ],
        waiting=reviewing.count_open(connection, project.id),
    )


def known_values(field: Field, document: Document) -> list[str] | None:
    truth = truth_of(field, document)
    return None if truth is None else [value.shown for value in truth]


def _question(field: Field, document: Document, answer: Answer | None) -> Question:
    found = answer.candidates if answer else ()
    candidates = [
        CandidateInContext(
            value=each.value,
            text=each.text,
            confidence=each.confidence,
            **_context(document.text, each.start, each.end),
        )
        for each in found
        if each.value is not None
    ]
    known = known_values(field, document)
    listed = {candidate.value for candidate in candidates}
    return Question(
        name=field.name,
        type=field.type,
        many=field.many,
        known=known,
        proposed=[each.value for each in (answer.first if answer else ()) if each.value is not None],
        sure=bool(answer and answer.sure),
        absent=next((each.confidence for each in found if each.value is None), None),
        candidates=[
            *candidates,
            *(CandidateInContext(value=value) for value in known or () if value not in listed),
        ],
    )


def _context(text: str, start: int | None, end: int | None) -> dict[str, Any]:
    if start is None or end is None:
        return {}
    before, after = text[max(start - _CONTEXT_CHARACTERS, 0) : start], text[end : end + _CONTEXT_CHARACTERS]
    if start > _CONTEXT_CHARACTERS:
        before = re.sub(r"^\S{0,15}\s|^", "…", before, count=1)
    if end + _CONTEXT_CHARACTERS < len(text):
        after = re.sub(r"\s\S{0,15}\Z|\Z", "…", after, count=1)
    return {"start": start, "end": end, "before": before, "after": after}
