"""What sources marked, and which documents they have yet to read. An import's output is in `predictions`."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, bindparam, delete, select, update

from spanloop.sources.voting import Opinion
from spanloop.spans import Span, Suggestion
from spanloop.store.database import in_chunks, upsert
from spanloop.store.labels import LabelSet
from spanloop.store.lists import among
from spanloop.store.narrowing import for_latest
from spanloop.store.queue import QUEUE_ORDER
from spanloop.store.sources import Source
from spanloop.store.sources_tables import source_spans
from spanloop.store.tables import documents, predictions, reviews, tasks, visible

MOST_RAISED = 4
_SAMPLED_STRETCHES = 10
_MOST_REVIEWS_EACH = 4  # where documents have more, fewer of them are measured

_FOUND = select(source_spans).where(among(source_spans.c.document_id, "ids"))
_IMPORTED = (
    select(*predictions.c["document_id", "import_id", "suggestions"])
    .where(among(predictions.c.document_id, "ids"))
    .order_by(predictions.c.import_id)
)


def opinions(
    connection: Connection, label_set: LabelSet, sources: Sequence[Source], ids: Sequence[int]
) -> dict[int, list[Opinion]]:
    """For each document, those of the sources that have read it."""
    finders = {source.id: source for source in sources if source.kind != "import"}
    importers = {import_id: source for source in sources for import_id in source.import_ids}
    said: dict[int, dict[int, list[Suggestion]]] = defaultdict(dict)
    for chunk in in_chunks(ids) if finders else ():
        for document_id, source_id, revision, spans in connection.execute(_FOUND, {"ids": chunk}):
            if (source := finders.get(source_id)) and source.revision == revision:
                said[document_id][source_id] = [
                    Suggestion(start, end, source.mapping[label], None, source.origin, source.name)
                    for start, end, label in spans or ()
                    if label in source.mapping
                ]
    for chunk in in_chunks(ids) if importers else ():
        # A later import of the same file replaces the earlier one.
        for document_id, import_id, spans in connection.execute(_IMPORTED, {"ids": chunk}):
            if source := importers.get(import_id):
                said[document_id][source.id] = [
                    Suggestion(start, end, label_set.names[label], odds, "import", source.name)
                    for start, end, label, odds, *_ in spans
                    if label not in label_set.retired
                ]
    trust = {source.id: source.trust for source in sources}
    # Newest first, so that between equals the later source is shown.
    return {
        document_id: [
            Opinion(source_id, spans, trust[source_id])
            for source_id, spans in sorted(said[document_id].items(), reverse=True)
        ]
        for document_id in ids
    }


def _output(source: Source) -> tuple[Table, ColumnElement[bool]]:
    if source.kind == "import":
        return predictions, predictions.c.import_id.in_(source.import_ids)
    return source_spans, (source_spans.c.source_id == source.id) & (
        source_spans.c.revision == source.revision
    )


def unread(connection: Connection, source: Source, ids: Sequence[int]) -> list[int]:
    table, own = _output(source)
    query = select(table.c.document_id).where(own)
    read = {
        document_id
        for chunk in in_chunks(ids)
        for document_id in connection.scalars(query.where(table.c.document_id.in_(chunk)))
    }
    return [document_id for document_id in ids if document_id not in read]


def ahead(connection: Connection, source: Source, count: int) -> list[int]:
    """The documents that come next in its walk through the project."""
    if source.kind == "import":
        column = predictions.c.document_id
        query = select(column).where(_output(source)[1]).distinct()
    else:
        column = documents.c.id
        query = select(column).where(documents.c.project_id == source.project_id, visible(documents))
    return list(connection.scalars(query.where(column > source.read_through).order_by(column).limit(count)))


def write(connection: Connection, source: Source, found: Mapping[int, Sequence[Span]]) -> None:
    """The project must be locked, so that no document is deleted meanwhile."""
    present = connection.scalars(select(documents.c.id).where(documents.c.id.in_(found))).all()
    own = {"source_id": source.id, "revision": source.revision}
    if rows := [{"document_id": each, "spans": found[each] or None, **own} for each in present]:
        insert = upsert(connection, source_spans)
        replaced = {name: insert.excluded[name] for name in ("revision", "spans")}
        connection.execute(
            insert.on_conflict_do_update(index_elements=list(source_spans.primary_key), set_=replaced), rows
        )


def erase_some(connection: Connection, source: Source, count: int) -> bool:
    """Return whether there was any output left to delete."""
    table, own = _output(source)
    if source.kind != "import":
        own = table.c.source_id == source.id  # of every revision
    some = select(table.c.document_id).where(own).limit(count).correlate(None)
    return bool(connection.execute(delete(table).where(own, table.c.document_id.in_(some))).rowcount)


def sample(
    connection: Connection, source: Source, count: int, chance: random.Random, *, marked: bool
) -> list[int]:
    """Documents that it has read, that are not held-out, and about which people have said nothing."""
    table, own = _output(source)
    column = table.c.document_id
    if marked:
        own &= table.c.label_marks != "," if source.kind == "import" else table.c.spans.is_not(None)
    # A subquery for each row, since with a join SQLite would start from all unlabelled documents.
    is_open = select(
        (documents.c.state == "unlabelled") & ~documents.c.held_out & documents.c.fields.is_(None)
    ).where(documents.c.id == column)
    query = select(column).where(own, is_open.scalar_subquery())
    first = list(connection.scalars(query.order_by(column).limit(count + 1)))
    if len(first) <= count:
        return first
    # Stretches from random places cost the same in a project of any size, which a shuffle does not.
    last = connection.execute(query.order_by(column.desc()).limit(1)).scalar_one()
    drawn: dict[int, None] = {}
    length = -(-count // _SAMPLED_STRETCHES)
    for _ in range(3 * _SAMPLED_STRETCHES):
        stretch = query.where(column >= chance.randint(first[0], last)).order_by(column).limit(length)
        drawn |= dict.fromkeys(connection.scalars(stretch))
        if len(drawn) >= count:
            break
    return list(drawn | dict.fromkeys(first))[:count]


def _own_documents(project_id: int) -> Select[Any]:
    return select(documents.c.id).where(documents.c.project_id == project_id, visible(documents))


def first_training_documents(connection: Connection, project_id: int, count: int) -> list[int]:
    query = _own_documents(project_id).where(~documents.c.held_out)
    return list(connection.scalars(query.order_by(documents.c.id).limit(count)))


def reviewed(connection: Connection, project_id: int, count: int, *, held_out: bool) -> list[int]:
    """Finished documents, the latest first."""
    is_wanted = select(
        (documents.c.project_id == project_id)
        & documents.c.state.in_(("done", "disputed"))
        & (documents.c.held_out == held_out)
    ).where(documents.c.id == reviews.c.document_id)
    query = select(reviews.c.document_id).where(
        for_latest(connection, project_id), visible(reviews), is_wanted.scalar_subquery()
    )
    latest = connection.scalars(query.order_by(reviews.c.id.desc()).limit(count * _MOST_REVIEWS_EACH))
    return list(dict.fromkeys(latest))[:count]


def queue_head(connection: Connection, project_id: int, count: int) -> list[int]:
    query = select(tasks.c.document_id).where(
        tasks.c.project_id == project_id, tasks.c.kind == "review", visible(tasks)
    )
    return list(dict.fromkeys(connection.scalars(query.order_by(*QUEUE_ORDER).limit(count))))


def raise_in_queue(connection: Connection, steps: Mapping[int, int]) -> None:
    """Before a model scores it, a task's priority is a random fraction. This sets its whole part."""
    query = select(tasks.c.id, tasks.c.document_id, tasks.c.priority).where(
        tasks.c.document_id.in_(steps), tasks.c.kind == "review", tasks.c.slot == 0, tasks.c.generation == 0
    )
    if rows := [
        {"task_id": task_id, "priority": priority % 1 + steps[document_id]}
        for task_id, document_id, priority in connection.execute(query.with_for_update(skip_locked=True))
        if 0 <= priority < MOST_RAISED + 1 and int(priority) != steps[document_id]
    ]:
        connection.execute(update(tasks).where(tasks.c.id == bindparam("task_id")), rows)
