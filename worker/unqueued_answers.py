"""Answering the fields of the documents that rescoring passes over: held-out ones, and reviewed ones."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Connection

from spanloop import trained
from spanloop.fields import reviewing
from spanloop.fields.answering import LEAST_PROBABILITY, Answerer
from spanloop.fields.answers import Answer
from spanloop.fields.scoring import truth_of
from spanloop.store import documents, field_answers, fields, jobs, rescoring
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.store.projects import Project

from .long_documents import predict_by_id
from .run import Run
from .turns import SHARD_CHARACTERS, SHARD_DOCUMENTS, Turn, TurnOverError, save_briefly

_TURN_DOCUMENTS = 2_000


def answer_unqueued(
    run: Run, turn: Turn, project: Project, label_set: LabelSet, live: Model, answerer: Answerer
) -> bool:
    """One turn's worth, and at least a shard. Returns whether more may be waiting."""
    database = run.site.database
    with database.read() as connection:
        taken = jobs.held_by_others(connection, run.job)
        stale = field_answers.stale_unqueued(connection, project, _TURN_DOCUMENTS + len(taken))
        declared = fields.load(connection, project.id).values()
    if not (left := turn.hold([key for key in stale if key not in taken][:_TURN_DOCUMENTS])):
        return False
    answers: dict[int, dict[str, Answer]] = {}

    def save(connection: Connection, ids: Sequence[int]) -> None:
        own = {key: answers.pop(key, {}) for key in ids}  # one with no open field needs no answer
        reviewing.save_answers(connection, project.id, own, project.generation)

    turn.now_doing = "answering the documents outside the queue"
    with suppress(TurnOverError):
        while left:
            with database.read() as connection:
                ids = rescoring.texts(connection, left[:SHARD_DOCUMENTS], SHARD_CHARACTERS).keys()
                texts = {
                    document.id: document.text
                    for document in documents.by_ids(connection, label_set, list(ids))
                    if any(truth_of(field, document) is None for field in declared)
                }
            if texts:
                model = trained.warm(run.site, live, label_set)
                for key, prediction in predict_by_id(model, texts, LEAST_PROBABILITY, turn.check).items():
                    answers[key] = answerer.answer(texts[key], prediction)
            save_briefly(database, list(ids), save)
            left = [key for key in left if key not in ids] if ids else []
            turn.check()
    return True
