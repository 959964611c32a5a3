"""When a worker takes back the job of another."""

from spanloop.store import jobs, workers
from spanloop.worker import presence
from tests.projects import ask, make_project
from tests.services import wait_for


def test_a_job_that_only_looked_silent_after_an_outage_is_left_to_its_worker(site, monkeypatch):
    monkeypatch.setattr(presence, "_CHECK_IN_SECONDS", 0.01)
    alive, dead = (ask(site, jobs.start_attended, make_project(site).id, "train", {}) for _ in range(2))
    check_ins = []
    monkeypatch.setattr(workers, "check_in", lambda *_: check_ins.append(1))
    # The one that is alive has beaten by the second check-in.
    monkeypatch.setattr(jobs, "silent", lambda _: [dead] if len(check_ins) > 1 else [alive, dead])
    with presence.present(site, ["interactive"]):
        wait_for(lambda: ask(site, jobs.has_ended, dead.id))
    assert not ask(site, jobs.has_ended, alive.id)
