"""A model's answers: for the documents that wait for review, and for held-out ones beside their truth."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Insert, Row, delete, exists, func, select, tuple_

from spanloop.fields.answers import Answer, Candidate
from spanloop.reviews import OPEN_STATES
from spanloop.store.bulk import insert_many
from spanloop.store.database import in_chunks, upsert_in
from spanloop.store.field_tables import field_answers, field_results
from spanloop.store.labels import LabelSet
from spanloop.store.lists import among
from spanloop.store.projects import Project
from spanloop.store.tables import documents, models, visible

_PARTS = attrgetter(*(field.name for field in fields(Answer)))
_FORGET = delete(field_answers).where(among(field_answers.c.document_id, "ids"))


def save(
    connection: Connection,
    label_set: LabelSet,
    answered: Mapping[int, tuple[Mapping[str, Answer], float | None]],
    generation: int,
) -> None:
    """For each document, its answers and its certainty. With no `generation`, the stored one stays."""
    rows = [
        {
            "document_id": document_id,
            "project_id": label_set.project_id,
            "generation": generation,
            "certainty": certainty,
            "answers": [(label_set.ids[name], *_PARTS(answer)) for name, answer in answers.items()],
        }
        for document_id, (answers, certainty) in answered.items()
    ]
    if rows:
        connection.execute(_replacement(connection.dialect.name, bool(generation)), rows)


@cache
def _replacement(dialect: str, with_generation: bool) -> Insert:
    statement = upsert_in(dialect, field_answers)
    names = ("certainty", "answers", *(["generation"] if with_generation else []))
    new = {name: statement.excluded[name] for name in names}
    return statement.on_conflict_do_update(index_elements=["document_id"], set_=new)


def load(connection: Connection, label_set: LabelSet, ids: Sequence[int]) -> dict[int, dict[str, Answer]]:
    # `+ 0` keeps SQLite from walking all the project's answers to find these.
    query = select(field_answers).where(field_answers.c.project_id + 0 == label_set.project_id)
    return {
        row.document_id: {
            label_set.own_names[label_id]: Answer(tuple(Candidate(*each) for each in candidates), *rest)
            for label_id, candidates, *rest in row.answers
            if label_set.own_names.get(label_id) in label_set.ids
        }
        for chunk in in_chunks(ids)
        for row in connection.execute(query.where(field_answers.c.document_id.in_(chunk)))
    }


def stale_unqueued(connection: Connection, project: Project, limit: int) -> list[int]:
    """The held-out and the reviewed documents that the live model has not answered."""
    answered = exists().where(
        field_answers.c.document_id == documents.c.id, field_answers.c.generation >= project.generation
    )
    query = select(documents.c.id).where(
        documents.c.project_id == project.id,
        documents.c.held_out | documents.c.state.not_in(OPEN_STATES),
        visible(documents),
        ~answered,
    )
    return list(connection.scalars(query.limit(limit)))


def least_certain(
    connection: Connection, project_id: int, limit: int, after: tuple[float, int] | None = None
) -> list[tuple[float, int]]:
    """The certainty and the id of documents with an open field. `after` is the last of the page before."""
    order = field_answers.c["certainty", "document_id"]
    query = select(*order).where(*_open(project_id)).order_by(*order).limit(limit)
    if after:
        query = query.where(tuple_(*order) > after)
    return [(row.certainty, row.document_id) for row in connection.execute(query)]


def count_open(connection: Connection, project_id: int) -> int:
    return int(connection.scalar(select(func.count()).where(*_open(project_id))) or 0)


def _open(project_id: int) -> list[ColumnElement[bool]]:
    return [field_answers.c.project_id == project_id, field_answers.c.certainty.is_not(None)]


def forget(connection: Connection, ids: Sequence[int]) -> None:
    """Of documents whose review has ended. The next rescoring answers any field that it left open."""
    for chunk in in_chunks(ids):
        connection.execute(_FORGET, {"ids": chunk})


def save_results(
    connection: Connection, project_id: int, model: int, rows: Mapping[int, tuple[int, Any]]
) -> None:
    """For each document, its length and its results. Those of models that are gone from disk are dropped."""
    gone = select(models.c.number).where(models.c.project_id == project_id, models.c.folder.is_(None))
    connection.execute(
        delete(field_results).where(field_results.c.project_id == project_id, field_results.c.model.in_(gone))
    )
    for chunk in in_chunks(list(rows)):
        remaining = connection.scalars(select(documents.c.id).where(documents.c.id.in_(chunk))).all()
        shared = {"project_id": project_id, "model": model}
        insert_many(
            connection,
            field_results,
            [
                shared | {"document_id": key, "characters": rows[key][0], "results": rows[key][1]}
                for key in remaining
            ],
        )


def results(connection: Connection, project_id: int, model: int) -> Sequence[Row[*tuple[Any, ...]]]:
    """Each with its document's `user_key` and `meta`."""
    # Not a join, for which PostgreSQL would read every document.
    of_document = (
        select(column).where(documents.c.id == field_results.c.document_id).label(column.name)
        for column in documents.c["user_key", "meta"]
    )
    query = select(field_results, *of_document)
    own = field_results.c.project_id == project_id, field_results.c.model == model
    return connection.execute(query.where(*own).order_by(field_results.c.document_id)).all()
