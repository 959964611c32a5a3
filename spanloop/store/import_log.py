"""The imports that a project has had, and taking back what one added to the rest of the project."""

import time
from collections.abc import Collection, Sequence
from pathlib import PurePath
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, select, update

from spanloop.errors import NotFoundError
from spanloop.store import changes, fields
from spanloop.store import labels as label_rows
from spanloop.store.labels import LabelSet
from spanloop.store.schema import declared_tables
from spanloop.store.sources_tables import source_labels, sources
from spanloop.store.tables import documents, imports, jobs, labels, predictions, reviews

_SURELY_DEAD_SECONDS = 86_400


class Import(NamedTuple):
    id: int
    files: list[str]
    created_at: float
    undone_at: float | None


_SELECT = select(*(imports.c[name] for name in Import._fields)).where(imports.c.committed)


def by_id(connection: Connection, project_id: int, import_id: int) -> Import:
    query = _SELECT.where(imports.c.project_id == project_id, imports.c.id == import_id)
    if row := connection.execute(query).first():
        return Import(*row)
    raise NotFoundError(f"The project has no import {import_id}.")


def newest(connection: Connection, project_id: int, count: int, before: int | None = None) -> list[Import]:
    query = _SELECT.where(imports.c.project_id == project_id)
    query = query.where(imports.c.id < before) if before else query
    return [Import(*row) for row in connection.execute(query.order_by(imports.c.id.desc()).limit(count))]


def dead(connection: Connection) -> Sequence[int]:
    """The imports of all projects whose job ended without revealing or removing their rows."""
    job = exists().where(jobs.c.project_id == imports.c.project_id, jobs.c.kind == "import")
    query = select(imports.c.id).where(
        ~imports.c.committed,
        ~job.where(jobs.c.state == "running"),
        job.where(jobs.c.finished_at >= imports.c.created_at)
        | (imports.c.created_at < time.time() - _SURELY_DEAD_SECONDS),  # the job's row may have gone
    )
    return connection.scalars(query).all()


def latest_of(connection: Connection, project_id: int, file: str) -> int:
    """The newest import that still stands and had a file of this name, in whichever folder."""
    query = _SELECT.where(imports.c.project_id == project_id, imports.c.undone_at.is_(None))
    standing = [Import(*row) for row in connection.execute(query.order_by(imports.c.id.desc()))]
    for same in (str, lambda name: PurePath(name).name):
        for each in standing:
            if same(file) in map(same, each.files):
                return each.id
    names = ", ".join(each.files[0] for each in standing[:10] if each.files) or "none"
    raise NotFoundError(f"No import of this project had a file {file!r}. The latest had: {names}.")


def labels_only_in(connection: Connection, project_id: int, import_id: int) -> list[str]:
    """Those that came with the spans or values in its files, and that nothing would use without it."""
    label_set = label_rows.load(connection, project_id)
    proposed_fields = fields.proposed(connection, project_id)
    stays = reviews.c.import_id.is_distinct_from(import_id) & documents.c.import_id.is_distinct_from(
        import_id
    )
    others_reviewed = changes.any_review(connection, project_id, stays)

    def is_only_in_it(label_id: int, name: str) -> bool:
        mentions = changes.mentioning(label_set.members[name])
        suggested = exists().where(predictions.c.label_marks.contains(f",{label_id},"))
        its_own, of_others = predictions.c.import_id == import_id, predictions.c.import_id != import_id
        mapped = exists().where(
            source_labels.c.label_id.in_(label_set.members[name]),
            source_labels.c.source_id == sources.c.id,
            sources.c.kind != "import",
            ~sources.c.removed,
        )
        return bool(
            name in proposed_fields
            or changes.any_review(connection, project_id, mentions & changes.brought_by(import_id))
            or connection.scalar(select(suggested.where(its_own)))
        ) and not (
            (others_reviewed and changes.any_review(connection, project_id, mentions & stays))
            or connection.scalar(select(suggested.where(of_others)))
            or connection.scalar(select(mapped))
        )

    made = select(labels.c.id, labels.c.name).where(labels.c.import_id == import_id, labels.c.fate.is_(None))
    names = [row.name for row in connection.execute(made.order_by(labels.c.id)).all() if is_only_in_it(*row)]
    return _without_other_values(connection, label_set, import_id, names)


def _without_other_values(
    connection: Connection, label_set: LabelSet, import_id: int, names: list[str]
) -> list[str]:
    """Those of the names under which no known value would be left without the import."""
    given = {
        (document_id, label_set.own_names[label_id]): after
        for document_id, merged in (fields.merges(connection, import_id) if names else {}).items()
        for label_id, before, after in merged
        if not before
    }
    for page in fields.pages_of_values(connection, label_set.project_id) if names else ():
        older = select(documents.c.id).where(documents.c.id.in_(page), documents.c.import_id != import_id)
        ids = connection.scalars(older).all()
        confirmed = fields.confirmed(connection, ids)
        left = {
            name
            for document_id in ids
            for name, value in page[document_id].items()
            if given.get((document_id, name)) != [value] or (document_id, name) in confirmed
        }
        if not (names := [name for name in names if name not in left]):
            break
    return names


def delete_reviews(connection: Connection, import_id: int, document_ids: Sequence[int]) -> None:
    connection.execute(
        delete(reviews).where(reviews.c.document_id.in_(document_ids), changes.brought_by(import_id))
    )


def undo_the_rest(
    connection: Connection, label_set: LabelSet, import_id: int, own_labels: Collection[str]
) -> None:
    """Once its documents and reviews have gone. Its row stays, since labels and coverages refer to it."""
    connection.execute(delete(predictions).where(predictions.c.import_id == import_id))
    for table in declared_tables().sorted_tables:  # whatever would go with the row
        for key in table.foreign_keys:
            if key.references(imports) and key.ondelete:
                connection.execute(delete(table).where(key.parent == import_id))
    for name in label_set.all.intersection(own_labels):
        if not changes.any_review(
            connection, label_set.project_id, changes.mentioning(label_set.members[name])
        ):
            # A model may know it, so its row stays: under another name, which a mended file can't meet.
            label_rows.change(
                connection, label_set.ids[name], fate="undone", name=f"{name} (import {import_id})"
            )
    connection.execute(update(imports).where(imports.c.id == import_id).values(undone_at=time.time()))
