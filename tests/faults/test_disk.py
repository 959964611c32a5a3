"""A full disk, and a damaged model folder. A limit on the size of files stands in for the full disk."""

import resource
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest

from spanloop import trained
from spanloop.store import jobs, models, rescoring, tables
from tests.faults.rig import NO_TRAINING, QUICK_TRAINING, Annotators, StuckFiles
from tests.projects import ask, make_project, reloaded
from tests.services import wait_for
from tests.travel import travel_records, unlabelled


@contextmanager
def files_limited(pids, size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    for pid in pids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        for pid in pids:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


def test_on_a_full_disk_saves_are_refused_and_work_resumes_when_there_is_room(new_rig):
    rig = new_rig(PYTHONDONTWRITEBYTECODE="1", **NO_TRAINING)  # Python would keep a file that was cut short
    project = make_project(rig.site, texts := Annotators.texts())
    files = StuckFiles(rig)
    job_id = rig.queue_import(make_project(rig.site), *files.paths)
    rig.serve()
    files.wait_for_rows()
    assert project.name in rig.page("/")
    headers = {"Authorization": f"Bearer {rig.token()}"}
    # The larger one meets the full disk while it is still being received.
    uploads = [
        urllib.request.Request(f"{rig.url}/api/projects/{project.name}/imports", b"Ada\n" * lines, headers)
        for lines in (9999, 999_999)
    ]

    with Annotators(rig, project).working() as annotators:
        annotators.wait_for_more()
        with files_limited([rig.server.pid, *rig.workers().values()], 1000):
            files.unstick()
            wait_for(lambda: annotators.refusals)
            assert "free space" in annotators.refusals[0][1]
            assert texts[0].removeprefix("Ada") in rig.page(f"/projects/{project.name}?show=all")
            for upload in uploads:
                with pytest.raises(urllib.error.HTTPError) as refused:
                    urllib.request.urlopen(upload, timeout=60)
                with refused.value as response:
                    assert (response.code, "disk is full" in response.read().decode()) == (503, True)
            assert not list(rig.site.uploads_folder.iterdir())
        annotators.wait_for_more()
    rig.wait_until_done(job_id)
    assert rig.rows(tables.documents) == len(texts) + files.documents


def test_a_model_that_has_no_room_or_is_damaged_is_trained_again_unasked(new_rig):
    rig = new_rig(**QUICK_TRAINING)
    rig.serve()
    with files_limited([rig.workers()["batch"]], 20_000_000):  # room for the database, but not for weights
        project = make_project(rig.site, travel_records(20) + unlabelled(travel_records(20, seed=1)))
        rig.wait_to_read(project, "Training was interrupted, and will start again. The model can't be saved")
        assert rig.read(models.newest, project.id, 1) == []
    rig.wait_to_read(project, "Model 1 is live")
    wait_for(lambda: not rig.read(jobs.unfinished, project.id))
    (folder,) = rig.site.models_folder.glob("*/*")

    # Even an admin's choice gives way. The batch worker has this model in memory, and the other finds it out.
    ask(rig.site, models.choose, project.id, 1)
    weights = (folder / "weights.safetensors").read_bytes()
    (folder / "cut").write_bytes(weights[: len(weights) // 2])
    (folder / "cut").replace(folder / "weights.safetensors")
    token, path = rig.token(), f"/projects/{project.name}"
    with pytest.raises(urllib.error.HTTPError) as refused:
        rig.api(token, f"{path}/predict", {"texts": ["Anna flew to Oslo."]})
    with refused.value as response:
        assert "is damaged" in response.read().decode()
    assert rig.api(token, f"{path}/next", {})["text"]
    rig.wait_to_read(project, "Went live, as model 1 is damaged.")
    wait_for(lambda: not rig.read(rescoring.any_stale, reloaded(rig.site, project)))
    assert trained.damage(rig.site, project.id) is None
