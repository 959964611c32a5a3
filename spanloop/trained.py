"""Loading a project's stored models. It brings in torch, so the web process never imports it."""

from spanloop.model.boundary import BoundaryModel
from spanloop.site import Site
from spanloop.store import labels, models, projects
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model


def load(site: Site, stored: Model, label_set: LabelSet) -> BoundaryModel:
    """With the labels under their present names."""
    model = BoundaryModel.load(site.models_folder / str(stored.folder))
    model.labels = tuple(label_set.own_names[label_id] for label_id in stored.label_ids)
    if not label_set.all >= set(model.labels):  # some have since been merged away or retired
        model.set_labels([name for name in model.labels if name in label_set.ids] or list(label_set.ids))
    return model


def find_live(site: Site, project_id: int) -> tuple[Model, LabelSet]:
    with site.database.read() as connection:
        return models.require_live(connection, projects.by_id(connection, project_id)), labels.load(
            connection, project_id
        )


def load_live(site: Site, project_id: int) -> BoundaryModel:
    return load(site, *find_live(site, project_id))
