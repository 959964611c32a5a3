"""Answers that wait for a person, and confirming them."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from spanloop.errors import InputError
from spanloop.fields.answers import Answer
from spanloop.fields.declaring import require
from spanloop.fields.finding import Finder
from spanloop.fields.live import answerer_of
from spanloop.fields.scoring import truth_of
from spanloop.fields.values import Field, normalise, read
from spanloop.site import Site
from spanloop.store import documents, field_answers, fields, labels, projects
from spanloop.store.labels import LabelSet
from spanloop.store.projects import Project
from spanloop.wording import counted

least_certain = field_answers.least_certain
count_open = field_answers.count_open

_VALUE_CHARACTERS, _MOST_VALUES = 2_000, 1_000
_EXAMPLES = {
    "text": "It needs a letter or a digit.",
    "date": "Write it like 2019-05-03.",
    "number": "Write it like 1250.00.",
    "duration": "Write it like 18 months.",
}


def save_answers(
    connection: Connection, project_id: int, answers: Mapping[int, Mapping[str, Answer]], generation: int = 0
) -> list[int]:
    """A document takes its place by its least certain open field, and a held-out one by chance.

    Returns those that were saved, which leaves out any that someone else is changing.
    """
    label_set, declared = labels.load(connection, project_id), fields.load(connection, project_id)
    rows = {}
    # Whoever changes a known value writes the document's row, and then mends its answers. So locking these
    # rows is enough, where the project's lock would hold up every annotator.
    for document in documents.by_ids(connection, label_set, documents.lock_free(connection, list(answers))):
        own = {name: answer for name, answer in answers[document.id].items() if name in declared}
        open_ones = [
            each.confidence for name, each in own.items() if truth_of(declared[name], document) is None
        ]
        if document.held_out and open_ones:
            open_ones = [random.Random(document.fingerprint).random()]
        rows[document.id] = own, min(open_ones, default=None)
    field_answers.save(connection, label_set, rows, generation)
    return list(rows)


def reorder(connection: Connection, label_set: LabelSet, document_ids: Sequence[int]) -> None:
    """After these documents' known values have changed."""
    save_answers(connection, label_set.project_id, field_answers.load(connection, label_set, document_ids))


def stored_answers(
    site: Site, connection: Connection, project: Project, document_ids: Sequence[int]
) -> dict[int, dict[str, Answer]]:
    """Whether each is sure follows the accuracy that is wanted now."""
    answerer = answerer_of(site, connection, project)
    if not answerer:
        return {}
    return {
        document_id: {
            name: replace(answer, sure=answerer.is_sure(name, answer.confidence))
            for name, answer in answers.items()
            if name in answerer.fields
        }
        for document_id, answers in field_answers.load(
            connection, labels.load(connection, project.id), document_ids
        ).items()
    }


def confirm(
    connection: Connection,
    project_id: int,
    document_id: int,
    name: str,
    value: str | list[str] | None,
    user_id: int | None,
) -> None:
    """Make it the document's known value; None says that there is none. This is no review of the text."""
    project = projects.lock(connection, project_id)
    field = require(fields.load(connection, project_id), name)
    label_set = labels.load(connection, project_id)
    document = documents.by_id(connection, label_set, document_id)
    values = _checked(field, document.text, [value] if isinstance(value, str) else value or [])
    new, old = (values if field.many else values[0]) if values else None, document.fields or {}
    fields.write_values(connection, {document_id: {**old, name: new}})
    change = {"to": new} | ({"from": old[name]} if name in old else {})
    fields.log_confirmation(connection, document_id, label_set.ids[name], user_id, change)
    reorder(connection, label_set, [document_id])
    if not document.held_out and (name not in old or old[name] != new):
        projects.change(connection, project_id, data_version=project.data_version + 1)


def _checked(field: Field, text: str, written: list[str]) -> list[str]:
    most = _MOST_VALUES if field.many else 1
    if len(written) > most or any(len(each) > _VALUE_CHARACTERS for each in written):
        raise InputError(
            f"{field.name} takes at most {counted(most, 'value')}, of up to {_VALUE_CHARACTERS:,} characters."
        )
    finder, values = Finder(text), {}
    for each in written:
        value = read(field, each)
        # A term may be "perpetual", but a mistyped date must not pass for such a phrase.
        if not value or not (normalise(field, each) or finder.find(field, value)):
            raise InputError(f"{each!r} can't be read as {field.name}. {_EXAMPLES[field.type]}")
        values[value.key] = value.shown
    return list(values.values())
