"""The rescoring job: give the queue's documents the live model's suggestions and a new order."""

from spanloop import ranking, trained
from spanloop.model.hardware import limit_threads
from spanloop.model.inference import predict
from spanloop.store import jobs, labels, models, projects, rescoring
from spanloop.wording import counted

from .run import Run

_SHARD_DOCUMENTS = 512
_SHARD_CHARACTERS = 200_000  # a few seconds on two cores, so that a waiting job soon gets its turn
_TURN_DOCUMENTS = 10_000  # projects take turns at rescoring, long enough to repay loading a model


def perform(run: Run) -> None:
    limit_threads(spare_cores=1)
    database = run.site.database
    with database.read() as connection:
        project = projects.by_id(connection, run.job.project_id)
        label_set = labels.load(connection, project.id)
        live = models.live(connection, project)
        total = rescoring.count_stale(connection, project)
        # The old order holds the likeliest finds; a random sample lets the rest of the pool compete at once.
        head = rescoring.stale_ids(connection, project, _SHARD_DOCUMENTS // 2)
        sample = rescoring.stale_ids(connection, project, _SHARD_DOCUMENTS // 2, at_random=True)
    ids = list(dict.fromkeys(document_id for pair in zip(head, sample, strict=True) for document_id in pair))
    model = trained.load(run.site, live, label_set) if live and ids else None
    done = 0
    while model and ids:
        run.report(min(done / total, 1), f"{done:,} of {counted(total, 'document')}")
        with database.read() as connection:
            texts = rescoring.texts(connection, ids, _SHARD_CHARACTERS)
        scored = {
            document_id: (prediction, ranking.priority(prediction))
            for document_id, prediction in zip(texts, predict(model, texts.values()), strict=True)
        }
        with database.write() as connection:
            rescoring.save_scores(connection, project, label_set, scored)
        done += len(scored)
        with database.read() as connection:
            superseded = projects.by_id(connection, project.id).generation != project.generation
            ids = rescoring.stale_ids(connection, project, _SHARD_DOCUMENTS)
            others_wait = any(
                job.kind != "score" or done >= _TURN_DOCUMENTS for job in jobs.ready(connection, ["batch"])
            )
        if superseded or others_wait:
            break
    with database.write() as connection:
        if rescoring.any_stale(connection, projects.lock(connection, project.id)):
            jobs.enqueue_once(connection, project.id, "score")  # behind whatever is waiting
        run.finish(connection, f"Scored {counted(done, 'document')}.")
