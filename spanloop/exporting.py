"""A project's documents as entries for a writer. What is known only in part never goes out as complete."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop import joining
from spanloop.errors import ConflictError, InputError
from spanloop.formats import native
from spanloop.formats.records import Entry, Spans
from spanloop.formats.writing import WRITERS
from spanloop.holdout import Split, split_of
from spanloop.queries import meta_test
from spanloop.reviews import FinalLabels, final_labels, latest_verdicts
from spanloop.spans import Span
from spanloop.store import changes, checks, documents, fields, labels, predictions, projects, totals, users
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.wording import counted, tallied

_CHUNK_BYTES = 1 << 16
_INCOMPLETE = "Left out as unlabelled, flagged, disputed or waiting for a reader (--all includes them)"
_BLIND = "Documents that wait for a reader, whose reviews only `spanloop export --all` gives"


class ExportOptions(BaseModel):
    format: str = Field(default="jsonl", json_schema_extra={"enum": list(WRITERS)})
    labels: list[str] = []
    """Only these labels. By default, all."""
    everything: bool = False
    """Also unlabelled and partly known documents and, in JSON Lines, every review."""
    split: Split | None = None
    join: bool = False
    """Put split documents back together."""
    per_annotator: bool = False
    """An entry for each person's own review, instead of the final labels."""
    annotator: str | None = None
    """Only this person's own reviews."""
    has_label: str | None = None
    search: str | None = None
    meta: list[str] = []
    """KEY=VALUE, each of which a document's meta must hold."""


class Export:
    """Refuses when it is made, so that nothing is written before an error. Then it streams."""

    def __init__(
        self, connection: Connection, project_id: int, options: ExportOptions, *, blind: bool = True
    ) -> None:
        """Only a backup lifts `blind`, and so holds the reviews of documents that wait for a reader."""
        self._blind = blind
        if options.format not in WRITERS:
            raise InputError(f"There is no format {options.format!r}. The formats are: {', '.join(WRITERS)}.")
        if WRITERS[options.format].of_fields:  # a sheet of known values has a row for every document
            options = options.model_copy(update={"everything": True, "join": True, "per_annotator": False})
        self._connection = connection
        self._options = options
        self._project = projects.by_id(connection, project_id)
        self._label_set = labels.load(connection, project_id)
        self._has_meta = meta_test(options.meta)
        ids = self._label_set.ids
        only = [
            part.strip() for name in options.labels for part in ([name] if name in ids else name.split(","))
        ]
        self._label_set.check([*only, *filter(None, [options.has_label])])
        if not (only or options.everything):
            only = _without_late_fields(connection, self._label_set)
        self._labels = [name for name in ids if name in (only or ids)]
        self._wanted = frozenset(self._labels)
        self._names = users.names(connection)
        self._author = users.by_name(connection, options.annotator).id if options.annotator else None
        if not options.everything:
            _refuse_to_drop_reviews(connection, self._label_set, self._wanted)
        self._counts = totals.of_project(connection, project_id)
        self._imported = predictions.ImportedSuggestions(connection, self._label_set)
        self._written = 0
        self._notes: Counter[str] = Counter()

    def chunks(
        self, on_progress: Callable[[float, str], None] = lambda fraction, message: None
    ) -> Iterator[bytes]:
        buffer = bytearray()
        for data in WRITERS[self._options.format].write(
            self._entries(on_progress), self._labels, self._notes
        ):
            buffer += data
            if len(buffer) >= _CHUNK_BYTES:
                yield bytes(buffer)
                buffer.clear()
        yield bytes(buffer)

    def report(self) -> str:
        """Once the chunks have been read."""
        title = WRITERS[self._options.format].title
        return "\n".join([f"Exported {counted(self._written, 'record')} as {title}.", *tallied(self._notes)])

    def _entries(self, on_progress: Callable[[float, str], None]) -> Iterator[Entry]:
        options, counts = self._options, self._counts
        by_person = options.per_annotator or options.annotator
        every = options.everything or options.join or by_person
        scanned = (documents.every if every else documents.labelled)(self._connection, self._label_set)
        expected = counts.documents if every else counts.done + counts.disputed
        if not every:
            self._notes[_INCOMPLETE] += counts.documents - expected
        groups = joining.by_source(scanned) if options.join else ([document] for document in scanned)
        read = 0
        for pieces in groups:
            read += len(pieces)
            on_progress(min(read / max(expected, 1), 1), counted(self._written, "record"))
            document = pieces[0] if len(pieces) == 1 else joining.whole(pieces)
            if not self._passes(document):
                continue
            for annotator, final in self._readings(pieces):
                if options.has_label and all(span.label != options.has_label for span in final.known.spans):
                    continue
                if final.complete_for(self._wanted) or options.everything:
                    yield self._entry(
                        document, final, annotator, with_history=len(pieces) == 1 and not by_person
                    )
                    self._written += 1
                elif every or final.state != "partial":
                    self._notes[_INCOMPLETE] += 1

    def _passes(self, document: Document) -> bool:
        options = self._options
        if options.split and split_of(document.fingerprint, document.held_out) != options.split:
            return False
        if options.search and options.search.casefold() not in document.text.casefold():
            return False
        return self._has_meta(document.meta)

    def _readings(self, pieces: Sequence[Document]) -> Iterator[tuple[str | None, FinalLabels]]:
        """The final labels, or each person's own."""

        def combined(finals: list[FinalLabels]) -> FinalLabels:
            return finals[0] if len(finals) == 1 else joining.joined_labels(pieces, finals)

        if not (self._options.per_annotator or self._author):
            yield None, combined([piece.final for piece in pieces])
            return
        authors = dict.fromkeys(
            author for piece in pieces for author in latest_verdicts(piece.reviews_seen_by(None))
        )
        if not authors and not self._author:
            yield None, FinalLabels("unlabelled")
        for author in authors:
            if self._author in (None, author):
                own = [
                    final_labels([each for each in piece.reviews_seen_by(None) if each.author == author])
                    for piece in pieces
                ]
                yield self._names.get(author), combined(own)

    def _entry(
        self, document: Document, final: FinalLabels, annotator: str | None, *, with_history: bool
    ) -> Entry:
        complete = final.complete_for(self._wanted)
        spans = self._spans(final.known.spans, final) if complete else None
        own_keys: dict[str, Any] = {}
        if not complete and final.state != "unlabelled":
            known = final.known
            parts = {"spans": known.spans, "disputed": known.disputed, "rejected": known.rejected}
            own_keys["partial"] = {
                "state": final.state,
                "covered": [name for name in self._labels if name in known.covered],
                **{key: native.span_objects(self._spans(part, final)) for key, part in parts.items()},
            }
            if self._options.format != "jsonl":
                self._notes["Partly known documents, which this format can only hold as unlabelled"] += 1
        if self._options.format == "jsonl" and self._options.everything and with_history:
            own_keys[native.KEY] = self._history(document)
        if self._wanted != self._label_set.all:  # or importing it again would wipe out the other labels
            own_keys.setdefault(native.KEY, {})["covered"] = self._labels
        former = self._label_set.former
        values = document.fields and {
            name: each for name, each in document.fields.items() if name not in former
        }
        return Entry(document.key, document.text, document.meta, spans, values, annotator, own_keys)

    def _spans(self, spans: Iterable[Span], final: FinalLabels) -> Spans:
        return final.with_attributes(span for span in spans if span.label in self._wanted)

    def _history(self, document: Document) -> dict[str, Any]:
        reviews = document.reviews_seen_by(None) if self._blind else document.reviews
        self._notes[_BLIND] += len(reviews) < len(document.reviews)
        history: dict[str, Any] = {
            "held_out": document.held_out,
            "reviews": [
                native.review_object(each, self._names.get(each.author), self._labels) for each in reviews
            ],
        }
        if document.piece:
            history["piece"] = document.piece
        if (suggested := self._imported.of(document.id)) is not None:
            history["suggestions"] = [span[:4] for span in suggested if span.label in self._wanted]
        if not self._written:
            history["project"] = {"labels": self._labels, "guidelines": self._project.guidelines}
            if self._label_set.attributes:
                history["project"]["attributes"] = self._label_set.attributes
        return history


def _without_late_fields(connection: Connection, label_set: LabelSet) -> list[str]:
    """A field that came after some reviews, and is known by value alone, has no span that they lack."""
    late = [
        name
        for name in fields.load(connection, label_set.project_id)
        if any(name not in covered for covered in label_set.coverages.values())
        and not changes.any_review(
            connection, label_set.project_id, changes.mentioning(label_set.members[name])
        )
    ]
    return [name for name in label_set.ids if name not in late]


def _refuse_to_drop_reviews(connection: Connection, label_set: LabelSet, wanted: frozenset[str]) -> None:
    total, late = checks.count_unread(connection, label_set, wanted)
    if not total:
        return
    others = ",".join(name for name in label_set.ids if name in wanted and name not in late)
    ways = [
        *([f"export only the other labels (--labels {others})"] if others else []),
        "have them checked for it (the Labels page)",
        "say that it does not occur in them (`spanloop label PROJECT NAME --absent`, or the Labels page)",
        "export everything, with those marked as partial (--all)",
    ]
    raise ConflictError(
        f"This would leave out {counted(total, 'reviewed document')}, reviewed before the project had "
        f"{', '.join(late)}. You can:\n" + "\n".join(f"- {way}" for way in ways)
    )
