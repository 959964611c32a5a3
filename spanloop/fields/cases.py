"""Documents whose fields are known, to learn from or to measure on."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from sqlalchemy import Connection

from spanloop.fields.finding import Finder
from spanloop.fields.scoring import reviews_know, truth_from
from spanloop.fields.values import Field, Value
from spanloop.joining import by_source
from spanloop.spans import Known
from spanloop.store import documents, fields
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet


@dataclass(frozen=True)
class Case:
    key: str | int
    text: str
    meta: Mapping[str, Any]
    known: Known
    """What its reviews say."""
    truths: dict[str, tuple[Value, ...]]
    """Only of the fields that are known. One that is absent has no values."""
    given: frozenset[str]
    """The truths that come from known values rather than from marked spans."""


def as_case(
    of_fields: Iterable[Field],
    key: str | int,
    text: str,
    meta: Mapping[str, Any],
    given: Mapping[str, Any] | None,
    known: Known,
) -> Case:
    truths = {field.name: truth_from(field, text, given, known) for field in of_fields}
    told = {name: truth for name, truth in truths.items() if truth is not None}
    return Case(key, text, meta, known, told, frozenset(told.keys() & (given or {})))


def stored_cases(
    connection: Connection,
    label_set: LabelSet,
    of_fields: Mapping[str, Field],
    *,
    held_out: bool,
    most: int | None,
    characters: float = math.inf,
    reviewed: Iterable[int] | None = None,
) -> dict[int, Case]:
    """By id, oldest first: `most` documents with known values, and the `reviewed` ones or else as many."""
    if reviewed is None:
        reviewed = (
            each.id for each in islice(documents.labelled(connection, label_set, held_out=held_out), most)
        )
    valued = fields.valued_ids(
        connection, label_set.project_id, held_out=held_out, most=most, characters=characters
    )
    ids = {*reviewed, *valued}
    found = documents.by_ids(connection, label_set, sorted(ids))
    cases: dict[int, Case] = {}
    for pieces in by_source(found):
        own = [_stored_case(piece, of_fields) for piece in pieces]
        cases |= zip(
            (piece.id for piece in pieces),
            _shared_out(own, of_fields) if pieces[0].piece else own,
            strict=True,
        )
    return cases


def _stored_case(document: Document, of_fields: Mapping[str, Field]) -> Case:
    known = reviews_know(of_fields.values(), document)
    return as_case(of_fields.values(), document.key, document.text, document.meta, document.fields, known)


def _shared_out(pieces: Sequence[Case], of_fields: Mapping[str, Field]) -> Iterator[Case]:
    """Each piece comes with the values of the whole, and keeps those that it holds."""
    finders = [Finder(piece.text) for piece in pieces]
    for piece, own in zip(pieces, finders, strict=True):
        truths = dict(piece.truths)
        for name in piece.given:
            field, values = of_fields[name], truths.pop(name)
            if all(any(finder.find(field, value) for finder in finders) for value in values):
                truths[name] = tuple(value for value in values if own.find(field, value))
        yield replace(piece, truths=truths, given=piece.given.intersection(truths))
