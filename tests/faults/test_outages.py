"""Redis, PostgreSQL and the model hub going away, and coming back."""

from redis import Redis

from spanloop.store import jobs, tables, workers
from tests.faults.rig import NO_TRAINING, Annotators, StuckFiles
from tests.projects import make_project
from tests.services import free_port, running_postgresql, wait_for
from tests.travel import travel_records, unlabelled


def test_rq_workers_outlast_a_redis_that_is_wiped_or_down(new_rig, redis_server):
    rig = new_rig(SPANLOOP_REDIS_URL=redis_server.url, **NO_TRAINING)
    project = make_project(rig.site, Annotators.texts())
    files = StuckFiles(rig)
    running = rig.queue_import(make_project(rig.site), *files.paths)
    rig.serve()
    worker = rig.start("worker")
    files.wait_for_rows()
    waiting = rig.queue_import(make_project(rig.site))
    with Redis.from_url(redis_server.url) as redis:
        wait_for(lambda: redis.llen("rq:queue:spanloop-batch"))
        redis.flushall()
    files.unstick()
    rig.wait_until_done(running)
    rig.wait_until_done(waiting)

    redis_server.stop()
    waiting = rig.queue_import(make_project(rig.site))
    rig.wait_to_read(project, "The worker can't reach Redis")
    with Annotators(rig, project).working() as annotators:
        annotators.wait_for_more()
    assert not annotators.refusals
    redis_server.start()
    rig.wait_until_done(waiting)
    assert rig.rows(tables.jobs, tables.jobs.c.attempt != 1) == 0
    worker.terminate()
    assert worker.wait(60) == 0
    assert rig.read(workers.problems, "batch") == []


def test_work_goes_on_after_postgresql_has_restarted(new_rig):
    with running_postgresql() as postgresql:
        rig = new_rig(postgresql.url + "postgres", **NO_TRAINING)
        project = make_project(rig.site, texts := Annotators.texts())
        files = StuckFiles(rig)
        job_id = rig.queue_import(make_project(rig.site), *files.paths)
        rig.serve()
        files.wait_for_rows()
        before = rig.workers()
        assert project.name in rig.page("/")
        with Annotators(rig, project).working() as annotators:
            annotators.wait_for_more()
            postgresql.stop()
            assert "The database can't be used" in rig.page(f"/projects/{project.name}/models")
            files.unstick()
            wait_for(lambda: annotators.refusals)
            postgresql.start()
            annotators.wait_for_more()
        rig.wait_until_done(job_id)
        assert rig.rows(tables.documents) == len(texts) + files.documents
        assert rig.workers() == before
        rig.close()


def test_annotating_goes_on_when_the_encoder_cannot_be_downloaded(new_rig, tmp_path):
    rig = new_rig(HF_ENDPOINT=f"http://127.0.0.1:{free_port()}", HF_HOME=str(tmp_path / "empty"))
    project = make_project(rig.site, travel_records(15) + unlabelled(travel_records(5, seed=1)))
    rig.serve()
    rig.wait_to_read(project, "Training failed")
    assert "all-MiniLM-L6-v2" in rig.read(jobs.newest, project.id, "train", 1)[0].error
    assert rig.api(rig.token(), f"/projects/{project.name}/next", {})["text"]
