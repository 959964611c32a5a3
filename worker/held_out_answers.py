"""Answering the fields of held-out documents, which rescoring passes over."""

from spanloop import trained
from spanloop.fields import reviewing
from spanloop.fields.answering import LEAST_PROBABILITY, Answerer
from spanloop.model.inference import predict
from spanloop.store import field_answers, rescoring
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.store.projects import Project
from spanloop.wording import counted

from .run import Run

_TURN_DOCUMENTS = 1_000
_TURN_CHARACTERS = 600_000


def answer_held_out(run: Run, project: Project, label_set: LabelSet, live: Model, answerer: Answerer) -> bool:
    """One turn's worth. Returns whether more are waiting."""
    with run.site.database.read() as connection:
        ids = field_answers.stale_held_out(connection, project, _TURN_DOCUMENTS + 1)
        texts = rescoring.texts(connection, ids[:_TURN_DOCUMENTS], _TURN_CHARACTERS)
    if not texts:
        return False
    predictions = predict(
        trained.load(run.site, live, label_set), texts.values(), every_above=LEAST_PROBABILITY
    )
    answers = {}
    for (key, text), prediction in zip(texts.items(), predictions, strict=True):
        answers[key] = answerer.answer(text, prediction)
        run.report(len(answers) / len(texts), f"answering {counted(len(texts), 'held-out document')}")
    with run.site.database.write() as connection:
        reviewing.save_answers(connection, project.id, answers, project.generation)
    return len(ids) > len(texts)
