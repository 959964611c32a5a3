"""The rescoring job: give the queue's documents the live model's suggestions and a new order."""

import random
from collections.abc import Sequence

from sqlalchemy import Connection

from spanloop import trained
from spanloop.fields import reviewing
from spanloop.fields.answering import LEAST_PROBABILITY, Answerer
from spanloop.fields.live import answerer_of
from spanloop.model.decoding import as_shown
from spanloop.model.hardware import limit_threads
from spanloop.ranking.strategies import STRATEGIES, Candidate, Context
from spanloop.sources.queueing import disagreement
from spanloop.store import attributes, field_answers, jobs, labels, models, projects, rescoring
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.store.projects import Project
from spanloop.wording import counted

from .long_documents import predict_by_id
from .run import Run
from .turns import Turn, TurnOverError, save_briefly
from .unqueued_answers import answer_unqueued


def perform(run: Run) -> None:
    limit_threads(spare_cores=1)
    database = run.site.database
    with database.read() as connection:
        project = projects.by_id(connection, run.job.project_id)
        label_set = labels.load(connection, project.id)
        live = models.live(connection, project)
        answerer = answerer_of(run.site, connection, project)
        turn = live and Turn(run, connection, project, model_may_pass=not (live.chosen or answerer))
    if not (live and turn):  # it was deleted, with documents that it had learnt from
        with database.write() as connection:
            run.finish(connection, "There is no model to score with.")
        return
    context = Context(label_set.ids, live.learnt_spans(label_set), random.Random(project.data_version))
    come_back = False
    try:
        for texts in turn.shards():
            _score_shard(run, turn, project, label_set, live, answerer, context, texts)
    except TurnOverError as over:
        come_back = over.come_back
    if answerer:
        come_back |= answer_unqueued(run, turn, project, label_set, live, answerer)
    with database.read() as connection:
        now = projects.by_id(connection, project.id)
        come_back = come_back and (
            rescoring.any_stale(connection, now)
            or bool(answerer and field_answers.stale_unqueued(connection, now, 1))
        )
    with database.write() as connection:
        if come_back:
            projects.lock(connection, project.id)
            jobs.enqueue_rest(connection, project.id)
        run.finish(connection, f"Scored {counted(turn.done, 'document')}.")


def _score_shard(
    run: Run,
    turn: Turn,
    project: Project,
    label_set: LabelSet,
    live: Model,
    answerer: Answerer | None,
    context: Context,
    texts: dict[int, str],
) -> None:
    model = trained.warm(run.site, live, label_set)
    with run.site.database.read() as connection:
        disputes = disagreement(connection, label_set, list(texts))
    predictions = predict_by_id(model, texts, LEAST_PROBABILITY if answerer else None, turn.check)
    answers = {}
    if answerer:
        answers = {key: answerer.answer(texts[key], raw) for key, raw in predictions.items()}
        predictions = {key: as_shown(raw, model.calibration) for key, raw in predictions.items()}
    candidates = [
        Candidate(texts[key], prediction, disputes.get(key, 0)) for key, prediction in predictions.items()
    ]
    places = dict(zip(texts, STRATEGIES[run.site.settings.ranking](candidates, context), strict=True))

    def save_answers(connection: Connection, ids: Sequence[int]) -> None:
        saved = reviewing.save_answers(connection, project.id, {key: answers[key] for key in ids})
        for key in set(ids).difference(saved):
            del places[key]  # it stays stale, and comes again

    def save(connection: Connection, ids: Sequence[int]) -> None:
        scored = {key: (predictions[key], places[key].priority) for key in ids}
        rescoring.save_scores(
            connection, project, label_set, scored, {key: places[key].reason for key in ids}
        )
        attributes.save_predicted(connection, {key: predictions[key] for key in ids})

    save_briefly(run.site.database, list(answers), save_answers)
    # The best first, since annotators get each piece as soon as it is saved.
    save_briefly(run.site.database, sorted(places, key=lambda key: -places[key].priority), save)
