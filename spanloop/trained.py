"""Loading a project's stored models. It brings in torch, so the web process never imports it."""

from pathlib import Path

from spanloop.errors import ModelError, ShortOfMemoryError
from spanloop.fields.live import answerer_of
from spanloop.model.boundary import BoundaryModel
from spanloop.model.inference import predict
from spanloop.site import Site
from spanloop.store import labels, models, projects
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model

_WARM_PROJECTS = 3
_warm: dict[tuple[Path, int], tuple[object, BoundaryModel]] = {}


def load(site: Site, stored: Model, label_set: LabelSet) -> BoundaryModel:
    """With the labels under their present names."""
    model = BoundaryModel.load(site.models_folder / str(stored.folder))
    model.labels = tuple(label_set.own_names[label_id] for label_id in stored.label_ids)
    if not label_set.all >= set(model.labels):  # some have since been merged away or retired
        model.set_labels([name for name in model.labels if name in label_set.ids] or list(label_set.ids))
    return model


def warm(site: Site, stored: Model, label_set: LabelSet) -> BoundaryModel:
    """Like `load`, but this process keeps it for the project's next job, so it must not be trained."""
    project, version = (
        (site.models_folder, label_set.project_id),
        (stored.folder, tuple(label_set.ids.items())),
    )
    kept = _warm.pop(project, None)
    _warm[project] = kept if kept and kept[0] == version else (version, load(site, stored, label_set))
    if len(_warm) > _WARM_PROJECTS:
        del _warm[next(iter(_warm))]
    return _warm[project][1]


def load_checked(site: Site, stored: Model, label_set: LabelSet) -> BoundaryModel:
    """Like `load`, but it also fails on damage that would only show in use."""
    model = load(site, stored, label_set)
    list(predict(model, ["A short trial."]))
    with site.database.read() as connection:
        answerer_of(site, connection, projects.by_id(connection, label_set.project_id), stored)
    return model


def damage(site: Site, project_id: int) -> str | None:
    """What is wrong with the live model, if anything."""
    try:
        load_checked(site, *find_live(site, project_id))
    except ShortOfMemoryError:
        raise
    except ModelError as error:
        return str(error)
    return None


def find_live(site: Site, project_id: int) -> tuple[Model, LabelSet]:
    with site.database.read() as connection:
        return models.require_live(connection, projects.by_id(connection, project_id)), labels.load(
            connection, project_id
        )


def load_live(site: Site, project_id: int) -> BoundaryModel:
    return load(site, *find_live(site, project_id))
