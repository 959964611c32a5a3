"""Whose the spans in a file are."""

from sqlalchemy import Connection

from spanloop.errors import InputError
from spanloop.formats.records import Record
from spanloop.importing.options import ImportOptions
from spanloop.spans import Suggestion
from spanloop.store import users


def as_suggestions(record: Record) -> None:
    """Nobody vouches for this record's spans."""
    marked = {
        span: keys
        for verdict in record.reviews
        if verdict.status == "done"
        for span, keys in verdict.spans.items()
    }
    if marked:
        record.suggestion_keys = marked
        record.suggestions = [Suggestion(*span, None, "import") for span in sorted(marked)]
    record.reviews = []


class Authors:
    """An annotator who has no account gets one, with no password and no link."""

    def __init__(self, import_id: int, options: ImportOptions) -> None:
        self.ids: dict[str, int] = {}
        self._import_id = import_id
        self._given = options.annotator
        self._named_in_files: set[str] = set()

    def resolve(self, connection: Connection, record: Record) -> None:
        for verdict in record.reviews:
            if self._given:
                self._refuse_several(verdict.author)
                verdict.author = self._given
            if verdict.author is not None and verdict.author not in self.ids:
                user = users.find(connection, verdict.author)
                if user is None:
                    user = users.create(connection, verdict.author, "annotator", self._import_id)
                self.ids[verdict.author] = user.id

    def _refuse_several(self, author: str | None) -> None:
        if author is not None and self._named_in_files - {author}:
            raise InputError(
                f"this is {author}'s work, and earlier records were {min(self._named_in_files)}'s. "
                "Name no annotator, so that they stay apart."
            )
        self._named_in_files.update(filter(None, [author]))
