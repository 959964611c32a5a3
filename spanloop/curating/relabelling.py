"""Merging and retiring labels, and bringing them back. No review is rewritten, so nothing is lost."""

from collections.abc import Iterator, Sequence
from typing import Literal

from sqlalchemy import Connection

from spanloop.curating.operation import QUICK_DOCUMENTS, OnProgress, Operation, Outcome
from spanloop.curating.unlearning import unlearn
from spanloop.errors import ConflictError, InputError
from spanloop.labelling import lock_labels
from spanloop.memory import Tally
from spanloop.reviews import Review
from spanloop.site import Site
from spanloop.store import changes, checks, documents, fields, labels, phrases, projects, reviews
from spanloop.store.database import in_chunks
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.wording import counted

_QUICK_DOCUMENTS = 5 * QUICK_DOCUMENTS


class ChangeLabel(Operation):
    """One transaction, since a label can't be merged in some documents and not in others."""

    action: Literal["merge", "retire", "bring back"]
    name: str = ""
    into: str = ""
    user_id: int | None = None

    def is_quick(self, connection: Connection, project_id: int) -> bool:
        self._label_id(connection, labels.load(connection, project_id))
        counts = (
            documents.count_labelled(connection, project_id, held_out=kind, most=_QUICK_DOCUMENTS)
            for kind in (False, True)
        )
        return sum(counts) < _QUICK_DOCUMENTS

    def perform(self, site: Site, project_id: int, on_progress: OnProgress) -> Outcome:
        with site.database.write() as connection:
            lock_labels(connection, project_id)
            before = labels.load(connection, project_id)
            label_id = self._label_id(connection, before)
            # In a document with one review and no span of the label, nothing that is stored can change.
            mentions = changes.mentioning(before.members[before.names[label_id]])
            revised = changes.revised_documents(connection, project_id)
            ids = sorted({*changes.documents_with(connection, project_id, mentions), *revised})
            project = projects.by_id(connection, project_id)
            votes = reviews.retract(_read(connection, before, ids, on_progress, 0))
            phrases.add(connection, before, votes, project.data_version)
            finished = {
                each.id: each for each in documents.by_ids(connection, before, revised if self.into else [])
            }

            message = self._apply(connection, before, label_id)
            after = labels.load(connection, project_id)
            reviews.settle(
                connection, project, after, Tally(), _read(connection, after, ids, on_progress, 0.5)
            )
            if self.action == "merge":
                self._keep_finished(connection, after, label_id, finished)
            if self.action == "merge" or before.names[label_id] != self.name:
                unlearn(connection, project_id)
        return Outcome(
            message=message + (self._left_unknown(site, project_id) if self.action == "merge" else "")
        )

    def _left_unknown(self, site: Site, project_id: int) -> str:
        with site.database.read() as connection:
            label_set = labels.load(connection, project_id)
            count, _ = checks.count_unread(connection, label_set, frozenset([self.into]))
        if not count:
            return ""
        return (
            f" {self.into} is now unknown in {counted(count, 'document')} that nobody read for both. On the "
            "Labels page, have them checked, or say that they lack nothing."
        )

    def _label_id(self, connection: Connection, label_set: LabelSet) -> int:
        if not self.name or (self.action == "merge" and not self.into):
            raise InputError("Choose a label and, to merge it, the one that it goes into.")
        if self.action == "bring back":
            if self.name not in label_set.former or label_set.former[self.name].fate == "undone":
                raise InputError(f"The project has no retired or merged label {self.name!r}.")
            labels.check_room(label_set, self.name)
            return label_set.former[self.name].id
        label_set.check([self.name, self.into] if self.action == "merge" else [self.name])
        if self.action == "merge" and self.into == self.name:
            raise InputError("A label can't be merged into itself. Choose another.")
        if self.action == "merge" and self.name in fields.load(connection, label_set.project_id):
            raise ConflictError(
                f"{self.name} is a field, and a merge would not carry its known values over. Import them as "
                f"{self.into}, or do without them; then make {self.name} an ordinary label, and merge it."
            )
        if len(label_set.ids) == 1:
            raise ConflictError(f"{self.name} is the project's only label. Add another first.")
        return label_set.ids[self.name]

    def _apply(self, connection: Connection, label_set: LabelSet, label_id: int) -> str:
        if self.action == "bring back":
            labels.change(connection, label_id, fate=None, merged_into=None)
            changes.withdraw_merge(connection, label_id)
            return f"The label {self.name} is back, with the spans that it had."
        checks.drop(connection, label_set.project_id, label_id)
        if self.action == "retire":
            labels.change(connection, label_id, fate="retired")
            return f"Retired {self.name}. Its spans are kept, but no longer shown, trained on or exported."
        labels.change(connection, label_id, fate="merged", merged_into=label_set.ids[self.into])
        return f"Merged {self.name} into {self.into}."

    def _keep_finished(
        self, connection: Connection, label_set: LabelSet, label_id: int, earlier: dict[int, Document]
    ) -> None:
        """If a document was read for the two labels at different times, no one review covers both."""
        given = []
        for document in documents.by_ids(connection, label_set, list(earlier)):
            old, new = earlier[document.id].final, document.final
            if not old.complete_for(frozenset([self.name, self.into])):
                continue
            spans = {
                span._replace(label=self.into): old.details[span]
                for span in old.known.spans
                if span.label in (self.name, self.into)
            }
            as_merged = {span for span in new.known.spans if span.label == self.into}
            if not new.complete_for(frozenset([self.into])) or as_merged != spans.keys():
                given.append((document, Review(self.user_id, spans, frozenset([self.into]), ruling=True)))
        if given:
            change_id = changes.begin(connection, label_set.project_id, self.user_id, "merge", "")
            changes.amend(connection, change_id, label_id=label_id)
            changes.add_reviews(connection, label_set, change_id, given)


def _read(
    connection: Connection, label_set: LabelSet, ids: Sequence[int], on_progress: OnProgress, start: float
) -> Iterator[Document]:
    """The documents are read twice, and each time is half of the work."""
    done = 0
    for chunk in in_chunks(ids):
        on_progress(start + done / len(ids) / 2, f"going through {counted(len(ids), 'document')}")
        yield from documents.by_ids(connection, label_set, chunk)
        done += len(chunk)
