"""Finding the queue's documents that the live model has not scored, and storing their new places."""

import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, exists, func, select, update

from spanloop.ranking.reasons import Reason
from spanloop.spans import Prediction
from spanloop.store.labels import LabelSet
from spanloop.store.predictions import prediction_row, write
from spanloop.store.projects import Project
from spanloop.store.queue import QUEUE_ORDER
from spanloop.store.tables import documents, tasks, visible

_SCORED_KINDS = ("review", "check")
_PRIME = 2**31 - 1
_MOVE_TASK = update(tasks).where(tasks.c.id == bindparam("task_id"))


def _stale(project: Project) -> ColumnElement[bool]:
    return and_(
        tasks.c.project_id == project.id,
        tasks.c.kind.in_(_SCORED_KINDS),
        tasks.c.generation < project.generation,
        visible(tasks),
    )


def any_stale(connection: Connection, project: Project) -> bool:
    return bool(connection.scalar(select(exists().where(_stale(project)))))


def count_stale(connection: Connection, project: Project) -> int:
    return connection.execute(select(func.count()).where(_stale(project))).scalar_one()


def stale_ids(connection: Connection, project: Project, count: int, *, at_random: bool = False) -> list[int]:
    """Documents that the live model has not scored, from the head of the queue or from anywhere."""
    # Unlike the database's own random order, this one is the same whenever a simulation is repeated.
    mixed = tasks.c.document_id * random.Random(project.generation).randrange(1, _PRIME) % _PRIME
    order: Iterable[ColumnElement[Any]] = [mixed * mixed % _PRIME] if at_random else QUEUE_ORDER
    return list(
        connection.scalars(select(tasks.c.document_id).where(_stale(project)).order_by(*order).limit(count))
    )


def shuffle(connection: Connection, project_id: int, chance: random.Random) -> None:
    """Draw every task's place anew."""
    ids = connection.scalars(select(tasks.c.id).where(tasks.c.project_id == project_id).order_by(tasks.c.id))
    connection.execute(
        _MOVE_TASK, [{"task_id": task_id, "priority": chance.random()} for task_id in ids.all()]
    )


def texts(connection: Connection, ids: Sequence[int], characters: int) -> dict[int, str]:
    """The first of these documents, up to about so many characters in all."""
    sizes = select(documents.c.id, func.length(documents.c.text)).where(documents.c.id.in_(ids))
    lengths = {row[0]: row[1] for row in connection.execute(sizes)}
    taken = []
    for document_id in ids:
        if characters > 0:
            taken.append(document_id)
            characters -= lengths.get(document_id, 0)  # it may have just been deleted
    query = select(documents.c.id, documents.c.text).where(documents.c.id.in_(taken))
    return {row.id: row.text for row in connection.execute(query)}


def save_scores(
    connection: Connection,
    project: Project,
    label_set: LabelSet,
    scored: Mapping[int, tuple[Prediction, float]],
    reasons: Mapping[int, Reason] | None = None,
) -> None:
    """Store the live model's prediction and priority for each document."""
    # Never wait for a task that an annotator is claiming: it stays stale, and comes round again.
    query = select(tasks.c.id, tasks.c.document_id).where(tasks.c.document_id.in_(scored))
    free = connection.execute(
        query.where(tasks.c.kind.in_(_SCORED_KINDS)).with_for_update(skip_locked=True)
    ).all()
    if not free:
        return
    connection.execute(
        _MOVE_TASK,
        [
            {"task_id": task_id, "generation": project.generation, "priority": scored[document_id][1]}
            for task_id, document_id in free
        ],
    )
    write(
        connection,
        [
            prediction_row(label_set, document_id, prediction.suggestions, prediction.alternatives)
            | {
                "source": "model",
                "model": project.live_model,
                "uncertainty": priority,
                "reason": (reasons or {}).get(document_id),
            }
            for document_id, (prediction, priority) in scored.items()
        ],
    )
