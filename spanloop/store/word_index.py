"""The index of every document's words: FTS5 on SQLite, and a tsvector under GIN on PostgreSQL.

Words are cut in Python, so both find the same documents whatever their locale. The index only narrows a
search down, and may offer a document too many: `Phrase` has the last word.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    MetaData,
    Select,
    Table,
    Text,
    cast,
    false,
    func,
    literal,
    select,
)
from sqlalchemy.dialects.postgresql import TSQUERY

from spanloop.queries import Phrase, meta_words, words_of
from spanloop.store.bulk import insert_many
from spanloop.store.columns import RowId
from spanloop.store.tables import documents

# Its form differs between the databases, so the migration makes it and it stands apart from the other tables.
# `rowid` is the document's id, and only PostgreSQL has `terms`.
document_words = Table(
    "document_words", MetaData(), Column("rowid", RowId), Column("words", Text), Column("terms", Text)
)

TAG = "§"
"""Begins the words that stand for a document's project and its meta."""

# PostgreSQL allows a term 2,046 bytes, and a document's terms a megabyte.
_TERM_CHARACTERS = 500
_TERMS_BYTES = 900_000
_TOO_MANY_TERMS = "§any"


def is_declared(name: str | None, kind: str, _parents: object) -> bool:
    """For Alembic, which would take this table, and those that FTS5 keeps for it, for strays."""
    return not (kind == "table" and str(name).startswith(document_words.name))


def add(connection: Connection, given: Iterable[tuple[int, int, str, Mapping[str, Any] | None]]) -> None:
    """Each is a document's id, its project's id, its text and its meta."""
    rows: list[dict[str, Any]] = [
        {
            "rowid": document_id,
            "words": " ".join(
                [f"{TAG}p{project_id}", *(meta_words(meta) if meta else ()), *words_of(text), ""]
            ),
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


def holds(connection: Connection, column: ColumnElement[str], part: str) -> ColumnElement[bool]:
    return (func.instr if connection.dialect.name == "sqlite" else func.strpos)(column, part) > 0


def in_a_row(phrase: Phrase) -> str:
    """As it stands in the words of a document that has it."""
    return f"{'' if phrase.open_start else ' '}{' '.join(phrase.words)}{'' if phrase.open_end else ' '}"


def by_reading(connection: Connection, phrase: Phrase | None, meta: Mapping[str, str]) -> Select[int]:
    """The ids of every document with this phrase and this meta, in any project. It reads them in order."""
    parts = [
        *([in_a_row(phrase)] if phrase and phrase.words else []),
        *(f" {tag} " for tag in meta_words(meta)),
    ]
    return select(document_words.c.rowid).where(
        *(holds(connection, document_words.c.words, part) for part in parts)
    )


def by_index(
    connection: Connection,
    project_id: int,
    phrase: Phrase | None,
    meta: Mapping[str, str],
    one_of: Collection[str] | None,
) -> Select[int]:
    """The same in one project, and quick if they are few. `one_of` spells out an open start."""
    tags, query = [f"{TAG}p{project_id}", *meta_words(meta)], select(document_words.c.rowid)
    if one_of is not None and not one_of:
        return query.where(false())
    words, open_start, open_end = (
        (phrase.words, phrase.open_start, phrase.open_end) if phrase else ([], False, False)
    )
    indexed = words[open_start:]  # no index finds a word by its ending
    is_sqlite = connection.dialect.name == "sqlite"
    if phrase and (open_start or (len(words) > 1 and not is_sqlite)):  # GIN keeps no positions
        query = query.where(holds(connection, document_words.c.words, in_a_row(phrase)))
    if is_sqlite:
        parts = [f'"{tag}"' for tag in tags]
        parts += ["(" + " OR ".join(f'"{word}"' for word in one_of) + ")"] if one_of else []
        parts += [f'"{" ".join(indexed)}"{"*" if open_end else ""}'] if indexed else []
        return query.where(document_words.c.words.bool_op("MATCH")(" AND ".join(parts)))
    parts = [f"({' | '.join(map(_term, one_of))})"] if one_of else []
    parts += map(_term, (*tags, *indexed))
    terms = f"{' & '.join(parts)}{':*' if indexed and open_end else ''} | '{_TOO_MANY_TERMS}'"
    return query.where(document_words.c.terms.bool_op("@@")(cast(literal(terms), TSQUERY)))


def _term(word: str) -> str:
    return f"'{word[:_TERM_CHARACTERS]}'"


def forget_deleted(connection: Connection) -> None:
    """FTS5 only marks a deleted document's words, until its segments are merged."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("INSERT INTO document_words (document_words) VALUES ('optimize')")
