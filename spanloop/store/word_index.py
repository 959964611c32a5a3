"""The index of every document's words: FTS5 on SQLite, and a tsvector under GIN on PostgreSQL.

Words are cut in Python, so both find the same documents whatever their locale. The index only narrows a
search down, and may offer a document too many: `Phrase` has the last word.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    MetaData,
    Row,
    Select,
    Table,
    Text,
    cast,
    func,
    literal,
    select,
)
from sqlalchemy.dialects.postgresql import TSQUERY

from spanloop.limits import ROW_ID
from spanloop.queries import Phrase, meta_words, words_of
from spanloop.store.bulk import insert_many
from spanloop.store.columns import RowId
from spanloop.store.tables import documents

# Its form differs between the databases, so the migration makes it and it stands apart from the other tables.
# `rowid` is the document's id, and only PostgreSQL has `terms`.
document_words = Table(
    "document_words", MetaData(), Column("rowid", RowId), Column("words", Text), Column("terms", Text)
)

# PostgreSQL allows a term 2,046 bytes, and a document's terms a megabyte.
_TERM_CHARACTERS = 500
_TERMS_BYTES = 900_000
_TOO_MANY_TERMS = "§any"
_STRETCH = 20_000


def is_declared(name: str | None, kind: str, _parents: object) -> bool:
    """For Alembic, which would take this table, and those that FTS5 keeps for it, for strays."""
    return not (kind == "table" and str(name).startswith(document_words.name))


def add(connection: Connection, given: Iterable[tuple[int, int, str, Mapping[str, Any] | None]]) -> None:
    """Each is a document's id, its project's id, its text and its meta."""
    rows: list[dict[str, Any]] = [
        {
            "rowid": document_id,
            "words": " ".join([f"§p{project_id}", *(meta_words(meta) if meta else ()), *words_of(text), ""]),
        }
        for document_id, project_id, text, meta in given
    ]
    if connection.dialect.name == "postgresql":
        for row in rows:
            row["terms"] = _terms(row["words"])
    insert_many(connection, document_words, rows)


def add_all(connection: Connection) -> None:
    """Fill an empty index from every project's documents."""
    page = select(*documents.c["id", "project_id", "text", "meta"]).order_by(documents.c.id).limit(500)
    last_id = 0
    while rows := connection.execute(page.where(documents.c.id > last_id)).all():
        add(connection, rows)
        last_id = rows[-1].id


def _terms(words: str) -> str:
    if len(words) <= _TERM_CHARACTERS:
        return words
    terms = " ".join({word[:_TERM_CHARACTERS] for word in words.split()})
    return terms if len(terms.encode()) <= _TERMS_BYTES else _TOO_MANY_TERMS


def conditions(
    connection: Connection, project_id: int, phrase: Phrase | None, meta: Mapping[str, str]
) -> list[ColumnElement[bool]]:
    """On `document_words`. Every document with this phrase and this meta passes them."""
    tags = [f"§p{project_id}", *meta_words(meta)]
    words, open_start, open_end = (
        (phrase.words, phrase.open_start, phrase.open_end) if phrase else ([], False, False)
    )
    indexed = words[open_start:]  # no index finds a word by its ending
    in_a_row = f"{'' if open_start else ' '}{' '.join(words)}{'' if open_end else ' '}"
    column = document_words.c.words
    if connection.dialect.name == "sqlite":
        parts = [f'"{tag}"' for tag in tags]
        parts += [f'"{" ".join(indexed)}"{"*" if open_end else ""}'] if indexed else []
        found: list[ColumnElement[bool]] = [column.bool_op("MATCH")(" AND ".join(parts))]
        return [*found, func.instr(column, in_a_row) > 0] if open_start else found
    parts = [f"'{word[:_TERM_CHARACTERS]}'" for word in (*tags, *indexed)]
    query = f"{' & '.join(parts)}{':*' if indexed and open_end else ''} | '{_TOO_MANY_TERMS}'"
    found = [document_words.c.terms.bool_op("@@")(cast(literal(query), TSQUERY))]
    return [*found, func.strpos(column, in_a_row) > 0] if len(words) > 1 or open_start else found


def next_rows(connection: Connection, query: Select[Any], after: int, size: int) -> Sequence[Row[Any]]:
    """The first rows past this id, of a query with those conditions."""
    key = document_words.c.rowid
    if connection.dialect.name == "sqlite":
        return connection.execute(query.where(key > after).order_by(key).limit(size)).all()
    # GIN gives no order, so it is slow for a common word, and reading in order is slow for a rare one.
    # PostgreSQL can't tell which a word is. So read a stretch, and then bar it (`+ 0`) from reading on.
    edge = min(after + _STRETCH, ROW_ID)
    near = connection.execute(query.where(key > after, key <= edge).order_by(key).limit(size)).all()
    far = query.where(key + 0 > literal(edge, RowId)).order_by(key + 0).limit(size - len(near))
    return near if len(near) == size else [*near, *connection.execute(far)]


def forget_deleted(connection: Connection) -> None:
    """FTS5 only marks a deleted document's words, until its segments are merged."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("INSERT INTO document_words (document_words) VALUES ('optimize')")
