"""The prediction job, on the lane that never waits behind a training."""

from collections import OrderedDict

from spanloop import trained
from spanloop.model.boundary import BoundaryModel
from spanloop.model.hardware import limit_threads
from spanloop.pipeline import Model

from .run import Run

_WARM_MODELS = 3
_warm: OrderedDict[object, BoundaryModel] = OrderedDict()


def perform(run: Run) -> None:
    limit_threads(spare_cores=1)
    stored, label_set = trained.find_live(run.site, run.job.project_id)
    key = (run.site.models_folder, stored.folder, tuple(label_set.ids))
    _warm[key] = model = _warm.pop(key, None) or trained.load(run.site, stored, label_set)
    while len(_warm) > _WARM_MODELS:
        _warm.popitem(last=False)
    spans = Model(model).predict(run.job.parameters["texts"])
    with run.site.database.write() as connection:
        run.finish(connection, "", {"model": stored.number, "spans": spans})
