"""Keeping the tasks of documents in step with their reviews."""

from collections import defaultdict

from sqlalchemy import Connection, delete

from spanloop.reviews import OPEN_STATES, FinalLabels, readers
from spanloop.store import overlaps
from spanloop.store.database import in_chunks, upsert
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.store.lists import among
from spanloop.store.tables import tasks

_DELETE = delete(tasks).where(among(tasks.c.document_id, "documents"))


class Requeueing:
    """Notes documents one by one without keeping their text, and then writes in bulk."""

    def __init__(self, label_set: LabelSet) -> None:
        self._label_set = label_set
        self._closed: dict[frozenset[str], list[int]] = defaultdict(list)  # by the labels left to check
        self._open: dict[int, str] = {}
        self._overlaps: list[tuple[int, int, set[int | None]]] = []

    def note(self, document: Document, final: FinalLabels) -> None:
        if final.state == "flagged":
            self._closed[frozenset()].append(document.id)
        elif final.state not in OPEN_STATES:
            self._closed[self._label_set.all - final.known.covered].append(document.id)
        elif len(read_by := readers(document.reviews)) < document.people > 1:
            self._overlaps.append((document.id, document.people, read_by))
        else:
            self._open[document.id] = "held_out" if document.held_out else "review"

    def write(self, connection: Connection) -> None:
        project_id = self._label_set.project_id
        for unknown, ids in self._closed.items():
            slots = [self._label_set.ids[name] for name in unknown]
            done = _DELETE.where((tasks.c.kind != "check") | tasks.c.slot.not_in(slots)) if slots else _DELETE
            for chunk in in_chunks(ids):
                connection.execute(done, {"documents": chunk})
        for chunk in in_chunks(list(self._open)):  # they may have left the queue
            connection.execute(_DELETE.where(tasks.c.kind.in_(["check", "overlap"])), {"documents": chunk})
            connection.execute(
                upsert(connection, tasks).on_conflict_do_nothing(),
                [
                    {"project_id": project_id, "document_id": each, "kind": self._open[each], "priority": 0}
                    for each in chunk
                ],
            )
        for overlap in self._overlaps:
            overlaps.keep_slots(connection, project_id, *overlap)
