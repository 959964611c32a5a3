"""A stored model's answerer, under the project's present names and settings."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection

from spanloop.fields.answering import FILE, Answerer
from spanloop.site import Site
from spanloop.store import fields, labels, models
from spanloop.store.models import Model
from spanloop.store.projects import Project


def answerer_of(
    site: Site, connection: Connection, project: Project, model: Model | None = None
) -> Answerer | None:
    """The live model's by default. None if it answers none of the project's fields."""
    model = model or models.live(connection, project)
    present = fields.load(connection, project.id)
    if not (present and model and model.folder and (site.models_folder / model.folder / FILE).exists()):
        return None
    names = labels.load(connection, project.id).own_names
    saved = _saved(site.models_folder / model.folder)
    renaming = {
        each.field.name: names[model.label_ids[each.label]]
        for each in saved.calibrated
        if names[model.label_ids[each.label]] in present
    }
    settings = fields.settings(connection, project.id)
    calibrated = [each if settings.second_opinion else each.alone or each for each in saved.calibrated]
    return replace(saved, calibrated=calibrated, accuracy=settings.accuracy).renamed(renaming)


@lru_cache(maxsize=4)  # a stored model's folder never changes
def _saved(folder: Path) -> Answerer:
    return Answerer.read(folder)
