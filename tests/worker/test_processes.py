"""Servers and workers as real processes."""

import subprocess

import pytest
from redis import Redis

from spanloop.importing.options import ImportFile, ImportRequest
from spanloop.settings import Settings
from spanloop.site import open_site
from spanloop.store import jobs, projects, workers
from tests.projects import ask, span
from tests.services import free_port, wait_for
from tests.travel import travel_records, unlabelled


@pytest.fixture
def site(installation):
    site = open_site(Settings(home=installation.folder / "home"))
    yield site
    site.database.close()


def children(process):
    return subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True).stdout.split()


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


def queue_import(site, name):
    path = site.settings.home / "one.txt"
    path.write_text("One document.")
    request = ImportRequest(files=[ImportFile(path=str(path), name=path.name)])
    job_id = ask(site, jobs.enqueue, ask(site, projects.create, name).id, "import", request.model_dump())
    return lambda: ask(site, jobs.by_id, job_id).state == "done"


def test_a_review_survives_a_killed_server_and_no_worker_is_left_behind(installation, database_url):
    installation.environment["SPANLOOP_DATABASE_URL"] = database_url or ""
    installation.import_records("p", [{"id": "a", "text": "Ada"}], "--labels", "PER")
    installation.serve()
    token = installation.run("token", "admin").stdout.removesuffix("\n")
    document = installation.api(token, "/projects/p/next", {})["document"]
    pids = wait_for(lambda: len(found := children(installation.server)) == 2 and found)
    installation.api(token, "/projects/p/reviews", {"document": document, "spans": [span(0, 3, "PER")]})
    installation.server.kill()
    assert installation.export("p")[0]["spans"] == [span(0, 3, "PER")]
    wait_for(lambda: not any(map(is_running, pids)))


def test_a_dead_local_worker_is_replaced(installation, site):
    installation.serve()
    subprocess.run(
        ["kill", "-9", *wait_for(lambda: len(found := children(installation.server)) == 2 and found)]
    )
    wait_for(queue_import(site, "p"))
    assert "Starting another" in installation.log


def test_annotating_goes_on_when_the_encoder_cannot_be_downloaded(installation):
    closed = f"http://127.0.0.1:{free_port()}"
    installation.environment |= {"HF_ENDPOINT": closed, "HF_HOME": str(installation.folder / "empty")}
    installation.import_records("p", travel_records(15) + unlabelled(travel_records(5, seed=1)))
    installation.serve()
    token = installation.run("token", "admin").stdout.strip()

    def errors():
        return [
            each["text"]
            for each in installation.api(token, "/projects/p/progress")["activity"]
            if each["level"] == "error"
        ]

    (error,) = wait_for(errors, 180)
    assert error.startswith("Training failed")
    assert "all-MiniLM-L6-v2" in error
    assert installation.api(token, "/projects/p/next", {})["text"]


def test_rq_workers_outlast_a_redis_that_is_wiped_or_down(installation, site, redis_server):
    installation.environment["SPANLOOP_REDIS_URL"] = redis_server.url
    is_done = queue_import(site, "first")
    worker = installation.start("worker")
    wait_for(is_done)
    with Redis.from_url(redis_server.url) as redis:
        assert redis.keys("rq:worker:*")
        redis.flushall()
    wait_for(queue_import(site, "after the wipe"))

    redis_server.stop()
    is_done = queue_import(site, "while it is down")
    wait_for(lambda: "can't reach Redis" in str(ask(site, workers.problems, "batch")))
    assert not is_done()
    redis_server.start()
    wait_for(is_done)
    worker.terminate()
    assert worker.wait(30) == 0
    assert ask(site, workers.problems, "batch") == []


def test_a_stopped_worker_gives_its_job_back(installation, site, redis_server):
    installation.environment["SPANLOOP_REDIS_URL"] = redis_server.url
    installation.import_records("p", travel_records(200))
    project = ask(site, projects.by_name, "p")
    worker = installation.start("worker", "--lane", "batch")
    wait_for(lambda: any(job.progress for job in ask(site, jobs.unfinished, project.id)), 180)
    worker.terminate()
    assert worker.wait(30) == 0
    assert [(job.kind, job.state) for job in ask(site, jobs.unfinished, project.id)] == [("train", "queued")]
