"""Files on their way to an import job."""

import os
import shutil
import time
from collections.abc import Iterable
from secrets import token_hex
from typing import IO

from spanloop.formats.reading import Reader
from spanloop.formats.source import Source
from spanloop.importing.options import ImportFile, ImportRequest
from spanloop.site import Site
from spanloop.store import jobs

_GRACE_SECONDS = 3600  # a file is written before the job that names it


def keep(site: Site, name: str, content: IO[bytes]) -> ImportFile:
    """Store an upload under a name of our own making."""
    site.uploads_folder.mkdir(mode=0o700, exist_ok=True)
    path = site.uploads_folder / token_hex(16)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())
    return ImportFile(path=path.name, name=name)


def reader_of(site: Site, request: ImportRequest) -> Reader:
    # Joining the folder to a command's absolute path gives that path.
    return Reader(
        [Source(site.uploads_folder / file.path, file.name) for file in request.files], request.options
    )


def clear_finished(site: Site) -> None:
    """Delete the uploads of imports that have ended, however they ended."""
    stored = list(site.uploads_folder.glob("*"))
    if not stored:
        return
    with site.database.read() as connection:
        recent = jobs.active_since(connection, "import", time.time() - _GRACE_SECONDS)
    waiting = _paths(job for job in recent if job.finished_at is None)
    ended = _paths(recent) - waiting
    for path in stored:
        try:
            if path.name in ended or (
                path.name not in waiting and path.stat().st_mtime < time.time() - _GRACE_SECONDS
            ):
                path.unlink()
        except FileNotFoundError:  # another worker was quicker
            continue


def _paths(imports: Iterable[jobs.Job]) -> set[str]:
    return {file["path"] for job in imports for file in job.parameters["files"]}
