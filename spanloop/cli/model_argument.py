"""PROJECT|MODEL_DIR, as `predict` and `evaluate` take it."""

from pathlib import Path
from typing import TYPE_CHECKING

from spanloop.manifest import MANIFEST
from spanloop.site import open_site
from spanloop.store import projects

if TYPE_CHECKING:
    from spanloop.model.boundary import BoundaryModel


def is_model_folder(name: str) -> bool:
    """A project's name holds no slash, and a folder of data may well have the project's name."""
    return "/" in name or (Path(name) / MANIFEST).is_file()


def load_model(name: str) -> "BoundaryModel":
    # torch takes seconds to import, so a mistyped name is refused first.
    if is_model_folder(name):
        from spanloop.model.boundary import BoundaryModel

        return BoundaryModel.load(Path(name))
    site = open_site()
    with site.database.read() as connection:
        project = projects.by_name(connection, name)
    from spanloop.trained import load_live

    return load_live(site, project.id)
