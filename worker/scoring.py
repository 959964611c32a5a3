"""The rescoring job: give the queue's documents the live model's suggestions and a new order."""

import random

from spanloop import schedule, trained
from spanloop.fields import reviewing
from spanloop.fields.answering import LEAST_PROBABILITY, Answerer
from spanloop.fields.live import answerer_of
from spanloop.model.boundary import BoundaryModel
from spanloop.model.decoding import as_shown
from spanloop.model.hardware import limit_threads
from spanloop.model.inference import predict
from spanloop.ranking.strategies import STRATEGIES, Candidate, Context
from spanloop.sources.queueing import disagreement
from spanloop.store import attributes, jobs, labels, models, projects, rescoring
from spanloop.store.labels import LabelSet
from spanloop.store.projects import Project
from spanloop.wording import counted

from .run import Run
from .unqueued_answers import answer_unqueued

_SHARD_DOCUMENTS = 384
_SHARD_CHARACTERS = 60_000  # a few seconds on one core, so that a waiting job soon gets its turn
_TURN_DOCUMENTS = 10_000  # projects take turns at rescoring, long enough to repay loading a model


def perform(run: Run) -> None:
    limit_threads(spare_cores=1)
    database = run.site.database
    with database.read() as connection:
        project = projects.by_id(connection, run.job.project_id)
        label_set = labels.load(connection, project.id)
        live = models.live(connection, project)
        answerer = answerer_of(run.site, connection, project)
        total = rescoring.count_stale(connection, project)
        # The old order holds the likeliest finds; a random sample lets the rest of the pool compete at once.
        head = rescoring.stale_ids(connection, project, _SHARD_DOCUMENTS // 2)
        sample = rescoring.stale_ids(connection, project, _SHARD_DOCUMENTS // 2, at_random=True)
    if not live:  # it was deleted, with documents that it had learnt from
        with database.write() as connection:
            run.finish(connection, "There is no model to score with.")
        return
    ids = list(dict.fromkeys(document_id for pair in zip(head, sample, strict=True) for document_id in pair))
    model = trained.load(run.site, live, label_set) if ids else None
    context = Context(label_set.ids, live.learnt_spans(label_set), random.Random(project.data_version))
    done, rest_can_wait = 0, False
    while model and ids:
        run.report(min(done / total, 1), f"{done:,} of {counted(total, 'document')}")
        done += _score_shard(run, project, label_set, model, answerer, context, ids)
        with database.read() as connection:
            now = projects.by_id(connection, project.id)
            ids = rescoring.stale_ids(connection, project, _SHARD_DOCUMENTS)
            others_wait = any(
                job.kind != "score" or done >= _TURN_DOCUMENTS for job in jobs.ready(connection, ["batch"])
            )
        # While reviews keep coming, a newer model will be live before anyone gets past what is scored.
        is_passing = not (live.chosen or answerer) and schedule.round_is_near(now, run.site.settings)
        rest_can_wait = is_passing and done >= _SHARD_DOCUMENTS // 2
        if now.generation != project.generation or others_wait or rest_can_wait:
            break
    more_unqueued = answerer and answer_unqueued(run, project, label_set, live, answerer)
    with database.write() as connection:
        now = projects.lock(connection, project.id)
        if not rest_can_wait and (more_unqueued or rescoring.any_stale(connection, now)):
            jobs.enqueue_once(connection, project.id, "score")  # behind whatever is waiting
        run.finish(connection, f"Scored {counted(done, 'document')}.")


def _score_shard(
    run: Run,
    project: Project,
    label_set: LabelSet,
    model: BoundaryModel,
    answerer: Answerer | None,
    context: Context,
    ids: list[int],
) -> int:
    with run.site.database.read() as connection:
        texts = rescoring.texts(connection, ids, _SHARD_CHARACTERS)
        disputes = disagreement(connection, label_set, list(texts))
    every_above = LEAST_PROBABILITY if answerer else None
    predictions = dict(zip(texts, predict(model, texts.values(), every_above=every_above), strict=True))
    answers = {}
    if answerer:
        answers = {key: answerer.answer(texts[key], raw) for key, raw in predictions.items()}
        predictions = {key: as_shown(raw, model.calibration) for key, raw in predictions.items()}
    candidates = [
        Candidate(texts[key], prediction, disputes.get(key, 0)) for key, prediction in predictions.items()
    ]
    places = dict(zip(texts, STRATEGIES[run.site.settings.ranking](candidates, context), strict=True))
    scored = {key: (predictions[key], place.priority) for key, place in places.items()}
    with run.site.database.write() as connection:
        rescoring.save_scores(
            connection, project, label_set, scored, {key: place.reason for key, place in places.items()}
        )
        attributes.save_predicted(connection, predictions)
        if answers:
            reviewing.save_answers(connection, project.id, answers)
    return len(scored)
