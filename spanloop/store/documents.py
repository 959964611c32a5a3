"""Reading documents together with their reviews."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, bindparam, exists, func, select

from spanloop.attributes import Attributes, known_values
from spanloop.errors import NotFoundError
from spanloop.reviews import OPEN_STATES, Detail, FinalLabels, Review, State, final_labels
from spanloop.spans import Example, Span
from spanloop.store.database import in_chunks
from spanloop.store.labels import LabelSet
from spanloop.store.lists import among
from spanloop.store.tables import documents, reviews, visible
from spanloop.store.team_tables import overlaps

_PAGE_ROWS = 500
LABELLED: tuple[State, ...] = ("partial", "done", "disputed")
_COLUMNS = documents.c[
    "id",
    "user_key",
    "key_is_number",
    "text",
    "meta",
    "fields",
    "piece",
    "fingerprint",
    "held_out",
    "import_id",
]
REVIEW_COLUMNS = reviews.c[
    "document_id", "user_id", "spans", "coverage_id", "status", "rejected", "ruling", "comment"
]
_Query = Select[*tuple[Any, ...]]

# These are built once, since building one takes longer than running it.
_IN_PROJECT = documents.c.project_id == bindparam("project")
_SELECT = (
    select(*_COLUMNS, overlaps.c.people)
    .outerjoin_from(documents, overlaps)
    .where(_IN_PROJECT)
    .order_by(documents.c.id)
)
_BY_IDS_OR_HIDDEN = _SELECT.where(among(documents.c.id, "ids"))
_BY_IDS = _BY_IDS_OR_HIDDEN.where(visible(documents))
_IDS_OF_KEYS = select(documents.c.id).where(
    _IN_PROJECT, documents.c.user_key.in_(bindparam("keys", expanding=True))
)
_LOCK_FREE = (
    select(documents.c.id).where(among(documents.c.id, "ids")).with_for_update(read=True, skip_locked=True)
)
_REVIEWS_OR_HIDDEN = (
    select(*REVIEW_COLUMNS)
    .where(among(reviews.c.document_id, "ids"), reviews.c.withdrawn_by.is_(None))
    .order_by(reviews.c.document_id, reviews.c.id)
)
_REVIEWS = _REVIEWS_OR_HIDDEN.where(visible(reviews))
_COUNT_LABELLED = select(func.count()).select_from(
    select(documents.c.id)
    .where(_IN_PROJECT, documents.c.state.in_(LABELLED), documents.c.held_out == bindparam("is_held_out"))
    .where(visible(documents))
    .limit(bindparam("most"))
    .subquery()
)


@dataclass(frozen=True, slots=True)
class Document:
    id: int
    key: str | int
    """The user's id for it."""
    text: str
    meta: dict[str, Any]
    fields: dict[str, Any] | None
    piece: dict[str, Any] | None
    fingerprint: int
    held_out: bool
    import_id: int | None
    reviews: Sequence[Review]
    """Oldest first. Their number is the document's revision."""
    attributes: Attributes = field(default_factory=dict)
    people: int = 1
    """How many are to read it."""

    @property
    def final(self) -> FinalLabels:
        return final_labels(self.reviews, self.attributes, self.people)

    @property
    def is_blind(self) -> bool:
        """It goes to several people, and some have yet to read it."""
        return self.people > 1 and self.final.state in OPEN_STATES

    def reviews_seen_by(self, user_id: int | None) -> Sequence[Review]:
        """While it waits for a reader, nobody sees a colleague's answer, whatever their role."""
        if self.people > 1 and self.final.state == "waiting":
            return [review for review in self.reviews if user_id and review.author == user_id]
        return self.reviews

    @property
    def example(self) -> Example:
        final = self.final
        keys = final.with_attributes(final.known.spans) if self.attributes else {}
        return Example(self.text, final.known, attributes=known_values(keys, self.attributes))


def by_id(connection: Connection, label_set: LabelSet, document_id: int) -> Document:
    for document in by_ids(connection, label_set, [document_id]):
        return document
    raise NotFoundError(f"The project has no document {document_id}.")


def by_ids(
    connection: Connection, label_set: LabelSet, ids: Sequence[int], *, hidden: bool = False
) -> Iterator[Document]:
    for chunk in in_chunks(ids):
        yield from _page(
            connection, label_set, _BY_IDS_OR_HIDDEN if hidden else _BY_IDS, {"ids": chunk}, hidden
        )


def lock_free(connection: Connection, ids: Sequence[int]) -> list[int]:
    """Those that nobody else is changing now. Nobody can until this transaction ends."""
    return [each for chunk in in_chunks(ids) for each in connection.scalars(_LOCK_FREE, {"ids": chunk})]


def by_keys(connection: Connection, label_set: LabelSet, keys: Sequence[str]) -> Iterator[Document]:
    """For a running import, which must see its own hidden rows too."""
    for chunk in in_chunks(keys):
        # Ids first: asked for in id order, SQLite would walk the project instead of the key's index.
        found = connection.scalars(_IDS_OF_KEYS, {"project": label_set.project_id, "keys": chunk})
        yield from by_ids(connection, label_set, found.all(), hidden=True)


def every(connection: Connection, label_set: LabelSet) -> Iterator[Document]:
    return _scan(connection, label_set, [])


def labelled(
    connection: Connection, label_set: LabelSet, *, held_out: bool | None = None
) -> Iterator[Document]:
    """Those about which something is known."""
    conditions: list[ColumnElement[bool]] = [documents.c.state.in_(LABELLED)]
    if held_out is not None:
        conditions.append(documents.c.held_out == held_out)
    return _scan(connection, label_set, conditions)


def count_labelled(connection: Connection, project_id: int, *, held_out: bool, most: int) -> int:
    """Stops counting at `most`, so it is quick in a project of any size."""
    asked = {"project": project_id, "is_held_out": held_out, "most": most}
    return connection.execute(_COUNT_LABELLED, asked).scalar_one()


def exist(connection: Connection, project_id: int) -> bool:
    return bool(
        connection.scalar(select(exists().where(documents.c.project_id == project_id, visible(documents))))
    )


def any_piece(connection: Connection, project_id: int) -> bool:
    pieces = exists().where(documents.c.project_id == project_id, documents.c.piece.is_not(None))
    return bool(connection.scalar(select(pieces)))


def any_training_span(connection: Connection, project_id: int) -> bool:
    marked = exists().where(
        documents.c.project_id == project_id,
        documents.c.state.in_(LABELLED),
        ~documents.c.held_out,
        documents.c.label_marks != ",",
        visible(documents),
    )
    return bool(connection.scalar(select(marked)))


def sample_texts(connection: Connection, project_id: int, count: int, characters: int) -> list[str]:
    """The openings of documents drawn by their hash: a fair sample, and the same one each time."""
    drawn = (
        select(documents.c.id)
        .where(documents.c.project_id == project_id, visible(documents))
        .order_by(documents.c.fingerprint)
        .limit(count)
    )
    opening = func.substr(documents.c.text, 1, characters, type_=documents.c.text.type)
    return list(connection.scalars(select(opening).where(documents.c.id.in_(drawn))))


def _scan(
    connection: Connection, label_set: LabelSet, conditions: list[ColumnElement[bool]]
) -> Iterator[Document]:
    query = _SELECT.where(*conditions, visible(documents), documents.c.id > bindparam("after")).limit(
        _PAGE_ROWS
    )
    last_id = 0
    while page := _page(connection, label_set, query, {"after": last_id}):
        yield from page
        last_id = page[-1].id


def _page(
    connection: Connection,
    label_set: LabelSet,
    query: _Query,
    parameters: dict[str, Any],
    hidden: bool = False,
) -> list[Document]:
    rows = connection.execute(query, {"project": label_set.project_id, **parameters}).all()
    found = _reviews_of(connection, label_set, [row[0] for row in rows], hidden) if rows else {}
    return [
        Document(
            row_id,
            int(key) if is_number else key,
            text,
            meta or {},
            fields,
            piece,
            text_hash,
            held_out,
            origin,
            found.get(row_id, ()),
            label_set.attributes,
            people or 1,
        )
        for row_id, key, is_number, text, meta, fields, piece, text_hash, held_out, origin, people in rows
    ]


def _reviews_of(
    connection: Connection, label_set: LabelSet, ids: list[int], hidden: bool
) -> dict[int, list[Review]]:
    found: dict[int, list[Sequence[Any]]] = defaultdict(list)
    for row in connection.execute(_REVIEWS_OR_HIDDEN if hidden else _REVIEWS, {"ids": ids}).all():
        found[row[0]].append(row)
    return {document_id: _read_together(label_set, rows) for document_id, rows in found.items()}


def _read_together(label_set: LabelSet, rows: Sequence[Sequence[Any]]) -> list[Review]:
    """A review that was read for just one of two merged labels covers neither, but keeps what it denied."""
    read = [read_review(label_set, row) for row in rows]
    if len(rows) == 1 or not label_set.former:
        return read
    lapsed = [_lapsed_ids(label_set, row[3]) for row in rows]
    marked = {
        (label, Span(start, end, label_set.names[label]))
        for row, own in zip(rows, lapsed, strict=True)
        for start, end, label, *_ in row[2]
        if label in own
    }
    for index, (review, own) in enumerate(zip(read, lapsed, strict=True)):
        if denied := {span for label, span in marked if label in own} - review.spans.keys():
            read[index] = replace(review, rejected=tuple(sorted(denied.union(review.rejected))))
    return read


def _lapsed_ids(label_set: LabelSet, coverage_id: int | None) -> frozenset[int]:
    if coverage_id is None:
        return frozenset()
    counting = label_set.ids_of(label_set.coverages[coverage_id])
    return label_set.covered_ids[coverage_id] - counting - label_set.retired


def read_review(label_set: LabelSet, row: Sequence[Any]) -> Review:
    """From a row of `REVIEW_COLUMNS`."""
    _, author, spans, coverage_id, status, rejected, ruling, comment = row
    names, retired = label_set.names, label_set.retired
    return Review(
        author,
        {
            Span(start, end, names[label]): Detail(*detail)
            for start, end, label, *detail in spans
            if label not in retired
        },
        None if coverage_id is None else label_set.coverages[coverage_id],
        status,
        tuple(Span(start, end, names[label]) for start, end, label in rejected if label not in retired)
        if rejected
        else (),
        ruling,
        comment or "",
    )
