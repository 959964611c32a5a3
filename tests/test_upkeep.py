"""What is no longer needed goes, and nothing else."""

import time
from types import SimpleNamespace

import pytest

from spanloop import activity, disk, upkeep, uploads
from spanloop.importing.options import ImportRequest
from spanloop.store import imports, jobs, workers
from tests.projects import ask, make_project, stored_documents

DAY = 86_400


@pytest.fixture
def tidy_after(site, monkeypatch):
    def tidy(seconds):
        later = time.time() + seconds
        monkeypatch.setattr(time, "time", lambda: later)
        upkeep.tidy(site)

    return tidy


def ended(site, project, kind, state="done", parameters=None):
    job = ask(site, jobs.start_attended, project.id, kind, parameters or {"files": []})
    ask(site, jobs.finish, job, state)
    return job.id


def test_old_jobs_go_but_the_last_success_of_each_kind_stays(site, tidy_after):
    project = make_project(site)
    scoring = [ended(site, project, "score") for _ in range(2)]
    earlier, last, failed = (ended(site, project, "train", state) for state in ("done", "done", "failed"))
    waiting = ask(site, jobs.enqueue, project.id, "export", {})

    def left():
        return sorted(job.id for job in ask(site, jobs.page, project.id, None, 99))

    tidy_after(0)
    assert left() == [*scoring, earlier, last, failed, waiting]
    tidy_after(2 * DAY)
    assert left() == [earlier, last, failed, waiting]
    tidy_after(30 * DAY)
    assert left() == [last, failed, waiting]


def test_files_go_after_a_day_unless_a_job_still_needs_them(site, tidy_after, tmp_path):
    project = make_project(site)
    (tmp_path / "sent").write_text("Ada")

    def upload():
        with (tmp_path / "sent").open("rb") as file:
            return ImportRequest(files=uploads.keep(site, [uploads.Upload("a.txt", file)])).model_dump()

    ended(site, project, "import", "done", upload())
    ended(site, project, "import", "failed", upload())
    ask(site, jobs.enqueue, project.id, "import", needed := upload())
    site.exports_folder.mkdir()
    for path in (site.export_file(1), site.export_file(2).with_suffix(".1")):  # whole, and half-written
        path.touch()
    tidy_after(0)
    assert [len(list(folder.iterdir())) for folder in (site.uploads_folder, site.exports_folder)] == [2, 2]
    tidy_after(2 * DAY)
    left = [*site.uploads_folder.iterdir(), *site.exports_folder.iterdir()]
    assert [path.name for path in left] == [needed["files"][0]["path"]]


def test_an_imports_rows_go_only_once_its_job_has_ended(site, tidy_after):
    project = make_project(site, ["Ada stays."])
    job = ask(site, jobs.start_attended, project.id, "import", {"files": []})
    hidden = ask(site, imports.begin, project.id, [])
    tidy_after(2 * DAY)
    assert ask(site, imports.unfinished, project.id) == [hidden]
    ask(site, jobs.give_back, job)
    tidy_after(0)
    assert ask(site, imports.unfinished, project.id) == []
    assert len(stored_documents(site, project)) == 1


def test_a_nearly_full_disk_is_named(site, monkeypatch):
    project = make_project(site)
    ask(site, workers.check_in, "one", ["batch"], None)
    monkeypatch.setattr(disk.shutil, "disk_usage", lambda _: SimpleNamespace(free=12e6))
    (notice,) = ask(site, activity.notices, project, site.settings)
    assert "disk has 12 MB free" in notice.text
