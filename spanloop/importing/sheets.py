"""Giving the rows of sheets of known values to their documents, old and new."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from spanloop.formats.json_values import find_key
from spanloop.formats.known_values import OWN_SEPARATOR, Named, match
from spanloop.formats.records import KnownValues
from spanloop.importing.staging import Staging
from spanloop.store import fields, naming
from spanloop.store.database import Database


def stage_rows(database: Database, staging: Staging, rows: Sequence[KnownValues]) -> None:
    """Once the import's documents are written. A row that means no document is named, and stops nothing."""

    @cache
    def label_for(column: str) -> str:
        """A column `Total` is the project's `total`."""
        return find_key(staging.labels.label_set.ids, column) or column

    names: dict[str, None] = {}
    with database.read() as connection:
        many = {name for name, field in fields.load(connection, staging.project_id).items() if field.many}
        named = (
            Named(key, meta) for _, key, meta in naming.of_every_document(connection, staging.project_id)
        )
        values, unmatched = match(rows, named)
        for document_id, key, _ in naming.of_every_document(connection, staging.project_id):
            if key in values:
                own = {label_for(column): value for column, value in values[key].items()}
                if not staging.options.value_separator:
                    own |= {name: _parted(own[name]) for name in many & own.keys()}
                names |= dict.fromkeys(staging.intake.see(own))
                staging.intake.merge(document_id, own)
    with database.write() as connection:
        staging.labels.meet(connection, names)
    staging.report.notes["Rows of known values that found their document"] += len(rows) - len(unmatched)
    staging.report.notes["Rows that found no document, left out"] += len(unmatched)
    for problem in unmatched:
        staging.report.warn(str(problem))


def _parted(value: Any) -> Any:
    return value.split(OWN_SEPARATOR) if isinstance(value, str) and OWN_SEPARATOR in value else value
