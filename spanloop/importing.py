"""Importing records into a project: all of them or none."""

import logging
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection

from spanloop.errors import InputError, UnavailableError
from spanloop.formats.reading import Reader
from spanloop.formats.records import Problem, Record
from spanloop.memory import Tally, votes
from spanloop.reviews import Detail, Review, final_labels, latest_verdicts
from spanloop.store import documents, imports, jobs, labels, predictions, projects, reviews
from spanloop.store.database import Database
from spanloop.store.documents import Document
from spanloop.text import fingerprint
from spanloop.wording import counted

HELD_OUT_ONE_IN = 10
_BATCH_RECORDS = 2000
_BATCH_CHARACTERS = 4_000_000
_PROBLEMS_BEFORE_STOPPING = 20
_PROBLEMS_KEPT = 1000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImportOptions:
    labels: Sequence[str] = ()
    held_out: bool = False
    skip_bad: bool = False


@dataclass
class ImportReport:
    documents: int = 0
    reviews: int = 0
    spans: int = 0
    held_out: int = 0
    new_labels: list[str] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    left_out: int = 0
    problems: list[Problem] = field(default_factory=list)
    """The first of those left out. The log has them all."""

    def lines(self) -> list[str]:
        headline = (
            f"Imported {counted(self.documents, 'document')} ({self.held_out:,} held-out), "
            f"{counted(self.reviews, 'review')} and {counted(self.spans, 'span')}."
        )
        notes = self.notes + Counter({"Records left out": self.left_out})
        new_labels = [f"New labels: {', '.join(self.new_labels)}."] if self.new_labels else []
        return [headline, *new_labels, *(f"{note}: {count:,}." for note, count in notes.items())]


def import_records(
    database: Database,
    project_id: int,
    reader: Reader,
    options: ImportOptions,
    on_progress: Callable[[float | None, str], None] = lambda fraction, message: None,
    on_commit: Callable[[Connection, ImportReport], None] = lambda connection, report: None,
) -> ImportReport:
    """Only one may run on a project at a time, which the job table sees to."""
    with database.read() as connection:
        abandoned = imports.unfinished(connection, project_id)
    for import_id in abandoned:
        imports.discard(database, import_id)
    with database.write() as connection:
        run = _Import(connection, project_id, [source.name for source in reader.sources], options)
    try:
        read = 0
        for batch in _batches(reader):
            with database.write() as connection:
                run.add(connection, batch)
            read += len(batch)
            on_progress(reader.progress, f"{counted(read, 'record')} read")
        run.stop_at_problems(1)
        with database.write() as connection:
            run.commit(connection)
            on_commit(connection, run.report)
    except BaseException:
        with suppress(UnavailableError):  # the rows stay hidden, and the next import clears them
            imports.discard(database, run.id)
        raise
    return run.report


def _batches(items: Iterable[Record | Problem]) -> Iterator[list[Record | Problem]]:
    batch: list[Record | Problem] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += len(item.text) if isinstance(item, Record) else 0
        if len(batch) == _BATCH_RECORDS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _review(record: Record) -> Review | None:
    if record.spans is None:
        return None
    # What it covers is filled in at the last commit, when every label is known.
    return Review(None, {span: Detail("import", extra) for span, extra in record.spans.items()}, frozenset())


class _Import:
    def __init__(
        self, connection: Connection, project_id: int, files: list[str], options: ImportOptions
    ) -> None:
        self.project_id = project_id
        self.options = options
        self.report = ImportReport()
        self.id = imports.begin(connection, project_id, files, options.held_out)
        self.coverage_id = labels.new_coverage(connection, project_id, self.id)
        for name in options.labels:
            labels.add(connection, project_id, name, self.id)
        self.label_set = labels.load(connection, project_id, hidden=True)
        self.order = random.Random()
        self.votes = Tally()
        self.new_training_documents = 0
        self.revised: set[int] = set()
        """Documents that got a review after they were written, and so need settling again."""
        self.to_hold_out: set[int] = set()
        """Fingerprints of known documents that came again in a held-out set."""

    def add(self, connection: Connection, batch: list[Record | Problem]) -> None:
        problems = {index: item for index, item in enumerate(batch) if isinstance(item, Problem)}
        records = {index: item for index, item in enumerate(batch) if isinstance(item, Record)}
        keys = list({str(record.id) for record in records.values()})
        self.label_set = labels.load(connection, self.project_id, hidden=True)
        stored = {str(found.key): found for found in documents.by_keys(connection, self.label_set, keys)}
        new: dict[str, Record] = {}
        repeats: list[Record] = []
        for index, record in records.items():
            key = str(record.id)
            earlier = stored.get(key) or new.get(key)
            try:
                self._admit(connection, record, earlier)
            except InputError as error:
                problems[index] = Problem(record.place, str(error))
                continue
            if earlier:
                repeats.append(record)
            else:
                new[key] = record
        for _, problem in sorted(problems.items()):
            self._leave_out(problem)
        self._write_new(connection, new)
        self._write_repeats(connection, repeats, stored)

    def stop_at_problems(self, count: int) -> None:
        if self.report.left_out >= count and not self.options.skip_bad:
            raise InputError(
                "\n".join(map(str, self.report.problems))
                + "\nNothing was imported. Mend the file, or leave out its bad records "
                "(--skip-bad, or the box on the upload page)."
            )

    def commit(self, connection: Connection) -> None:
        project = projects.lock(connection, self.project_id)
        earlier = labels.load(connection, project.id)
        twins = imports.twins_of_held_out(connection, project.id, self.to_hold_out)
        changed = sorted({*self.revised, *twins})
        withdrawn = any(document.reviews for document in documents.by_ids(connection, earlier, twins))
        self.votes.update(reviews.retract(documents.by_ids(connection, earlier, changed)))
        # Twins that this import wrote have voted too, but are hidden from that query.
        own_twins = documents.by_ids(connection, self.label_set, sorted({*twins} - self.revised), hidden=True)
        self.votes.update(reviews.retract(twin for twin in own_twins if twin.import_id == self.id))

        imports.reveal(connection, self.id)
        label_set = labels.load(connection, project.id)
        labels.set_coverage(connection, label_set, self.coverage_id, label_set.ids)
        label_set = labels.load(connection, project.id)
        imports.hold_out(connection, twins, self.order)
        after = documents.by_ids(connection, label_set, changed)
        states = reviews.settle(
            connection, project, label_set, self.votes, after, other_changes=self.new_training_documents
        )

        if withdrawn:  # earlier models have seen their answers, so none may be continued or compared
            projects.change(connection, project.id, data_epoch=project.data_epoch + 1)
        if project.live_model:
            jobs.enqueue_once(connection, project.id, "score")
        self.report.new_labels = [name for name in label_set.ids if name not in earlier.ids]
        self.report.notes["Documents now held-out, since a held-out one has their text"] += len(twins)
        self.report.notes["Documents now disputed, since their spans differ from a person's"] += states[
            "disputed"
        ]

    def _admit(self, connection: Connection, record: Record, earlier: Document | Record | None) -> None:
        if not record.text or record.text.isspace():
            raise InputError("the text is empty, so there is nothing to label.")
        if earlier and earlier.text != record.text:
            raise InputError(
                f"the id {record.id!r} already belongs to another text. Give this record its own id."
            )
        for span in record.spans or record.suggestions or ():
            if span.label not in self.label_set.ids:
                labels.add(connection, self.project_id, span.label, self.id)
                self.label_set = labels.load(connection, self.project_id, hidden=True)
        if record.notes:
            self.report.notes.update(record.notes)

    def _leave_out(self, problem: Problem) -> None:
        self.report.left_out += 1
        if self.options.skip_bad:
            log.warning("Left out %s", problem)
        if len(self.report.problems) < _PROBLEMS_KEPT:
            self.report.problems.append(problem)
        self.stop_at_problems(_PROBLEMS_BEFORE_STOPPING)

    def _write_new(self, connection: Connection, records: dict[str, Record]) -> None:
        given = {key: review for key, record in records.items() if (review := _review(record))}
        rows = [self._document_row(key, record, given.get(key)) for key, record in records.items()]
        ids = imports.add_documents(connection, self.id, rows, self.order)
        self.report.documents += len(rows)
        self._write_reviews(connection, [(ids[key], review) for key, review in given.items()])
        self._write_suggestions(connection, {ids[key]: record for key, record in records.items()})

    def _document_row(self, key: str, record: Record, review: Review | None) -> dict[str, Any]:
        text_hash = fingerprint(record.text)
        held_out = self.options.held_out or text_hash % HELD_OUT_ONE_IN == 0
        final = final_labels([review] if review else ())
        self.report.held_out += held_out
        if review and not held_out:
            self.votes.update(votes(record.text, final.known))
            self.new_training_documents += 1
        return {
            "project_id": self.project_id,
            "import_id": self.id,
            "user_key": key,
            "key_is_number": isinstance(record.id, int),
            "fingerprint": text_hash,
            "held_out": held_out,
            "meta": record.meta or None,
            "fields": record.fields,
            "text": record.text,
            **reviews.state_columns(self.label_set, final),
        }

    def _write_repeats(
        self, connection: Connection, records: list[Record], stored: dict[str, Document]
    ) -> None:
        just_written = list({str(record.id) for record in records} - stored.keys())
        stored |= {
            str(found.key): found for found in documents.by_keys(connection, self.label_set, just_written)
        }
        given = []
        for record in records:
            document = stored[str(record.id)]
            self.report.notes["Already in the project, so not added again"] += 1
            if (record.meta and record.meta != document.meta) or record.fields not in (None, document.fields):
                self.report.notes[
                    "Known documents that came with other meta or fields, which were not taken"
                ] += 1
            if self.options.held_out and not document.held_out:
                self.to_hold_out.add(fingerprint(record.text))
            if (review := _review(record)) and _is_news(review, document):
                if document.import_id == self.id and document.id not in self.revised:
                    self.votes.update(reviews.retract([document]))  # cast when it was written
                self.revised.add(document.id)
                given.append((document.id, review))
                stored[str(record.id)] = replace(document, reviews=[*document.reviews, review])
        self._write_reviews(connection, given)
        self._write_suggestions(connection, {stored[str(record.id)].id: record for record in records})

    def _write_reviews(self, connection: Connection, given: list[tuple[int, Review]]) -> None:
        imports.add_reviews(connection, self.label_set, self.id, self.coverage_id, given)
        self.report.reviews += len(given)
        self.report.spans += sum(len(review.spans) for _, review in given)

    def _write_suggestions(self, connection: Connection, records: dict[int, Record]) -> None:
        origin = {"source": f"import:{self.id}", "import_id": self.id}
        rows = [
            predictions.prediction_row(self.label_set, document_id, record.suggestions, ()) | origin
            for document_id, record in records.items()
            if record.suggestions is not None
        ]
        predictions.write(connection, rows)
        self.report.notes["Documents whose spans came in as suggestions, not as a review"] += len(rows)


def _is_news(review: Review, document: Document) -> bool:
    """Whether it differs from everyone's last word on the document."""

    def content(verdict: Review) -> dict[Any, Any]:
        return {span: detail.attributes for span, detail in verdict.spans.items()}

    standing = latest_verdicts(document.reviews).values()
    return all(other.status != "done" or content(other) != content(review) for other in standing)
