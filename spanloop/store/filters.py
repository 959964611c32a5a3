"""A choice of documents: the test that each must pass, and the leads to those that may."""

from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    and_,
    literal_column,
    or_,
    select,
    true,
)

from spanloop.errors import InputError
from spanloop.queries import Phrase, meta_pairs, meta_test
from spanloop.store import members, vocabulary, word_index
from spanloop.store.labels import LabelSet
from spanloop.store.leads import Lead, unindexed, unordered
from spanloop.store.lists import among
from spanloop.store.narrowing import has, id_range
from spanloop.store.tables import documents, predictions, reviews, tasks, users, visible
from spanloop.store.users import User
from spanloop.text import fold

Show = Literal[
    "queue",
    "unlabelled",
    "partial",
    "waiting",
    "done",
    "mine",
    "held-out",
    "skipped",
    "flagged",
    "disputed",
    "all",
]

# Spelt out, not bound, so that both databases see that the index of reviewed documents applies.
_REVIEWED = documents.c.state != literal_column("'unlabelled'")
_VERDICTS = ("done", "flagged")


class Filter(NamedTuple):
    show: Show = "queue"
    label: str = ""
    search: str = ""
    """A `Phrase` in the text, or the document's id."""
    person: str = ""
    """Someone who has reviewed it."""
    meta: Sequence[str] = ()
    """KEY=VALUE."""
    or_suggested: bool = True
    """Whether a document that nobody has read has the labels of its suggestions."""

    @property
    def is_plain(self) -> bool:
        return not (self.label or self.search or self.person or self.meta)


def person_named(connection: Connection, project_id: int, name: str) -> User:
    for person in members.people_in(connection, project_id):
        if fold(person.name) == fold(name):
            return person
    raise InputError(f"Nobody named {name!r} works in this project.")


class Sieve:
    """A filter, made ready for one project."""

    def __init__(self, connection: Connection, label_set: LabelSet, user_id: int, wanted: Filter) -> None:
        self._connection, self._project_id, self._wanted = connection, label_set.project_id, wanted
        self._own = select(documents.c.id).where(documents.c.project_id == self._project_id)
        self._phrase = Phrase(wanted.search) if wanted.search else None
        self._key = wanted.search.strip("*")
        self._meta, self._has_meta = meta_pairs(wanted.meta), meta_test(wanted.meta)
        self._people = [user_id] if wanted.show == "mine" else []
        if wanted.person:
            self._people.append(person_named(connection, self._project_id, wanted.person).id)
        if wanted.label:
            label_set.check([wanted.label])
        self._mark = label_set.marks([wanted.label]) if wanted.label else None
        self._signs = [
            documents.c.text.contains(signs, autoescape=True)
            for signs in (self._phrase.signs if self._phrase else ())
        ]
        self._test = select(
            documents.c.id,
            *(documents.c["user_key", "text"] if self._phrase else ()),
            *([documents.c.meta] if self._meta else []),
        ).where(
            among(documents.c.id, "ids"),
            *self.conditions(),
            # `+ 0` keeps the database on these ids, rather than on the project's indexes.
            documents.c.project_id + 0 == self._project_id,
            or_(documents.c.user_key == self._key, and_(true(), *self._signs)),
        )

    def passing(self, ids: Sequence[int]) -> list[int]:
        """Of a few ids, in their order."""
        passed = {
            row.id
            for row in self._connection.execute(self._test, {"ids": ids}).all()
            if (not self._meta or self._has_meta(row.meta or {}))
            and (not self._phrase or row.user_key == self._key or self._phrase.is_in(row.text))
        }
        return [each for each in dict.fromkeys(ids) if each in passed]

    def conditions(self) -> list[ColumnElement[bool]]:
        """All of the test but for the project, the text and the meta."""
        found = [visible(documents)]
        unlabelled = documents.c.state == "unlabelled"
        match self._wanted.show:
            case "queue":
                found.append(has(tasks.c.document_id, tasks.c.kind == "review"))
            case "unlabelled":
                found.append(unlabelled)
            case "partial" | "waiting" | "done" | "flagged" | "disputed":
                found += [_REVIEWED, documents.c.state == self._wanted.show]
            case "held-out":
                found.append(documents.c.held_out)
            case "skipped":
                by_person = reviews.c.user_id.is_not(None)
                found += [unlabelled, _has_review(by_person, reviews.c.status == "skipped")]
        for user_id in self._people:
            found += [_REVIEWED, _has_review(reviews.c.user_id == user_id, reviews.c.status.in_(_VERDICTS))]
        if self._mark:
            labelled = _REVIEWED & documents.c.label_marks.contains(self._mark)
            suggested = has(
                predictions.c.document_id,
                predictions.c.label_marks.contains(self._mark),
                visible(predictions),
            )
            if self._wanted.or_suggested:
                labelled |= unlabelled & ~documents.c.held_out & suggested
            found.append(labelled)
        return found

    def leads(self, after: int) -> list[list[Lead]]:
        """For `leads.candidates`, to the documents past this id."""
        ids = id_range(self._connection, self._project_id)
        ids = ids[max(after + 1 - ids.start, 0) :]
        parts = [[Lead(self._of_state(), ids)]]
        for user_id in self._people:
            theirs = select(reviews.c.document_id).where(reviews.c.user_id == user_id)
            parts.append([Lead(theirs.where(reviews.c.status == status), ids) for status in _VERDICTS])
        if self._phrase or self._meta:
            by_key = unordered(self._own.where(documents.c.user_key == self._key))
            parts.append([*self._to_words(ids), *([Lead(by_key, ids)] if self._phrase else [])])
        if self._mark:
            parts.append(self._to_label(self._mark, ids))
        return parts

    def _of_state(self) -> Select[int]:
        show = self._wanted.show
        if show == "queue" and self._people:
            show = "partial"  # the only documents in the queue that someone has reviewed
        match show:
            case "queue" | "unlabelled":
                return select(tasks.c.document_id)
            case "partial" | "waiting" | "flagged" | "disputed":
                return unordered(self._own.where(documents.c.state == show))
            case "done":
                return self._own.where(_REVIEWED)
            case "held-out":
                return self._own.where(documents.c.held_out)
            case "skipped":
                by_person = reviews.c.user_id.is_not(None), reviews.c.user_id.in_(select(users.c.id))
                return unordered(
                    select(reviews.c.document_id).where(*by_person, reviews.c.status == "skipped")
                )
        return self._own

    def _to_label(self, mark: str, ids: range) -> list[Lead]:
        is_open = self._wanted.show in ("queue", "unlabelled", "skipped")
        marked = self._own.where(_REVIEWED, documents.c.label_marks.contains(mark))
        labelled = Lead(
            unordered(self._own.where(documents.c.state == "partial")) if is_open else marked, ids
        )
        if not (self._wanted.or_suggested and (is_open or self._wanted.show == "all")):
            return [labelled]
        suggested = select(predictions.c.document_id).where(predictions.c.label_marks.contains(mark))
        return [labelled, unindexed(suggested, ids)]

    def _to_words(self, ids: range) -> list[Lead]:
        connection, phrase, meta = self._connection, self._phrase, self._meta
        if not (meta or (phrase and phrase.words)):
            with_signs = select(documents.c.id).where(*self._signs)
            return [unindexed(with_signs, ids)]
        reading = word_index.by_reading(connection, phrase, meta)

        def by_index(one_of: set[str] | None = None) -> Select[int]:
            return unordered(word_index.by_index(connection, self._project_id, phrase, meta, one_of))

        if not (phrase and phrase.open_start) or len(phrase.words) > 1 or meta:
            return [Lead(reading, ids, by_index)]

        @cache
        def by_vocabulary() -> Select[int] | None:
            words = vocabulary.words_with(connection, self._project_id, word_index.in_a_row(phrase))
            return None if words is None else by_index(words)

        unlisted = vocabulary.listed_through(connection, self._project_id) + 1
        return [
            Lead(reading, range(ids.start, min(unlisted, ids.stop)), by_vocabulary),
            Lead(reading, range(max(ids.start, unlisted), ids.stop)),
        ]


def _has_review(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return has(reviews.c.document_id, *conditions, visible(reviews))
