"""`kill -9` of the server, of a worker and of a command."""

import os
import signal

import psycopg

from spanloop import trained
from spanloop.store import documents, jobs, models, rescoring, tables, totals
from tests.faults.rig import (
    NO_TRAINING,
    QUICK_TRAINING,
    Annotators,
    StuckFiles,
    children,
    descendants,
    wait_until_gone,
)
from tests.pdf_files import make_pdf
from tests.projects import make_project, reloaded
from tests.services import wait_for
from tests.travel import travel_records, unlabelled


def test_a_server_killed_during_saves_loses_and_doubles_none(new_rig, database_url):
    rig = new_rig(database_url, **NO_TRAINING)
    annotators = Annotators(rig, make_project(rig.site, Annotators.texts()))
    rig.serve()
    with annotators.working():
        annotators.wait_for_more()
        workers = list(rig.workers().values())
        rig.server.kill()
        wait_until_gone(workers)
        rig.serve()
        annotators.wait_for_more()


def test_a_worker_killed_while_it_trains_is_replaced_and_starts_again(new_rig):
    rig = new_rig()
    project = make_project(rig.site, travel_records(400))
    rig.serve()
    (job,) = wait_for(lambda: [job for job in rig.read(jobs.unfinished, project.id) if job.progress])
    os.kill(rig.workers()["batch"], signal.SIGKILL)
    rig.skip_the_silence()
    rig.wait_to_read(project, "Training, started again after an interruption")
    wait_for(lambda: rig.job(job.id).progress)
    assert rig.read(models.newest, project.id, 1) == []

    # An orderly stop is not held against the job.
    workers = descendants(rig.server.pid)
    rig.stop_server()
    wait_until_gone(workers)
    assert (rig.job(job.id).state, rig.job(job.id).deaths) == ("queued", 1)


def test_a_worker_killed_while_it_publishes_leaves_no_model(new_rig, postgresql_url, redis_server):
    rig = new_rig(postgresql_url, SPANLOOP_REDIS_URL=redis_server.url, **QUICK_TRAINING)
    project = make_project(rig.site, travel_records(20) + unlabelled(travel_records(20, seed=1)))
    rig.serve()
    with psycopg.connect(postgresql_url) as blocker:
        # By the time that it writes here, its transaction has added the model and made it live.
        blocker.execute("LOCK TABLE held_out_results IN SHARE MODE")
        worker = rig.start("worker", "--lane", "batch")
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'held_out_results'::regclass"
        wait_for(lambda: blocker.execute(waiting).fetchone())
        worker.kill()
        worker.wait()
    (abandoned,) = rig.site.models_folder.glob("*/*")
    assert "There is no model yet" in rig.page(f"/projects/{project.name}/models")

    rig.skip_the_silence()
    rig.start("worker", "--lane", "batch")
    rig.wait_to_read(project, "Model 1 is live")
    wait_for(lambda: not rig.read(rescoring.any_stale, reloaded(rig.site, project)))
    assert not abandoned.exists()
    assert trained.damage(rig.site, project.id) is None


def test_a_killed_import_starts_again_and_adds_each_document_once(new_rig, database_url):
    rig = new_rig(database_url)
    project = make_project(rig.site)
    (pdf := rig.folder / "one.pdf").write_bytes(make_pdf("A page."))
    files = StuckFiles(rig, pdf)
    job_id = rig.queue_import(project, *files.paths)
    rig.serve()
    files.wait_for_rows()
    worker = rig.workers()["batch"]
    pdf_readers = list(children(worker))
    os.kill(worker, signal.SIGKILL)
    wait_until_gone(pdf_readers)
    assert not rig.read(documents.exist, project.id)

    rig.skip_the_silence()
    rig.wait_to_read(project, "Import, started again after an interruption")
    files.unstick()
    rig.wait_until_done(job_id)
    assert rig.rows(tables.documents) == rig.read(totals.of_project, project.id).documents == files.documents
    assert rig.rows(tables.imports) == 1


def test_a_killed_import_command_is_cleared_away(new_rig):
    rig = new_rig()
    project = make_project(rig.site)
    files = StuckFiles(rig)
    command = rig.start("import", project.name, *files.paths)
    files.wait_for_rows()
    command.kill()
    command.wait()
    rig.skip_the_silence()
    rig.serve()
    rig.wait_to_read(project, "Import failed: The command that ran it was stopped. Run it again.")
    wait_for(lambda: not rig.rows(tables.imports))
    assert rig.rows(tables.documents) == rig.rows(tables.tasks) == 0


def test_a_long_job_does_not_hold_up_another_project_and_no_worker_outlives_the_server(new_rig):
    rig = new_rig()
    files = StuckFiles(rig)
    stuck = rig.queue_import(make_project(rig.site), *files.paths)
    rig.serve()
    files.wait_for_rows()
    rig.wait_until_done(rig.queue_import(make_project(rig.site)))
    assert rig.job(stuck).state == "running"

    workers = descendants(rig.server.pid)
    rig.server.kill()
    wait_until_gone(workers)
    assert (rig.job(stuck).state, rig.job(stuck).deaths) == ("queued", 0)
