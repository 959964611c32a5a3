"""Writing an import's hidden rows, and revealing them."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from spanloop import schedule
from spanloop.errors import InputError
from spanloop.fields.intake import Intake
from spanloop.formats.native import as_review
from spanloop.formats.records import Problem, Record, Refusal
from spanloop.holdout import is_held_out
from spanloop.importing.attributes import ImportAttributes
from spanloop.importing.attribution import Authors, as_suggestions
from spanloop.importing.new_labels import ImportLabels, labels_of
from spanloop.importing.options import ImportOptions
from spanloop.importing.pieces import taken_id
from spanloop.importing.repeats import effect, is_news
from spanloop.importing.report import KEPT, ImportReport
from spanloop.memory import Tally, votes
from spanloop.reviews import Review, final_labels, latest_verdicts
from spanloop.sources import managing
from spanloop.store import documents, imports, jobs, labels, pdfs, predictions, projects, reviews, totals
from spanloop.store.documents import Document
from spanloop.text import fingerprint

_PROBLEMS_BEFORE_STOPPING = 20
_DISPUTED = "Documents whose reviews differ, so they are disputed until a reviewer settles them"

log = logging.getLogger(__name__)


class Staging:
    def __init__(
        self, connection: Connection, project_id: int, files: list[str], options: ImportOptions
    ) -> None:
        self.project_id = project_id
        self.options = options
        self.report = ImportReport()
        self.id = imports.begin(connection, project_id, files)
        self.authors = Authors(self.id, options)
        self.guidelines = ""
        self.own_held_out = False
        self.labels = ImportLabels(connection, project_id, self.id)
        self.labels.meet(connection, options.labels)
        self.order = random.Random()
        self.votes = Tally()
        self.new_training_documents = 0
        self.revised: set[int] = set()
        """Documents that got a review after they were written, and so need settling again."""
        self.to_hold_out: set[int] = set()
        """Fingerprints of known documents that came again in a held-out set."""
        self.refused = 0
        self.admitted = 0
        self.intake = Intake(options.missing_absent)
        self.files = files
        self.suggested: set[str] = set()
        """The labels of the suggestions that it brought."""
        self.attributes = ImportAttributes(connection, project_id, self.id, options.attributes)

    def add(self, connection: Connection, batch: Sequence[Record | Problem]) -> None:
        problems = {index: item for index, item in enumerate(batch) if isinstance(item, Problem)}
        records = {index: item for index, item in enumerate(batch) if isinstance(item, Record)}
        keys = list({str(record.id) for record in records.values()})
        stored = {
            str(found.key): found for found in documents.by_keys(connection, self.labels.label_set, keys)
        }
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
        self.attributes.meet([*new.values(), *repeats])
        self._write_new(connection, new)
        self._write_repeats(connection, repeats, stored)

    def stop_at_problems(self, count: int) -> None:
        if self.report.left_out >= count and not self.options.skip_bad:
            raise InputError(
                "\n".join(map(str, self.report.problems))
                + "\nNothing was imported. Mend the file, or leave out its bad records "
                "(--skip-bad, or the box on the upload page)."
            )

    def stop_if_all_refused(self) -> None:
        if self.refused and not self.admitted:
            raise InputError(
                "\n".join([*self.report.warnings[:_PROBLEMS_BEFORE_STOPPING], "Nothing was imported."])
            )

    def commit(self, connection: Connection) -> None:
        project = projects.lock(connection, self.project_id)
        earlier = labels.load(connection, project.id)
        if self.own_held_out:
            imports.note_own_held_out(connection, self.id)
        twins = imports.twins_of_held_out(connection, project.id, self.to_hold_out)
        changed = sorted({*self.revised, *twins})
        withdrawn = any(
            document.reviews or document.fields for document in documents.by_ids(connection, earlier, twins)
        )
        self.votes.update(reviews.retract(documents.by_ids(connection, earlier, changed)))
        # Twins that this import wrote have voted too, but are hidden from that query.
        own_twins = documents.by_ids(
            connection, self.labels.label_set, sorted({*twins} - self.revised), hidden=True
        )
        self.votes.update(reviews.retract(twin for twin in own_twins if twin.import_id == self.id))

        with totals.REVIEWS.changing(connection, changed):
            imports.reveal(connection, self.id)
        label_set = labels.load(connection, project.id)
        imports.hold_out(connection, twins, self.order)
        after = documents.by_ids(connection, label_set, changed)
        states = reviews.settle(
            connection, project, label_set, self.votes, after, other_changes=self.new_training_documents
        )
        self.report.notes.update(self.attributes.commit(connection))
        self.report.notes.update(self.intake.commit(connection, project.id, self.id))

        if withdrawn:  # earlier models have seen their answers, so none may be continued or compared
            schedule.start_afresh(connection, project.id)
        if self.guidelines and not project.guidelines:
            projects.change(connection, project.id, guidelines=self.guidelines)
        self.report.annotators = list(self.authors.ids)
        if project.live_model:
            jobs.enqueue_once(connection, project.id, "score")
        self.report.new_labels = [name for name in label_set.ids if name not in earlier.ids]
        self.report.notes["Documents now held-out, since a held-out one has their text"] += len(twins)
        self.report.notes[_DISPUTED] += states["disputed"]
        managing.note_import(
            connection, project.id, self.id, self.files, self.suggested, teaches=not self.report.reviews
        )

    def _admit(self, connection: Connection, record: Record, earlier: Document | Record | None) -> None:
        if not record.text or record.text.isspace():
            raise InputError("the text is empty, so there is nothing to label.")
        if earlier and earlier.text != record.text:
            raise taken_id(record)
        if self.options.spans_as == "suggestions":
            as_suggestions(record)
        self.labels.meet(connection, labels_of(record))
        if record.fields:
            self.labels.meet(connection, self.intake.see(record.fields))
        self.authors.resolve(connection, record)
        if record.setup:
            self.guidelines = record.setup.guidelines
        if record.notes:
            self.report.notes.update(record.notes)
        for warning in record.warnings:
            self.report.warn(f"{record.place}: {warning}")
        self.admitted += 1

    def _leave_out(self, problem: Problem) -> None:
        if isinstance(problem, Refusal):
            self.refused += 1
            self.report.notes["PDFs refused"] += 1
            self.report.warn(f"Refused {problem}")
            return
        self.report.left_out += 1
        if self.options.skip_bad:
            log.warning("Left out %s", problem)
        if len(self.report.problems) < KEPT:
            self.report.problems.append(problem)
        self.stop_at_problems(_PROBLEMS_BEFORE_STOPPING)

    def _reviews(self, record: Record) -> list[tuple[Review, bool]]:
        """Each with whether it covers all of the project's labels."""
        ids, so_far = self.authors.ids, self.labels.label_set.all
        return [
            (
                as_review(verdict, None if verdict.author is None else ids[verdict.author], so_far),
                verdict.covered == "all",
            )
            for verdict in record.reviews
        ]

    def _last_words(self, record: Record) -> list[tuple[Review, bool]]:
        """Each author's revisions as one. A skip stands only for someone who said nothing else."""
        given = self._reviews(record)
        history = [review for review, _ in given]
        read_all = {review.author for review, covers_all in given if covers_all}
        last = {review.author: review for review in history} | latest_verdicts(history)
        return [(review, author in read_all) for author, review in last.items()]

    def _write_new(self, connection: Connection, records: dict[str, Record]) -> None:
        given = {key: self._reviews(record) for key, record in records.items() if record.reviews}
        rows = [
            self._document_row(key, record, [review for review, _ in given[key]] if key in given else ())
            for key, record in records.items()
        ]
        ids = imports.add_documents(connection, self.id, rows, self.order)
        self.report.documents += len(rows)
        for key, record in records.items():
            if record.pdf:
                pdfs.add(connection, ids[key], record.pdf)
        self._write_reviews(
            connection, [(ids[key], *each) for key, own in given.items() for each in own], set(ids.values())
        )
        self._write_suggestions(connection, {ids[key]: record for key, record in records.items()})

    def _document_row(self, key: str, record: Record, given: Sequence[Review]) -> dict[str, Any]:
        text_hash = int(record.piece.fingerprint, 16) if record.piece else fingerprint(record.text)
        drawn = is_held_out(text_hash)
        held_out = drawn or self.options.held_out or record.held_out
        self.own_held_out |= held_out and not drawn
        final = final_labels(given, self.labels.label_set.attributes)
        self.report.held_out += held_out
        self.report.notes[_DISPUTED] += final.state == "disputed"
        if final.state != "unlabelled" and not held_out:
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
            "piece": record.piece and record.piece.model_dump(),
            "text": record.text,
            **reviews.state_columns(self.labels.label_set, final),
        }

    def _write_repeats(
        self, connection: Connection, records: list[Record], stored: dict[str, Document]
    ) -> None:
        just_written = list({str(record.id) for record in records} - stored.keys())
        stored |= {
            str(found.key): found
            for found in documents.by_keys(connection, self.labels.label_set, just_written)
        }
        given = []
        for record in records:
            document = stored[str(record.id)]
            self._note_repeat(record, document)
            self.intake.merge(document.id, record.fields)
            if record.pdf and not pdfs.has_file(connection, document.id):
                pdfs.add(connection, document.id, record.pdf, self.id)
                self.report.notes["Known documents that now have their PDF"] += 1
            if news := [
                each
                for each in self._last_words(record)
                if is_news(each[0], document.reviews, self.labels.met)
            ]:
                self.report.notes.update(
                    filter(None, (effect(review, document.reviews) for review, _ in news))
                )
                if document.import_id == self.id and document.id not in self.revised:
                    self.votes.update(reviews.retract([document]))  # cast when it was written
                    self.report.notes[_DISPUTED] -= document.final.state == "disputed"
                self.revised.add(document.id)
                given += [(document.id, *each) for each in news]
                stored[str(record.id)] = replace(
                    document, reviews=[*document.reviews, *(each[0] for each in news)]
                )
        self._write_reviews(
            connection, given, {each.id for each in stored.values() if each.import_id == self.id}
        )
        self._write_suggestions(connection, {stored[str(record.id)].id: record for record in records})

    def _note_repeat(self, record: Record, document: Document) -> None:
        if document.import_id == self.id:
            self.report.notes["Records that repeat an earlier one's id, taken as the same document"] += 1
        else:
            self.report.notes["Already in the project, so not added again"] += 1
        if record.meta and record.meta != document.meta:
            self.report.notes["Known documents that came with other meta, which was not taken"] += 1
        if (self.options.held_out or record.held_out) and not document.held_out:
            self.own_held_out = True
            self.to_hold_out.add(document.fingerprint)

    def _write_reviews(
        self, connection: Connection, given: list[tuple[int, Review, bool]], own: set[int]
    ) -> None:
        rows = []
        for document_id, review, covers_all in given:
            coverage_id = self._coverage_id(connection, review, covers_all)
            rows.append(
                reviews.review_row(self.labels.label_set, document_id, review) | {"coverage_id": coverage_id}
            )
            if review.status == "done":
                self.report.reviews += 1
                self.report.spans += len(review.spans)
        imports.add_reviews(connection, self.id, rows, own)

    def _coverage_id(self, connection: Connection, review: Review, covers_all: bool) -> int | None:
        if review.covered is None:
            return None
        return self.labels.all_id if covers_all else self.labels.coverage_id(connection, review.covered)

    def _write_suggestions(self, connection: Connection, records: dict[int, Record]) -> None:
        origin = {"source": f"import:{self.id}", "import_id": self.id}
        rows = [
            predictions.prediction_row(self.labels.label_set, document_id, record.suggestions, ()) | origin
            for document_id, record in records.items()
            if record.suggestions is not None
        ]
        predictions.write(connection, rows)
        self.report.notes["Documents whose spans came in as suggestions, not as a review"] += len(rows)
        self.suggested.update(span.label for record in records.values() for span in record.suggestions or ())
        self.attributes.write_suggested(connection, records)
