"""Files on their way to an import job."""

import os
import shutil
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from secrets import token_hex
from typing import IO, NamedTuple

from spanloop.errors import InputError
from spanloop.formats.reading import Reader
from spanloop.formats.source import Source
from spanloop.importing.options import ImportFile, ImportRequest
from spanloop.site import Site
from spanloop.store import jobs


class Upload(NamedTuple):
    name: str
    content: IO[bytes]
    holds_values: bool = False


def keep(site: Site, given: Sequence[Upload]) -> list[ImportFile]:
    """Store uploads under names of our own making."""
    if not given:
        raise InputError("There is no file in this request. Choose at least one.")
    site.uploads_folder.mkdir(mode=0o700, exist_ok=True)
    kept = [ImportFile(path=token_hex(16), name=each.name, holds_values=each.holds_values) for each in given]
    paths = [site.uploads_folder / stored.path for stored in kept]
    try:
        for path, upload in zip(paths, given, strict=True):
            with path.open("wb") as file:
                shutil.copyfileobj(upload.content, file)
                file.flush()
                os.fsync(file.fileno())
    except BaseException:  # what filled the disk must not keep it full
        for path in paths:
            path.unlink(missing_ok=True)
        raise
    return kept


def reader_of(site: Site, request: ImportRequest) -> Reader:
    # Joining the folder to a command's absolute path gives that path.
    sources = [
        Source(site.uploads_folder / file.path, file.name, file.holds_values) for file in request.files
    ]
    return Reader(sources, request.options)


def clear_old(site: Site) -> None:
    """Delete an upload once it is imported. Other uploads, and exports, stay a day for another try."""
    stored = [*site.uploads_folder.glob("*"), *site.exports_folder.glob("*")]
    if not stored:
        return
    long_ago = time.time() - jobs.KEEP_FILES_SECONDS
    with site.database.read() as connection:
        recent = jobs.active_since(connection, "import", long_ago)
    waiting = _paths(job for job in recent if job.finished_at is None)
    imported = _paths(job for job in recent if job.state == "done")
    for path in stored:
        with suppress(FileNotFoundError):  # another worker was quicker
            if path.name not in waiting and (path.name in imported or path.stat().st_mtime < long_ago):
                path.unlink()


def _paths(imports: Iterable[jobs.Job]) -> set[str]:
    return {file["path"] for job in imports for file in job.parameters["files"]}
