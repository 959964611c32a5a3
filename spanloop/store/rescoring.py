"""Finding the queue's documents that the live model has not scored, and storing their new places."""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, select, update

from spanloop.ranking.reasons import Reason
from spanloop.spans import Prediction
from spanloop.store.database import in_chunks
from spanloop.store.labels import LabelSet
from spanloop.store.predictions import prediction_row, write
from spanloop.store.projects import Project
from spanloop.store.queue import QUEUE_ORDER
from spanloop.store.tables import documents, tasks, visible

_SCORED_KINDS = ("check", "review")
_MOST_DRAWS = 20_000
_MEASURED_TOGETHER = 64  # a database reads a whole text to tell its length
_MOVE_TASK = update(tasks).where(tasks.c.id == bindparam("task_id"))
# Never wait for a task that an annotator is claiming: it stays stale, and comes round again.
_FREE_TASKS = (
    select(tasks.c.id, tasks.c.document_id)
    .where(tasks.c.document_id.in_(bindparam("documents", expanding=True)), tasks.c.kind.in_(_SCORED_KINDS))
    .with_for_update(skip_locked=True)
)


def _stale(project: Project) -> Select[int]:
    return select(tasks.c.document_id).where(tasks.c.generation < project.generation, visible(tasks))


def any_stale(connection: Connection, project: Project) -> bool:
    return bool(stale_ids(connection, project, 1))


def count_scored(connection: Connection, project: Project) -> tuple[int, int]:
    """How many tasks the live model has scored, and of how many. For speed, hidden ones count too."""

    def count(generations: ColumnElement[bool]) -> int:
        own = tasks.c.project_id == project.id, tasks.c.kind.in_(_SCORED_KINDS)
        return connection.execute(select(func.count()).where(*own, generations)).scalar_one()

    scored = count(tasks.c.generation >= project.generation)
    return scored, scored + count(tasks.c.generation < project.generation)


def stale_ids(connection: Connection, project: Project, count: int, but: Collection[int] = ()) -> list[int]:
    """The first documents in the queue that the live model has not scored."""
    found: list[int] = []
    for kind in _SCORED_KINDS:  # one at a time, or the index could not give the order
        query = _stale(project).where(tasks.c.project_id == project.id, tasks.c.kind == kind)
        found += connection.scalars(query.order_by(*QUEUE_ORDER).limit(count + len(but)))
    return [document_id for document_id in dict.fromkeys(found) if document_id not in but][:count]


def stale_sample(connection: Connection, project: Project, count: int) -> list[int]:
    """Up to so many from anywhere in the queue, at a cost that does not grow with it."""
    chance = random.Random(project.generation)  # the same whenever a simulation is repeated
    few = sorted(stale_ids(connection, project, _MOST_DRAWS))
    if len(few) < _MOST_DRAWS:
        return chance.sample(few, min(count, len(few)))
    # Ids are drawn blindly, and kept if they fit. `+ 0` has them looked up, not the project walked.
    own = documents.c.project_id == project.id
    first, last = (
        connection.execute(select(edge(documents.c.id)).where(own)).scalar_one()
        for edge in (func.min, func.max)
    )
    fitting = _stale(project).where(tasks.c.project_id + 0 == project.id, tasks.c.kind.in_(_SCORED_KINDS))

    def hits() -> Iterator[int]:
        for drawn in in_chunks(chance.sample(range(first, last + 1), _MOST_DRAWS)):
            found = set(connection.scalars(fitting.where(tasks.c.document_id.in_(drawn))))
            yield from (document_id for document_id in drawn if document_id in found)

    return list(islice(hits(), count))


def shuffle(connection: Connection, project_id: int, chance: random.Random) -> None:
    """Draw every task's place anew."""
    ids = connection.scalars(select(tasks.c.id).where(tasks.c.project_id == project_id).order_by(tasks.c.id))
    connection.execute(
        _MOVE_TASK, [{"task_id": task_id, "priority": chance.random()} for task_id in ids.all()]
    )


def lengths(connection: Connection, ids: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Each id in turn with its text's length, unless it has just been deleted."""
    query = select(documents.c.id, func.length(documents.c.text))
    for start in range(0, len(ids), _MEASURED_TOGETHER):
        some = ids[start : start + _MEASURED_TOGETHER]
        found = {row[0]: row[1] for row in connection.execute(query.where(documents.c.id.in_(some)))}
        yield from ((document_id, found[document_id]) for document_id in some if document_id in found)


def texts(connection: Connection, ids: Sequence[int], characters: int) -> dict[int, str]:
    """The first of these documents, up to about so many characters in all."""
    return texts_of(connection, lengths(connection, ids), characters)


def texts_of(connection: Connection, sized: Iterator[tuple[int, int]], characters: int) -> dict[int, str]:
    """Like `texts`, from what `lengths` gave."""
    taken = []
    for document_id, length in sized:
        taken.append(document_id)
        if (characters := characters - length) <= 0:
            break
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
    free = connection.execute(_FREE_TASKS, {"documents": list(scored)}).all()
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
