import time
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
        schedule.take_back_silent_jobs(site.database)
        assert ask(site, jobs.claim, job_id)
        assert not ask(site, jobs.beat, stalled, 0.5, "")
        assert not ask(site, jobs.finish, stalled, "done")
    schedule.take_back_silent_jobs(site.database)
    job = ask(site, jobs.by_id, job_id)
    assert (job.state, job.error[:26]) == ("failed", "Its worker stopped 3 times")


def test_a_cancelled_job_cannot_publish(site):
    job = ask(site, jobs.start_attended, make_project(site).id, "train", {})
    assert ask(site, jobs.beat, job, 0.5, "")
    ask(site, jobs.cancel, job.id)
    assert not ask(site, jobs.beat, job, 0.6, "")
    assert not ask(site, jobs.finish, job, "done")


def test_orderly_stops_are_not_counted_against_a_job(site):
    job_id = ask(site, jobs.enqueue, make_project(site).id, "import", {})
    for _ in range(5):
        ask(site, jobs.give_back, ask(site, jobs.claim, job_id))
    assert ask(site, jobs.by_id, job_id).state == "queued"


def test_a_job_that_is_put_off_waits_unless_it_is_asked_for_again_and_is_given_up_in_the_end(
    site, monkeypatch
):
    monkeypatch.setattr(jobs, "_FIRST_DELAY_SECONDS", 100)
    monkeypatch.setattr(jobs, "_MOST_ATTEMPTS", 3)
    project = make_project(site)
    job_id = ask(site, jobs.enqueue, project.id, "train", {})
    ask(site, jobs.put_off, ask(site, jobs.claim, job_id), "No room.")
    assert ask(site, jobs.ready, ["batch"]) == []
    assert ask(site, jobs.enqueue_once, project.id, "train") == ask(site, jobs.ready, ["batch"])[0].id
    ask(site, jobs.put_off, ask(site, jobs.claim, job_id), "No room.")
    later = time.time() + 1000
    monkeypatch.setattr(time, "time", lambda: later)
    ask(site, jobs.put_off, ask(site, jobs.claim, ask(site, jobs.ready, ["batch"])[0].id), "No room.")
    assert ask(site, jobs.by_id, job_id).error == "No room."


def test_projects_take_turns_however_much_one_has_queued(site):
    busy, quiet, late = (make_project(site).id for _ in range(3))
    for project_id in (busy, busy, busy, busy, quiet, quiet):
        ask(site, jobs.enqueue, project_id, "import", {})
    served = []
    while waiting := ask(site, jobs.ready, ["batch"]):
        ask(site, jobs.finish, ask(site, jobs.claim, waiting[0].id), "done")
        served.append(waiting[0].project_id)
        if len(served) == 2:
            ask(site, jobs.enqueue, late, "train", {})
    assert served == [busy, quiet, late, busy, quiet, busy, busy]


def test_a_free_worker_goes_to_the_project_that_has_fewest_and_first_to_a_new_models_head(site):
    first, second = make_project(site).id, make_project(site).id
    for project_id in (first, first, second):
        ask(site, jobs.enqueue_rest, project_id)
        ask(site, jobs.claim, ask(site, jobs.ready, ["batch"])[0].id)
    for project_id in (first, second):
        ask(site, jobs.enqueue_rest, project_id)
    ask(site, jobs.enqueue, first, "score", {})
    waiting = ask(site, jobs.ready, ["batch"])
    assert [(job.project_id, job.is_head) for job in waiting] == [
        (first, True),
        (second, False),
        (first, False),
    ]


def test_jobs_never_hold_the_same_document_and_are_cancelled_together(site):
    project = make_project(site)
    running = [ask(site, jobs.claim, ask(site, jobs.enqueue, project.id, "score", {})) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        held = list(pool.map(lambda job: ask(site, jobs.hold, job, range(job.id, job.id + 5)), running))
    assert sorted(key for keys in held for key in keys) == list(range(running[0].id, running[-1].id + 5))
    ask(site, jobs.give_back, running[0])
    assert ask(site, jobs.hold, running[1], held[0]) == held[0]
    ask(site, jobs.cancel, running[0].id)
    assert [ask(site, jobs.hold, job, []) for job in running] == [None] * 4
