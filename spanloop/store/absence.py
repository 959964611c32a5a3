"""Declaring a label absent from the reviews that were made without it."""

from sqlalchemy import Connection, exists, insert, select, update

from spanloop.store import changes, checks, labels, projects, totals
from spanloop.store.database import in_chunks
from spanloop.store.documents import by_ids
from spanloop.store.labels import LabelSet
from spanloop.store.reviews import retract, settle
from spanloop.store.tables import coverages, reviews


def declare_absent(connection: Connection, project_id: int, name: str) -> None:
    """Count the reviews made without this label as having found none, unless someone has read for it."""
    project = projects.lock(connection, project_id)
    label_set = labels.load(connection, project_id)
    label_set.check([name])
    checks.drop(connection, project_id, label_set.ids[name])
    lacking = [row_id for row_id, covered in label_set.coverages.items() if name not in covered]
    if not lacking:
        return
    checked: list[int] = []
    contested: list[int] = []
    for document in by_ids(connection, label_set, _with_another_word(connection, label_set, name, lacking)):
        is_read = any(name in (review.covered or ()) for review in document.reviews)
        (checked if is_read else contested).append(document.id)
    change = retract(by_ids(connection, label_set, contested))
    _keep_coverages(connection, label_set, checked, lacking)
    for row_id, covered in label_set.coverages.items():
        labels.set_coverage(connection, label_set, row_id, covered | {name})
    label_set, counts = labels.load(connection, project_id), totals.of_project(connection, project_id)
    after = by_ids(connection, label_set, contested)
    settle(connection, project, label_set, change, after, other_changes=counts.done - counts.held_out_done)


def _with_another_word(
    connection: Connection, label_set: LabelSet, name: str, lacking: list[int]
) -> list[int]:
    """Documents in which one review lacks the label and another speaks of it. No other's state can change."""
    covering = label_set.coverages.keys() - lacking
    other = reviews.alias()
    query = select(reviews.c.document_id).where(
        reviews.c.coverage_id.in_(covering) | changes.mentioning(label_set.members[name]),
        exists().where(
            other.c.document_id == reviews.c.document_id,
            other.c.id != reviews.c.id,
            other.c.coverage_id.in_(lacking),
        ),
    )
    return sorted(set(connection.scalars(query)))


def _keep_coverages(connection: Connection, label_set: LabelSet, ids: list[int], lacking: list[int]) -> None:
    """Give these documents' reviews copies of the coverages that are about to gain the label."""
    copies: dict[int, int] = {}
    for chunk in in_chunks(ids):
        theirs = reviews.c.document_id.in_(chunk)
        used = select(reviews.c.coverage_id).where(theirs, reviews.c.coverage_id.in_(lacking)).distinct()
        for row_id in connection.scalars(used).all():
            if row_id not in copies:
                row = {"project_id": label_set.project_id, "label_ids": sorted(label_set.covered_ids[row_id])}
                copies[row_id] = connection.execute(
                    insert(coverages).returning(coverages.c.id), row
                ).scalar_one()
            moved = update(reviews).where(theirs, reviews.c.coverage_id == row_id)
            connection.execute(moved.values(coverage_id=copies[row_id]))
