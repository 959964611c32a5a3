"""A whole site in one ZIP file: its tables as JSON Lines, and its models."""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic_core import from_json, to_json

from spanloop.errors import InputError
from spanloop.settings import Settings
from spanloop.site import Site, unmigrated_site
from spanloop.store import copying, models, schema

FORMAT = 1
_MANIFEST = "spanloop-backup.json"
_BATCH_BYTES = 250_000

OnProgress = Callable[[float | None, str], None]


def back_up(site: Site, file: IO[bytes], on_progress: OnProgress) -> list[str]:
    """As the site was at one moment, while work goes on. Return the model folders that were not there."""
    with site.database.read() as connection, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        # Models first, before a training has had time to prune one.
        missing = [
            folder
            for folder in models.folders(connection)
            if not _add_model(site, folder, archive, on_progress)
        ]
        tables = copying.stored_tables(connection)
        for done, table in enumerate(tables):
            with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as member:
                for row in copying.rows_of(connection, table):
                    on_progress(done / len(tables), table.name)
                    member.write(to_json(row) + b"\n")
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, "schema": schema.REVISION}))
    return missing


def _add_model(site: Site, folder: str, archive: ZipFile, on_progress: OnProgress) -> bool:
    on_progress(None, f"model {folder}")
    try:
        for path in sorted((site.models_folder / folder).iterdir()):
            archive.write(path, path.relative_to(site.settings.home), ZIP_STORED)  # weights don't compress
    except FileNotFoundError:
        return False
    return True


def restore(file: Path, settings: Settings, on_progress: OnProgress) -> None:
    """Into a database that has never been used. If anything fails, it stays so."""
    with _reading(file), ZipFile(file) as archive:
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] > FORMAT or manifest["schema"] > schema.REVISION:
            raise InputError(f"{file} was made by a newer Spanloop. Upgrade Spanloop.")
        site = unmigrated_site(settings)
        with closing(site.database), schema.building(site.database, manifest["schema"]) as connection:
            tables = copying.stored_tables(connection)
            for done, table in enumerate(tables):
                with archive.open(f"tables/{table.name}.jsonl") as member:
                    names = from_json(member.readline())
                    report = partial(on_progress, done / len(tables), table.name)
                    copying.fill(connection, table, names, _batches(member, report))
            on_progress(None, "indexing the texts")
            copying.rebuild_indexes(connection)
            on_progress(None, "models")
            for name in archive.namelist():
                if name.startswith("models/"):
                    archive.extract(name, settings.home)


def _batches(member: IO[bytes], on_batch: Callable[[], None]) -> Iterator[Iterator[copying.Row]]:
    while lines := member.readlines(_BATCH_BYTES):
        on_batch()
        yield map(from_json, lines)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, EOFError, KeyError, ValueError, zlib.error) as error:
        raise InputError(
            f"{file} is not a whole Spanloop backup ({error}). Copy it again, or use another."
        ) from None
    except OSError as error:
        raise InputError(
            f"Can't restore {file}: {error}. Check the free space and the permissions."
        ) from None
