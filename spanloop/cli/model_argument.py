"""PROJECT|MODEL_DIR, as `predict` and `evaluate` take it."""

from pathlib import Path
from typing import TYPE_CHECKING

from spanloop.fields.answering import Answerer
from spanloop.fields.live import answerer_of
from spanloop.manifest import MANIFEST
from spanloop.site import open_site
from spanloop.store import labels, models, projects

if TYPE_CHECKING:
    from spanloop.model.boundary import BoundaryModel


def is_model_folder(name: str) -> bool:
    """A project's name holds no slash, and a folder of data may well have the project's name."""
    return "/" in name or (Path(name) / MANIFEST).is_file()


def load_model(name: str) -> "BoundaryModel":
    return load_with_answerer(name)[0]


def load_with_answerer(name: str) -> tuple["BoundaryModel", Answerer | None]:
    # torch takes seconds to import, so a mistyped name is refused first.
    if is_model_folder(name):
        from spanloop.model.boundary import BoundaryModel

        model = BoundaryModel.load(Path(name))
        return model, Answerer.load(Path(name), model.labels)
    site = open_site()
    with site.database.read() as connection:
        project = projects.by_name(connection, name)
        stored, label_set = models.require_live(connection, project), labels.load(connection, project.id)
        answerer = answerer_of(site, connection, project, stored)
    from spanloop import trained

    return trained.load(site, stored, label_set), answerer
