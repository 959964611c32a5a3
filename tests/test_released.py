"""What each release stored opens whole.

tests/released/VERSION.zip holds a home folder that the release made from `tests.travel`, with a tiny encoder,
its backup, and in expected.json what that release exported and predicted from it. Add one for each release
that changes the schema or a format, and never rebuild one.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

import spanloop
from spanloop import trained
from spanloop.backups import restore
from spanloop.model import boundary
from spanloop.settings import Settings
from spanloop.site import open_site
from spanloop.store import projects
from spanloop.worker.jobs import run_attended, run_job
from tests.counting import check_running_counts
from tests.projects import add_records, ask, exported, make_project

RELEASES = sorted(Path(__file__).parent.glob("released/*.zip"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def expected(request, tmp_path):
    with ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    return json.loads((tmp_path / "expected.json").read_text())


@pytest.fixture
def site(expected, tmp_path):
    site = open_site(Settings(home=tmp_path / "home"))
    yield site
    check_running_counts(site)
    site.database.close()


def test_its_database_exports_the_same_and_so_does_its_export(site, expected):
    assert exported(site, ask(site, projects.by_name, "trips"), everything=True) == expected["export"]
    copy = make_project(site)
    add_records(site, copy, expected["export"])
    assert exported(site, copy, everything=True) == expected["export"]


def test_its_model_predicts_the_same(site, expected, monkeypatch):
    monkeypatch.setattr(boundary, "has_bfloat16", lambda _: False)
    (folder,) = site.models_folder.glob("*/*")
    found = spanloop.load(folder).predict(expected["texts"])
    assert found == [[pytest.approx(span, abs=2e-4) for span in spans] for spans in expected["spans"]]


def test_training_goes_on_from_its_model(site):
    project = ask(site, projects.by_name, "trips")
    # Its encoder's folder is gone, so this can only work from the stored weights.
    assert run_attended(site, project.id, "train", {}, lambda *_: None).result == {"model": 2}
    assert trained.load_live(site, project.id).encoder_name == "tiny"


@pytest.mark.parametrize(
    "expected", RELEASES[1:], indirect=True, ids=lambda path: path.stem
)  # 0.1.0 made none
def test_its_backup_is_restored(expected, database_url, tmp_path):
    settings = Settings(home=tmp_path / "restored", database_url=database_url)
    restore(tmp_path / "backup.zip", settings, lambda *_: None)
    with closing((site := open_site(settings)).database):
        project = ask(site, projects.by_name, "trips")
        assert exported(site, project, everything=True) == expected["export"]
        assert trained.load_live(site, project.id).encoder_name == "tiny"
        check_running_counts(site)


@pytest.mark.parametrize("expected", RELEASES[1:2], indirect=True, ids=lambda path: path.stem)
def test_a_deletion_that_was_waiting_goes_ahead(expected, tmp_path):
    asked = {"operation": "DeleteDocuments", "arguments": {"runs": [[2, 4], [7, 7]], "keep_models": True}}
    with closing(sqlite3.connect(tmp_path / "home/spanloop.db")) as connection, connection:
        connection.execute(
            "UPDATE jobs SET kind = 'curate', state = 'queued', finished_at = NULL, parameters = ? "
            "WHERE id = 2",
            [json.dumps(asked)],
        )
    with closing((site := open_site(Settings(home=tmp_path / "home"))).database):
        run_job(site, 2)
        left = exported(site, ask(site, projects.by_name, "trips"), everything=True)
    assert left == [record for at, record in enumerate(expected["export"], 1) if at not in (2, 3, 4, 7)]
