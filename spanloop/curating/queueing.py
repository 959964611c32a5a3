"""Changing the queue for many documents: assigning them, taking them back, and checking them for a label."""

from itertools import islice

from sqlalchemy import Connection

from spanloop.curating.operation import QUICK_DOCUMENTS, OnProgress, Operation, Outcome, in_batches
from spanloop.errors import InputError
from spanloop.site import Site
from spanloop.store import assignments, browsing, checks, jobs, labels, members, projects, totals, users
from spanloop.store.filters import Filter
from spanloop.store.users import User
from spanloop.text import fold
from spanloop.wording import counted

_QUICK_TASKS = 5 * QUICK_DOCUMENTS


class Assign(Operation):
    user_id: int
    wanted: Filter
    assignee: str

    def is_quick(self, connection: Connection, project_id: int) -> bool:
        self._person(connection, project_id)
        found = browsing.matching(connection, labels.load(connection, project_id), self.user_id, self.wanted)
        return next(islice(found, _QUICK_TASKS, None), None) is None

    def perform(self, site: Site, project_id: int, on_progress: OnProgress) -> Outcome:
        on_progress(None, "searching")
        with site.database.read() as connection:
            label_set = labels.load(connection, project_id)
            ids = list(browsing.matching(connection, label_set, self.user_id, self.wanted))
            person = self._person(connection, project_id)
        given = 0
        for batch in in_batches(ids, on_progress):
            with site.database.write() as connection:
                # If they left meanwhile, nobody would get these documents. Leaving takes the same lock.
                projects.lock(connection, project_id)
                given += assignments.assign(connection, batch, self._person(connection, project_id).id)
        message = f"Assigned {counted(given, 'document')} to {person.name}."
        if given < len(ids):
            message += f" Left out {counted(len(ids) - given, 'document')} already reviewed."
        return Outcome(message=message)

    def _person(self, connection: Connection, project_id: int) -> User:
        for access in members.listing(connection, project_id):
            if access.user.active and fold(access.user.name) == fold(self.assignee):
                return access.user
        raise InputError(
            f"Nobody named {self.assignee!r} works in this project. Add them on the Team page first."
        )


class TakeBack(Operation):
    assignee_id: int

    def is_quick(self, connection: Connection, project_id: int) -> bool:
        person = users.by_id(connection, self.assignee_id)
        return assignments.count(connection, project_id, person.id) <= _QUICK_TASKS

    def perform(self, site: Site, project_id: int, on_progress: OnProgress) -> Outcome:
        with site.database.read() as connection:
            person = users.by_id(connection, self.assignee_id)
            ids = assignments.documents_of(connection, project_id, person.id)
        freed = 0
        for batch in in_batches(ids, on_progress):
            with site.database.write() as connection:
                freed += assignments.free(connection, batch, person.id)
        with site.database.write() as connection:
            freed += assignments.take_back(connection, person.id, project_id)
        return Outcome(
            message=f"Put {counted(freed, 'document')} of {person.name}'s back in the shared queue."
        )


class StartCheck(Operation):
    label: str

    def is_quick(self, connection: Connection, project_id: int) -> bool:
        labels.load(connection, project_id).check([self.label])
        counts = totals.of_project(connection, project_id)
        return counts.done + counts.disputed <= _QUICK_TASKS

    def perform(self, site: Site, project_id: int, on_progress: OnProgress) -> Outcome:
        with site.database.read() as connection:
            ids = checks.finished(connection, project_id)
        for batch in in_batches(ids, on_progress):
            with site.database.write() as connection:
                projects.lock(connection, project_id)
                label_set = labels.load(connection, project_id)
                label_set.check([self.label])
                checks.add(connection, label_set, self.label, batch)
        with site.database.write() as connection:
            if projects.lock(connection, project_id).live_model:
                jobs.enqueue_once(connection, project_id, "score")
        with site.database.read() as connection:
            left = checks.count(connection, labels.load(connection, project_id)).get(self.label)
        if not left:
            return Outcome(message=f"Every reviewed document has been read for {self.label}.")
        queued = f"Queued {counted(left, 'document')} to be checked for {self.label}."
        return Outcome(message=f"{queued} Annotators get them first.")
