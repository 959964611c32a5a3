"""The job in which sources read a project's documents, and then ask for a model to learn from them."""

import time
from functools import partial

from sqlalchemy import Connection

from spanloop import schedule
from spanloop.sources import managing, unlearning, weak
from spanloop.sources.reading import Walk
from spanloop.store import jobs, labels, projects, source_spans, sources, totals
from spanloop.store.sources import Source
from spanloop.wording import counted

from .run import Run

_ERASED_PER_COMMIT = 1000
_TURN_SECONDS = 45  # long enough to repay loading a teacher, and to give a model something to learn from


def perform(run: Run) -> None:
    database, project_id = run.site.database, run.job.project_id
    started = time.monotonic()
    _erase_removed(run)
    with database.read() as connection:
        total = totals.of_project(connection, project_id).documents
        pending = _pending(connection, project_id)
    walks: dict[tuple[int, int], Walk] = {}
    while pending:
        source = min(pending, key=lambda each: each.documents_read)
        message = f"{source.name} has read {source.documents_read:,} of {counted(total, 'document')}"
        if (key := (source.id, source.revision)) not in walks:
            walks[key] = Walk(database, source)
            run.report(None, f"loading {source.name}")
        walks[key].step(partial(run.report, min(source.documents_read / max(total, 1), 1), message))
        run.report(min(source.documents_read / max(total, 1), 1), message)
        turn_is_over = not run.job.attended and time.monotonic() - started > _TURN_SECONDS
        with database.read() as connection:
            pending = _pending(connection, project_id)
        # A slow teacher's first turn is enough for a first model.
        if pending and (turn_is_over or all(each.documents_read >= weak.MOST_DOCUMENTS for each in pending)):
            with database.write() as connection:
                _offer_lessons(connection, project_id)
        with database.read() as connection:
            waiting = {job.kind for job in jobs.ready(connection, ["batch"])}
        if not run.job.attended and waiting - (set() if turn_is_over else _can_wait(pending)):
            break
    unlearning.reconsider(database, project_id)
    with database.write() as connection:
        if not (pending := _pending(connection, project_id)):
            _offer_lessons(connection, project_id)
        for job in jobs.unfinished(connection, project_id):
            if job.kind == "teach" and job.state == "queued":
                jobs.cancel(connection, job.id)
        if pending or managing.has_work(connection, project_id):
            jobs.enqueue(connection, project_id, "teach", {})  # behind whatever is waiting
        run.finish(connection, "Sources will read on." if pending else "Sources have read every document.")


def _can_wait(pending: list[Source]) -> set[jobs.Kind]:
    """A training that comes just before a source's first lessons would only hold up a better one."""
    is_new = any(source.teaches and source.data_version is None for source in pending)
    return {"score", "teach", "train"} if is_new else {"score", "teach"}


def _pending(connection: Connection, project_id: int) -> list[Source]:
    return [
        source
        for source in sources.listing(connection, labels.load(connection, project_id))
        if managing.is_behind(connection, source) or _is_unloaded(source)
    ]


def _is_unloaded(source: Source) -> bool:
    return source.kind != "import" and source.own_labels is None and not source.problem


def _erase_removed(run: Run) -> None:
    with run.site.database.read() as connection:
        removed = sources.listing(connection, labels.load(connection, run.job.project_id), removed=True)
    for source in removed:
        while True:
            run.report(None, f"removing {source.name}")
            with run.site.database.write() as connection:
                if not source_spans.erase_some(connection, source, _ERASED_PER_COMMIT):
                    sources.erase(connection, source.id)
                    unlearning.forget(connection, source)
                    break


def _offer_lessons(connection: Connection, project_id: int) -> None:
    """For a new source, and again when one has read twice as much as a model learnt from."""
    project = projects.lock(connection, project_id)
    grown = [
        source
        for source in sources.listing(connection, labels.load(connection, project_id))
        if source.teaches
        and source.documents_taught < weak.MOST_DOCUMENTS
        and source.documents_read >= max(2 * source.documents_taught, 1)
    ]
    if not grown:
        return
    version = project.data_version + 1
    projects.change(connection, project_id, data_version=version)
    for source in grown:
        sources.change(connection, source.id, data_version=version, documents_taught=source.documents_read)
    if weak.can_teach(connection, project_id):
        schedule.request_training(connection, project_id)
