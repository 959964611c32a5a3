"""Setting a person's work aside, and undoing a change. Every review stays in its document's history."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from spanloop.curating.operation import QUICK_DOCUMENTS, OnProgress, Operation, Outcome, in_batches
from spanloop.curating.unlearning import unlearn
from spanloop.errors import ConflictError, ForbiddenError, NotFoundError
from spanloop.fields import reviewing
from spanloop.site import Site
from spanloop.store import changes, confirmations, documents, fields, labels, projects
from spanloop.store.changes import Change, Which
from spanloop.store.filters import person_named
from spanloop.store.users import User
from spanloop.wording import counted


class _Work(NamedTuple):
    """A choice of reviews, and of values that were confirmed in Field review."""

    reviews: Which
    values: Which

    def document_ids(self, connection: Connection, project_id: int) -> list[int]:
        reviewed = changes.documents_with(connection, project_id, self.reviews)
        return sorted(confirmations.documents_with(connection, project_id, self.values).union(reviewed))

    def set_withdrawn(
        self, connection: Connection, project_id: int, ids: Sequence[int], by: int | None
    ) -> None:
        changes.set_withdrawn(connection, project_id, ids, self.reviews, by)
        if not (standing := confirmations.set_withdrawn(connection, ids, self.values, by)):
            return
        label_set, changed = labels.load(connection, project_id), sorted({each for each, _ in standing})
        known = {
            each.id: dict(each.fields or {}) for each in documents.by_ids(connection, label_set, changed)
        }
        for (document_id, label_id), value in standing.items():
            name = label_set.own_names[label_id]
            known[document_id].pop(name, None)
            known[document_id].update((name, each) for each in value)
        fields.write_values(connection, known)
        reviewing.reorder(connection, label_set, changed)


def _work_of(person: User) -> _Work:
    return _Work(changes.of_person(person.id), confirmations.of_person(person.id))


class SetAside(Operation):
    user_id: int
    person: str

    def is_quick(self, connection: Connection, project_id: int) -> bool:
        person = person_named(connection, project_id, self.person)
        ids = _work_of(person).document_ids(connection, project_id)
        if not ids:
            raise ConflictError(f"{person.name} has no work that counts in this project.")
        return len(ids) <= QUICK_DOCUMENTS

    def perform(self, site: Site, project_id: int, on_progress: OnProgress) -> Outcome:
        with site.database.write() as connection:
            person = person_named(connection, project_id, self.person)
            work = _work_of(person)
            ids = work.document_ids(connection, project_id)
            summary = f"Set aside the work of {person.name} on {counted(len(ids), 'document')}."
            change_id = changes.begin(connection, project_id, self.user_id, "set-aside", summary)
        try:
            for batch in in_batches(ids, on_progress):
                with site.database.write() as connection:
                    projects.lock(connection, project_id)
                    if changes.by_id(connection, project_id, change_id).undone_at:
                        return Outcome(message="Setting aside was undone before it had ended.")
                    work.set_withdrawn(connection, project_id, batch, change_id)
        finally:
            with site.database.write() as connection:
                unlearn(connection, project_id)
        return Outcome(message=summary, change=change_id)


class Undo(Operation):
    change: int

    def is_quick(self, connection: Connection, project_id: int) -> bool:
        change = changes.by_id(connection, project_id, self.change)
        ids = _left_to_undo(change).document_ids(connection, project_id)
        if change.undone_at and not ids:
            raise ConflictError("That has been undone already.")
        return len(ids) <= QUICK_DOCUMENTS

    def perform(self, site: Site, project_id: int, on_progress: OnProgress) -> Outcome:
        with site.database.write() as connection:
            projects.lock(connection, project_id)
            change = changes.by_id(connection, project_id, self.change)
            changes.amend(connection, change.id, undone_at=time.time())  # its job, if it still runs, stops
            ids = _left_to_undo(change).document_ids(connection, project_id)
        withdrawn_by = change.id if change.kind == "label" else None
        try:
            for batch in in_batches(ids, on_progress):
                with site.database.write() as connection:
                    _left_to_undo(change).set_withdrawn(connection, project_id, batch, withdrawn_by)
        finally:
            if withdrawn_by:
                with site.database.write() as connection:
                    unlearn(connection, project_id, change.data_version)
        return Outcome(message=f"Undone: {change.summary}")


def undoing(connection: Connection, project_id: int, user: User, change_id: int) -> Undo:
    kind = changes.by_id(connection, project_id, change_id).kind
    if kind not in changes.LISTED:
        raise NotFoundError(f"The project has no change {change_id}.")
    if kind == "set-aside" and not user.at_least("admin"):
        raise ForbiddenError("Only an admin can bring back work that was set aside.")
    return Undo(change=change_id)


def is_half_undone(connection: Connection, project_id: int, change: Change) -> bool:
    """As when the job that was undoing it was cancelled."""
    return bool(change.undone_at and _left_to_undo(change).document_ids(connection, project_id))


def _left_to_undo(change: Change) -> _Work:
    reviews = changes.made_by(change.id) if change.kind == "label" else changes.withdrawn_by(change.id)
    return _Work(reviews, confirmations.withdrawn_by(change.id))
