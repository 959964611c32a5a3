"""A source's walk through a project's documents, a short step at a time."""

import time
from collections.abc import Callable, Mapping, Sequence

from sqlalchemy import Connection

from spanloop.errors import ConflictError, InputError, ModelError
from spanloop.sources import finders, managing, queueing
from spanloop.sources.measuring import MEASURED_DOCUMENTS
from spanloop.spans import Span
from spanloop.store import fields, labels, projects, rescoring, source_spans, sources
from spanloop.store.database import Database
from spanloop.store.sources import Source

_STEP_DOCUMENTS = 500
_STEP_CHARACTERS = 500_000
_STEP_SECONDS = 2
_QUEUE_HEAD = 100


class Walk:
    def __init__(self, database: Database, source: Source) -> None:
        self._database = database
        self._id, self._project_id, self._revision = source.id, source.project_id, source.revision
        self._finder: finders.Finder | None = None
        self._reviewed: list[int] | None = None

    def step(self, on_document: Callable[[], None]) -> None:
        """What goes wrong with one source is noted on it, and holds up no other."""
        try:
            self._step(on_document)
        except (InputError, ModelError, ConflictError) as error:
            with self._database.write() as connection:
                if self._unchanged(connection):
                    sources.change(connection, self._id, problem=str(error))

    def _step(self, on_document: Callable[[], None]) -> None:
        with self._database.read() as connection:
            source = sources.find(connection, labels.load(connection, self._project_id), self._id)
            if source is None:
                return
            ahead = source_spans.ahead(connection, source, _STEP_DOCUMENTS)
            texts = {} if source.kind == "import" else self._unread(connection, source, ahead)
        found = {} if source.kind == "import" else self._read(source, texts, on_document)
        with self._database.write() as connection:
            if source := self._unchanged(connection):
                _save(connection, source, found, ahead)

    def _unread(self, connection: Connection, source: Source, ahead: Sequence[int]) -> dict[int, str]:
        """First those that people get next, then those that measure it, then the rest in order."""
        if self._reviewed is None:
            self._reviewed = [
                document_id
                for each in (False, True)
                for document_id in source_spans.reviewed(
                    connection, self._project_id, MEASURED_DOCUMENTS, held_out=each
                )
            ]
        self._reviewed = source_spans.unread(connection, source, self._reviewed)
        head = source_spans.queue_head(connection, self._project_id, _QUEUE_HEAD)
        ids = source_spans.unread(connection, source, list(dict.fromkeys([*head, *self._reviewed, *ahead])))
        texts = rescoring.texts(connection, ids[:_STEP_DOCUMENTS], _STEP_CHARACTERS)
        return {document_id: texts[document_id] for document_id in ids if document_id in texts}

    def _read(
        self, source: Source, texts: Mapping[int, str], on_document: Callable[[], None]
    ) -> dict[int, list[Span]]:
        finder = self._finder = self._finder or self._load(source)
        found = {}
        started = time.monotonic()
        for document_id, spans in zip(texts, finder.find(list(texts.values())), strict=True):
            found[document_id] = spans
            on_document()
            if time.monotonic() - started > _STEP_SECONDS:
                break
        return found

    def _load(self, source: Source) -> finders.Finder:
        with self._database.read() as connection:
            definition = managing.definition_of(connection, source)
            own_fields = fields.load(connection, self._project_id)
        finder = finders.load(definition, next(filter(None, map(own_fields.get, source.trust)), None))
        if source.own_labels is None:
            with self._database.write() as connection:
                if present := self._unchanged(connection):
                    managing.note_loaded(connection, present, definition, finder.labels)
        return finder

    def _unchanged(self, connection: Connection) -> Source | None:
        """An admin may have edited or removed it meanwhile."""
        projects.lock(connection, self._project_id)
        source = sources.find(connection, labels.load(connection, self._project_id), self._id)
        return source if source and source.revision == self._revision else None


def _save(
    connection: Connection, source: Source, found: Mapping[int, list[Span]], ahead: Sequence[int]
) -> None:
    source_spans.write(connection, source, found)
    # Asked for again, since a document may have been deleted, or a new import may have restarted the walk.
    ahead = source_spans.ahead(connection, source, len(ahead))
    first_unread = next(iter(source_spans.unread(connection, source, ahead)), None)
    passed = ahead[: ahead.index(first_unread)] if first_unread else ahead
    read = passed if source.kind == "import" else list(found)
    sources.change(
        connection,
        source.id,
        read_through=max(passed, default=source.read_through),
        documents_read=source.documents_read + len(read),
    )
    queueing.reorder(connection, labels.load(connection, source.project_id), read)
