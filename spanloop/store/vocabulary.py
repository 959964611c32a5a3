"""The different words in a large project. No index finds a word by its ending, but these are quickly read.

They are listed for one stretch of documents after another. Search reads the documents past the last stretch
themselves, so it is right however far the listing has come.
"""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection, Select, delete, func, insert, select

from spanloop.store.database import Database
from spanloop.store.search_tables import vocabularies
from spanloop.store.tables import documents, projects, visible
from spanloop.store.word_index import TAG, document_words, holds

_STRETCH_DOCUMENTS = 25_000
_READ_TOGETHER = 200
_MOST_WORDS = 200


def listed_through(connection: Connection, project_id: int) -> int:
    query = select(func.max(vocabularies.c.last_id)).where(vocabularies.c.project_id == project_id)
    return connection.scalar(query) or 0


def words_with(connection: Connection, project_id: int, part: str) -> set[str] | None:
    """`part` ends in a space if they must end so. None if there are so many that it is no rare thing."""
    query = select(vocabularies.c.words).where(
        vocabularies.c.project_id == project_id, holds(connection, vocabularies.c.words, part)
    )
    found: set[str] = set()
    with connection.execute(query, execution_options={"yield_per": 1}) as rows:
        for word in (word for (words,) in rows for word in _around(words, part)):
            found.add(word)
            if len(found) > _MOST_WORDS:
                return None
    return found


def _around(words: str, part: str) -> Iterator[str]:
    end = 0
    while (at := words.find(part, end)) >= 0:
        end = words.index(" ", at)
        yield words[words.rindex(" ", 0, at) + 1 : end]


def catch_up(database: Database, project_id: int) -> None:
    """List each whole stretch that is missing. Any process may do it at any time."""
    while True:
        with database.read() as connection:
            if not (stretch := _next_stretch(connection, project_id)):
                return
            words: set[str] = set()
            texts = select(document_words.c.words).where(
                document_words.c.rowid.between(stretch.after + 1, stretch.last_id),
                document_words.c.rowid.in_(stretch.ids),
            )
            for some in connection.scalars(
                texts, execution_options={"yield_per": _READ_TOGETHER}
            ).partitions():
                words.update("".join(some).split())
        with database.write() as connection:
            connection.execute(select(projects.c.id).where(projects.c.id == project_id).with_for_update())
            # A document that was deleted meanwhile must not leave its words here.
            if (now := _next_stretch(connection, project_id)) and now[:2] == stretch[:2]:
                listed = " ".join(word for word in words if not word.startswith(TAG))
                row = {"project_id": project_id, "last_id": stretch.last_id, "words": f" {listed} "}
                connection.execute(insert(vocabularies), row)


class _Stretch(NamedTuple):
    after: int
    last_id: int
    ids: Select[int]


def _next_stretch(connection: Connection, project_id: int) -> _Stretch | None:
    after = listed_through(connection, project_id)
    later = select(documents.c.id).where(documents.c.project_id == project_id, documents.c.id > after)
    last_id = connection.scalar(later.order_by(documents.c.id).offset(_STRETCH_DOCUMENTS - 1).limit(1))
    # Imports come one after another, so if the last is not hidden, none that can still be revealed is.
    if not last_id or not connection.scalar(later.where(documents.c.id == last_id, visible(documents))):
        return None
    return _Stretch(after, last_id, later.where(documents.c.id <= last_id))


def forget_from(connection: Connection, project_id: int, document_id: int) -> None:
    """When a document is deleted. The project must be locked."""
    own = vocabularies.c.project_id == project_id
    connection.execute(delete(vocabularies).where(own, vocabularies.c.last_id >= document_id))
