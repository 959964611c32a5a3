"""An import from start to end: batches of hidden rows, then one commit, or else their removal."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from sqlalchemy import Connection

from spanloop.errors import UnavailableError
from spanloop.formats.reading import Reader
from spanloop.formats.records import Problem, Record
from spanloop.importing.options import ImportOptions
from spanloop.importing.pieces import split_batch
from spanloop.importing.report import ImportReport
from spanloop.importing.sheets import stage_rows
from spanloop.importing.staging import Staging
from spanloop.store import imports, totals
from spanloop.store.database import Database
from spanloop.wording import counted

_BATCH_RECORDS = 12_000  # every commit rewrites much of the queue's index, whose order is random
_BATCH_CHARACTERS = 2_000_000
_BATCH_FILE_BYTES = 16 * 1024**2
_GROWTH_BEFORE_REFRESH = 4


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
        documents = totals.of_project(connection, project_id).documents
        reviews = totals.verdicts(connection, project_id).total()
        staging = Staging(connection, project_id, [source.name for source in reader.sources], options)
    reader.on_progress = on_progress
    try:
        # One record may give many pieces, so they are batched again. Each lookup of earlier cuts comes
        # after all that went before it has been written.
        batches = (
            part
            for batch in _batches(reader)
            for part in _batches(split_batch(database, project_id, batch, options.split))
        )
        read, refreshed_at = 0, (documents, reviews)
        for batch in batches:
            database.write_each(batch, staging.add)
            # It takes seconds in a large site, so lesser growth is left to PostgreSQL's own upkeep.
            sizes = documents + staging.report.documents, reviews + staging.report.reviews
            if any(
                now > _GROWTH_BEFORE_REFRESH * then for now, then in zip(sizes, refreshed_at, strict=True)
            ):
                with database.write() as connection:
                    imports.refresh_statistics(connection)
                refreshed_at = sizes
            read += len(batch)
            on_progress(reader.progress, f"{counted(read, 'record')} read")
        staging.stop_at_problems(1)
        staging.stop_if_all_refused()
        if reader.known_values:
            on_progress(None, "matching known values to documents")
            stage_rows(database, staging, reader.known_values)
        staging.report.formats = list(dict.fromkeys(each.format for each in reader.detected))
        with database.write() as connection:
            staging.commit(connection)
            on_commit(connection, staging.report)
    except SystemExit:  # a worker that must stop has no time to remove rows, so its next attempt does
        raise
    except BaseException:
        with suppress(UnavailableError):  # the rows stay hidden, and the next import clears them
            imports.discard(database, staging.id)
        raise
    staging.report.found_values = staging.intake.lines(database, project_id)
    return staging.report


def _batches(items: Iterable[Record | Problem]) -> Iterator[list[Record | Problem]]:
    batch: list[Record | Problem] = []
    characters = file_bytes = 0
    for item in items:
        batch.append(item)
        if isinstance(item, Record):
            characters += len(item.text)
            file_bytes += len(item.pdf.content) if item.pdf else 0
        if len(batch) == _BATCH_RECORDS or characters >= _BATCH_CHARACTERS or file_bytes >= _BATCH_FILE_BYTES:
            yield batch
            batch, characters, file_bytes = [], 0, 0
    if batch:
        yield batch
