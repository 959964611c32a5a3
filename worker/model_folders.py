"""A project's model folders. One is whole and on disk before any row names it, so no half can go live."""

import os
import shutil
from pathlib import Path
from secrets import token_hex

from spanloop.errors import ModelError, UnavailableError
from spanloop.fields.answering import FILE, Answerer
from spanloop.model.boundary import BoundaryModel
from spanloop.store import erasing, jobs

from .run import Run


def save(run: Run, model: BoundaryModel, answerer: Answerer | None) -> str:
    """Return the new folder's name."""
    name = f"{run.job.project_id}/{token_hex(8)}"
    folder = run.site.models_folder / name
    try:
        folder.mkdir(parents=True)
        if answerer:
            (folder / FILE).write_text(answerer.to_json(), "utf-8")
        model.save(folder)
        for path in [*folder.rglob("*"), folder, folder.parent, folder.parent.parent]:
            _flush(path)
    except (OSError, ModelError) as error:
        shutil.rmtree(folder, ignore_errors=True)  # it may be what fills the disk
        cause = error.__cause__ or error
        raise UnavailableError(
            f"The model can't be saved: {cause}. Check the free space and the permissions in {folder.parent}."
        ) from error
    return name


def remove_unused(run: Run) -> None:
    """Those that were pruned, and those of trainings that never published."""
    project_id = run.job.project_id
    # Listed first. One of these that no row names while no other training runs can never get a row.
    present = list((run.site.models_folder / str(project_id)).glob("*"))
    with run.site.database.read() as connection:
        kept = erasing.model_folders(connection, project_id)
        trainings = {
            (job.id, job.attempt)
            for job in jobs.unfinished(connection, project_id)
            if (job.kind, job.state) == ("train", "running")
        }
    if trainings <= {(run.job.id, run.job.attempt)}:
        for path in present:
            if f"{project_id}/{path.name}" not in kept:
                shutil.rmtree(path, ignore_errors=True)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
