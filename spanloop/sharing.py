"""Sharing out a project's work: overlap, assignments, and checks for a new label.

Each returns what it did, in words. Those that take the database write in short steps, so annotators go on.
"""

from typing import Annotated

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop.errors import InputError
from spanloop.store import (
    assignments,
    browsing,
    checks,
    documents,
    jobs,
    labels,
    members,
    overlaps,
    projects,
    reviews,
)
from spanloop.store.browsing import Filter
from spanloop.store.database import Database, in_chunks
from spanloop.store.users import User
from spanloop.text import fold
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


def assign(database: Database, project_id: int, admin: User, wanted: Filter, name: str) -> str:
    with database.read() as connection:
        active = (each.user for each in members.listing(connection, project_id) if each.user.active)
        person = next((each for each in active if fold(each.name) == fold(name)), None)
        if person is None:
            raise InputError(f"Nobody named {name!r} works in this project. Add them on the Team page first.")
        ids = list(browsing.matching(connection, labels.load(connection, project_id), admin.id, wanted))
    given = 0
    for chunk in in_chunks(ids):
        with database.write() as connection:
            given += assignments.assign(connection, chunk, person.id)
    message = f"Assigned {counted(given, 'document')} to {person.name}."
    if given < len(ids):
        message += f" Left out {counted(len(ids) - given, 'document')} already reviewed."
    return message


def take_back(connection: Connection, project_id: int, person: User) -> str:
    freed = assignments.take_back(connection, person.id, project_id)
    return f"Put {counted(freed, 'document')} of {person.name}'s back in the shared queue."


def start_check(database: Database, project_id: int, name: str) -> str:
    after: int | None = 0
    while after is not None:
        with database.write() as connection:
            project = projects.lock(connection, project_id)
            label_set = labels.load(connection, project_id)
            label_set.check([name])
            after = checks.add(connection, label_set, name, after)
            if after is None and project.live_model:
                jobs.enqueue_once(connection, project_id, "score")
    with database.read() as connection:
        left = checks.count(connection, label_set).get(name)
    if not left:
        return f"Every reviewed document has been read for {name}."
    return f"Queued {counted(left, 'document')} to be checked for {name}. Annotators get them first."


def stop_check(connection: Connection, project_id: int, name: str) -> str:
    label_set = labels.load(connection, project_id)
    label_set.check([name])
    checks.drop(connection, project_id, label_set.ids[name])
    return f"Stopped checking for {name}. It stays unknown in the documents that were left."
