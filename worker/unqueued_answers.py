"""Answering the fields of the documents that rescoring passes over: held-out ones, and reviewed ones."""

from spanloop import trained
from spanloop.fields import reviewing
from spanloop.fields.answering import LEAST_PROBABILITY, Answerer
from spanloop.fields.answers import Answer
from spanloop.fields.scoring import truth_of
from spanloop.model.inference import predict
from spanloop.store import documents, field_answers, fields, rescoring
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.store.projects import Project
from spanloop.wording import counted

from .run import Run

_TURN_DOCUMENTS = 2_000
_TURN_CHARACTERS = 600_000


def answer_unqueued(run: Run, project: Project, label_set: LabelSet, live: Model, answerer: Answerer) -> bool:
    """One turn's worth. Returns whether more are waiting."""
    with run.site.database.read() as connection:
        stale = field_answers.stale_unqueued(connection, project, _TURN_DOCUMENTS + 1)
        ids = list(rescoring.texts(connection, stale[:_TURN_DOCUMENTS], _TURN_CHARACTERS))
        declared = fields.load(connection, project.id).values()
        texts = {
            document.id: document.text
            for document in documents.by_ids(connection, label_set, ids)
            if any(truth_of(field, document) is None for field in declared)
        }
    answers: dict[int, dict[str, Answer]] = {key: {} for key in ids}  # one with no open field needs none
    if texts:
        predictions = predict(
            trained.load(run.site, live, label_set), texts.values(), every_above=LEAST_PROBABILITY
        )
        for done, ((key, text), prediction) in enumerate(zip(texts.items(), predictions, strict=True)):
            run.report(done / len(texts), f"answering {counted(len(texts), 'document')} outside the queue")
            answers[key] = answerer.answer(text, prediction)
    with run.site.database.write() as connection:
        reviewing.save_answers(connection, project.id, answers, project.generation)
    return len(stale) > len(ids)
