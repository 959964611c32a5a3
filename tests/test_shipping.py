import json

from spanloop.curating.relabelling import ChangeLabel
from spanloop.manifest import MANIFEST
from spanloop.shipping import Shipment
from tests.measured import add_model
from tests.projects import make_project, plain_texts, reloaded


def test_a_model_goes_out_with_each_label_once_after_two_were_merged(site, tmp_path):
    """A folder that names a label twice can't be loaded."""
    project = make_project(site, plain_texts(2), labels=("LOC", "CITY"))
    folder = site.models_folder / add_model(site, project, find=lambda _, spans: spans).folder
    folder.mkdir(parents=True)
    (folder / MANIFEST).write_text("{}")
    ChangeLabel(action="merge", name="CITY", into="LOC").start(site, project.id)
    Shipment(site, reloaded(site, project)).write_folder(tmp_path / "out")
    assert json.loads((tmp_path / "out" / MANIFEST).read_text())["labels"] == ["LOC", "CITY"]
