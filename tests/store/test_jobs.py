from concurrent.futures import ThreadPoolExecutor

from spanloop import schedule
from spanloop.store import jobs
from tests.projects import ask, make_project


def test_a_project_has_one_training_at_a_time(site):
    project, other = make_project(site), make_project(site)
    ids = [ask(site, jobs.enqueue, project.id, "train", {}) for _ in range(3)]
    with ThreadPoolExecutor(6) as pool:
        claimed = [job for job in pool.map(lambda job_id: ask(site, jobs.claim, job_id), ids * 2) if job]
    assert len(claimed) == 1
    assert ask(site, jobs.ready, ["batch"]) == []
    assert ask(site, jobs.start_attended, project.id, "train", {}) is None
    assert ask(site, jobs.start_attended, other.id, "train", {}).state == "running"


def test_a_silent_job_is_queued_again_and_its_old_process_is_shut_out(site, monkeypatch):
    monkeypatch.setattr(jobs, "SILENT_SECONDS", -1)
    job_id = ask(site, jobs.enqueue, make_project(site).id, "train", {})
    stalled = ask(site, jobs.claim, job_id)
    for _ in range(2):
        schedule.advance(site.database, site.settings)
        assert ask(site, jobs.claim, job_id)
        assert not ask(site, jobs.beat, stalled, 0.5, "")
        assert not ask(site, jobs.finish, stalled, "done")
    schedule.advance(site.database, site.settings)
    job = ask(site, jobs.by_id, job_id)
    assert (job.state, job.error[:26]) == ("failed", "Its worker stopped 3 times")


def test_a_cancelled_job_cannot_publish(site):
    job = ask(site, jobs.start_attended, make_project(site).id, "train", {})
    assert ask(site, jobs.beat, job, 0.5, "")
    ask(site, jobs.cancel, job.id)
    assert not ask(site, jobs.beat, job, 0.6, "")
    assert not ask(site, jobs.finish, job, "done")
