"""Sharing out a project's work. Each function returns what it did, in words."""

from typing import Annotated

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop.store import (
    checks,
    documents,
    labels,
    overlaps,
    projects,
    reviews,
)
from spanloop.store.database import Database
from spanloop.wording import counted

MOST_READERS = 10
_RELEASED_PER_COMMIT = 500


class Overlap(BaseModel, extra="forbid"):
    percent: Annotated[float, Field(ge=0, le=100, description="The share of documents that go to several.")]
    people: Annotated[int, Field(ge=2, le=MOST_READERS)] = 2


def set_overlap(connection: Connection, project_id: int, overlap: Overlap) -> str:
    projects.change(
        connection, project_id, overlap_share=overlap.percent / 100, overlap_people=overlap.people
    )
    if not overlap.percent:
        return "From now on, each document goes to one person."
    return f"From now on, {overlap.percent:g}% of documents go to {overlap.people} people each."


def end_waiting(database: Database, project_id: int) -> str:
    """Let the reviews that are in count, for when the other readers won't come."""
    ended = 0
    while True:
        with database.write() as connection:
            project = projects.lock(connection, project_id)
            ids = overlaps.waiting(connection, project_id, _RELEASED_PER_COMMIT)
            if not ids:
                return f"Ended the wait for {counted(ended, 'document')}. Their reviews now count."
            label_set = labels.load(connection, project_id)
            change = reviews.retract(documents.by_ids(connection, label_set, ids))
            overlaps.forget(connection, ids)
            reviews.settle(
                connection, project, label_set, change, documents.by_ids(connection, label_set, ids)
            )
            ended += len(ids)


def stop_check(connection: Connection, project_id: int, name: str) -> str:
    label_set = labels.load(connection, project_id)
    label_set.check([name])
    checks.drop(connection, project_id, label_set.ids[name])
    return f"Stopped checking for {name}. It stays unknown in the documents that were left."
