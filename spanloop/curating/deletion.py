"""Deleting documents, an import or a project for good, and saying beforehand what will go."""

import shutil
import zlib
from abc import abstractmethod
from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, islice, pairwise
from typing import NamedTuple, Self

from sqlalchemy import Connection

from spanloop.curating import traces
from spanloop.curating.operation import OnProgress, Operation, Outcome, in_batches
from spanloop.curating.unlearning import unlearn
from spanloop.errors import ConflictError, InputError, NotFoundError, UnavailableError
from spanloop.fields.undoing import undo_values
from spanloop.site import Site
from spanloop.store import (
    browsing,
    changes,
    documents,
    erasing,
    import_log,
    jobs,
    labels,
    projects,
    sources,
    totals,
    users,
)
from spanloop.store.erasing import Work
from spanloop.store.filters import Filter
from spanloop.wording import counted

# The whole database is rewritten afterwards, so whether that is quick depends on the site, not the deletion.
_QUICK_SITE_DOCUMENTS = 20_000
CHANGED = "The documents have changed since you were asked, so none was deleted. Check them again."
_STILL_READ = (
    "Another program is still reading the database, so its log keeps a copy until the next deletion, "
    "or until Spanloop has been stopped."
)


class Loss(NamedTuple):
    documents: int
    lines: list[str]
    """What will go, in words."""
    models: str | None
    """The same, of the models that go unless they are kept."""

    def describe(self, keep_models: bool) -> str:
        lines = [*self.lines, *([self.models] if self.models and not keep_models else [])]
        return "\n".join(["This deletes, for good:", *(f"- {line}" for line in lines)])


class Deletion(Operation):
    keep_models: bool = False

    @abstractmethod
    def work(self, connection: Connection, project_id: int) -> Work: ...

    @abstractmethod
    def delete(self, site: Site, project_id: int, on_progress: OnProgress) -> str:
        """Return what was done, in words."""

    def loss(self, connection: Connection, project_id: int) -> Loss:
        work = self.work(connection, project_id)
        lines = [f"{counted(work.documents, 'document')}, with their text, meta, PDF files and history"]
        if work.reviews:
            names = users.names(connection)
            by = (f"{count:,} by {names.get(who, 'an import')}" for who, count in work.reviews.most_common())
            lines.append(f"{counted(work.reviews.total(), 'review')} of them: {', '.join(by)}")
        lines.append("the project's export files, uploads, and reports of finished jobs")
        taught = len(erasing.models_since(connection, project_id, work.taught_since))
        return Loss(
            work.documents,
            lines,
            f"{counted(taught, 'model')} that may have learnt from them" if taught else None,
        )

    def is_quick(self, connection: Connection, project_id: int) -> bool:
        _refuse_during_import(connection, project_id)
        is_busy = any(job.state == "running" for job in jobs.unfinished(connection, project_id))
        return not is_busy and erasing.highest_document_id(connection) <= _QUICK_SITE_DOCUMENTS

    def perform(self, site: Site, project_id: int, on_progress: OnProgress) -> Outcome:
        with site.database.read() as connection:
            _refuse_during_import(connection, project_id)
        try:
            message = self.delete(site, project_id, on_progress)
        finally:
            notes = _scrub(site)
        return Outcome(message="\n".join([message, *notes]))


def _scrub(site: Site) -> list[str]:
    try:
        return [] if erasing.scrub(site.database) else [_STILL_READ]
    except UnavailableError as error:  # trying the job again would only fill the disk again
        return [f"The database's files keep a copy until the next deletion. {error}"]


class DeleteDocuments(Deletion):
    steps: str
    """From each id to the next, compressed, since every page reads a running job's parameters.

    The ids are fixed at the confirmation, so no others can go.
    """

    @classmethod
    def of(cls, ids: Iterable[int], keep_models: bool = False) -> Self:
        steps = array("q", (later - earlier for earlier, later in pairwise(chain([0], ids))))
        if not steps:
            raise NotFoundError("No document matches, so there is nothing to delete.")
        return cls(steps=b64encode(zlib.compress(steps)).decode(), keep_models=keep_models)

    def _ids(self) -> Sequence[int]:
        return array("q", accumulate(array("q", zlib.decompress(b64decode(self.steps)))))

    def work(self, connection: Connection, project_id: int) -> Work:
        return erasing.work_in(connection, project_id, self._ids())

    def delete(self, site: Site, project_id: int, on_progress: OnProgress) -> str:
        with site.database.read() as connection:
            ids, work = self._ids(), self.work(connection, project_id)
        with traces.leaving_none(site, project_id, work.taught_since, self.keep_models, on_progress):
            _delete_documents(site, project_id, ids, on_progress)
        return f"Deleted {counted(len(ids), 'document')}."


class UndoImport(Deletion):
    import_id: int

    def work(self, connection: Connection, project_id: int) -> Work:
        if import_log.by_id(connection, project_id, self.import_id).undone_at:
            raise ConflictError("That import has been undone already.")
        return erasing.work_in_import(connection, project_id, self.import_id)

    def loss(self, connection: Connection, project_id: int) -> Loss:
        loss = super().loss(connection, project_id)
        if older := erasing.reviewed_from_before(connection, project_id, self.import_id):
            loss.lines.insert(-1, f"its reviews of {counted(older, 'document')} that came before it")
        if names := import_log.labels_only_in(connection, project_id, self.import_id):
            loss.lines.insert(-1, f"the labels that nothing else uses: {', '.join(names)}")
        return loss

    def delete(self, site: Site, project_id: int, on_progress: OnProgress) -> str:
        with site.database.read() as connection:
            work, ids = (
                self.work(connection, project_id),
                erasing.ids_in(connection, project_id, self.import_id),
            )
            own_labels = import_log.labels_only_in(connection, project_id, self.import_id)
        with traces.leaving_none(site, project_id, work.taught_since, self.keep_models, on_progress):
            _delete_documents(site, project_id, ids, on_progress)
            with site.database.read() as connection:
                older = changes.documents_with(connection, project_id, changes.brought_by(self.import_id))
            for batch in in_batches(older, on_progress):
                with site.database.write() as connection, changes.revising(connection, project_id, batch):
                    import_log.delete_reviews(connection, self.import_id, batch)
            with site.database.write() as connection:
                projects.lock(connection, project_id)
                has_taught = self._leave_source(connection, project_id)
                if undo_values(connection, project_id, self.import_id) or older or has_taught:
                    unlearn(connection, project_id)
                import_log.undo_the_rest(
                    connection, labels.load(connection, project_id), self.import_id, own_labels
                )
        reviews = f", and its reviews of {len(older):,} more" if older else ""
        return f"Undid the import: deleted {counted(len(ids), 'document')}{reviews}."

    def _leave_source(self, connection: Connection, project_id: int) -> bool:
        """Take its suggestions out of their source. Return whether a model may have learnt from that."""
        for source in sources.listing(connection, labels.load(connection, project_id)):
            if self.import_id in source.import_ids:
                others = [each for each in source.import_ids if each != self.import_id]
                if others:
                    sources.change(connection, source.id, import_ids=others)
                else:
                    sources.erase(connection, source.id)
                return source.data_version is not None
        return False


class DeleteProject(Deletion):
    def work(self, connection: Connection, project_id: int) -> Work:
        count = totals.of_project(connection, project_id).documents
        return Work(count, totals.verdicts(connection, project_id), taught_since=0)

    def loss(self, connection: Connection, project_id: int) -> Loss:
        count, lines, _ = super().loss(connection, project_id)
        models = counted(len(erasing.models_since(connection, project_id, 0)), "model")
        return Loss(count, [*lines, f"its {models}, labels, guidelines, rules and list of members"], None)

    def delete(self, site: Site, project_id: int, on_progress: OnProgress) -> str:
        with site.database.write() as connection:
            name = projects.lock(connection, project_id).name
            for job in jobs.unfinished(connection, project_id):
                if job.state == "queued":
                    jobs.cancel(connection, job.id)
        with site.database.read() as connection:
            ids = erasing.ids_in(connection, project_id)
        with traces.leaving_none(site, project_id, 0, False, on_progress):
            _delete_documents(site, project_id, ids, on_progress)
        with site.database.write() as connection:
            erasing.delete_project(connection, project_id)
        shutil.rmtree(site.models_folder / str(project_id), ignore_errors=True)
        return f"Deleted the project {name}, with {counted(len(ids), 'document')}."


def chosen_ids(
    connection: Connection,
    project_id: int,
    user_id: int,
    wanted: Filter,
    keys: Sequence[str] = (),
    numbers: Sequence[int] = (),
    most_matches: int | None = None,
) -> Sequence[int]:
    """The documents with these ids, the user's or ours, or else those that match. Never all by default."""
    label_set = labels.load(connection, project_id)
    is_filtered = wanted.show != "all" or not wanted.is_plain
    if is_filtered == bool(keys or numbers):
        raise InputError("Choose the documents to delete, either by their ids or by a filter.")
    if is_filtered:
        matches = islice(browsing.matching(connection, label_set, user_id, wanted), most_matches)
        return array("q", matches)  # a fifth of a list's size
    ids = [documents.by_id(connection, label_set, number).id for number in numbers]
    for key in keys:
        if not (found := erasing.with_key(connection, project_id, key)):
            raise NotFoundError(f"The project has no document with the id {key!r}. Nothing was deleted.")
        ids += found
    return sorted(set(ids))


def _delete_documents(site: Site, project_id: int, ids: Sequence[int], on_progress: OnProgress) -> None:
    for batch in in_batches(ids, on_progress):
        with site.database.write() as connection:
            erasing.delete_documents(connection, project_id, batch)
    on_progress(None, "clearing what the database has kept of them")


def _refuse_during_import(connection: Connection, project_id: int) -> None:
    if jobs.is_running(connection, project_id, "import"):
        raise ConflictError("An import is running in this project. Cancel it, or wait until it has ended.")
