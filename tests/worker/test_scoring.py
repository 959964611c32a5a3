"""How rescoring is shared out and interrupted. The model is a stand-in, which marks every `Ada`."""

import re

import pytest
from sqlalchemy import select

from spanloop import activity, trained
from spanloop.spans import Choice, Prediction, Suggestion
from spanloop.store import jobs, labels, models, predictions, projects, rescoring, tables
from spanloop.worker import long_documents, turns
from spanloop.worker.jobs import run_job
from tests.measured import add_model
from tests.projects import add_records, ask, make_project, plain_texts, reloaded, stored_documents


class Reader:
    def __init__(self):
        self.texts = []
        self.meanwhile = []
        """Each is called once, in the middle of a prediction."""

    def predict(self, texts):
        if texts and self.meanwhile:
            self.meanwhile.pop(0)()
        self.texts += texts
        for text in texts:
            found = tuple(Suggestion(*match.span(), "PER", 0.9) for match in re.finditer("Ada", text))
            values = {each.span: {"mood": Choice("glad", 0.8)} for each in found}
            yield Prediction(found, (), 1.0, len(text.split()), values)


@pytest.fixture
def reader(monkeypatch):
    reader = Reader()
    monkeypatch.setattr(trained, "warm", lambda *_: reader)
    monkeypatch.setattr(long_documents, "predict", lambda model, texts, **_: model.predict(list(texts)))
    monkeypatch.setattr(turns, "SHARD_DOCUMENTS", 10)
    return reader


def with_new_model(site, texts):
    project = make_project(site, texts)
    ask(site, models.go_live, project, add_model(site, project, {}))
    return reloaded(site, project)


def run_next(site):
    job = ask(site, jobs.ready, ["batch"])[0]
    run_job(site, job.id)
    assert ask(site, jobs.by_id, job.id).error is None
    return job


def test_a_second_worker_joins_in_and_no_document_is_scored_twice(site, reader):
    project = with_new_model(site, texts := plain_texts(55))
    shown = []
    reader.meanwhile = [
        lambda: None,
        lambda: run_next(site),
        lambda: shown.extend(ask(site, activity.notices, project, site.settings)),
    ]
    run_next(site)
    assert sorted(reader.texts) == sorted(texts)
    assert not ask(site, rescoring.any_stale, project)
    ended = [job.message for job in ask(site, jobs.newest, project.id, "score", 9) if job.state == "done"]
    assert ended == ["Scored 35 documents.", "Scored 20 documents."]
    assert sum(notice.text.startswith("Rescoring") for notice in shown) == 1
    run_next(site)
    assert ask(site, jobs.ready, ["batch"]) == []


def test_two_projects_take_turns_at_rescoring(site, reader, monkeypatch):
    monkeypatch.setattr(turns, "_TURN_SECONDS", -1)
    first, second = (with_new_model(site, plain_texts(30)).id for _ in range(2))
    assert [run_next(site).project_id for _ in range(6)] == [first, second] * 3
    assert ask(site, jobs.ready, ["batch"]) == []


def test_the_head_grows_with_the_pace_of_reviewing(site, reader):
    project = with_new_model(site, plain_texts(80))
    ask(site, lambda connection: projects.change(connection, project.id, data_version=15))
    ask(site, jobs.enqueue, project.id, "train", {})
    run_next(site)
    assert len(reader.texts) == 30


def test_a_long_document_comes_after_the_head_and_is_taken_up_where_it_was_left(site, reader, monkeypatch):
    for module in (long_documents, turns):
        monkeypatch.setattr(module, "LONG_CHARACTERS", 500)
    monkeypatch.setattr(long_documents, "_PART_CHARACTERS", 200)
    (long,) = plain_texts(1, pattern="Ada went to Oslo. " * 50 + "{}")
    project = with_new_model(site, [long, *plain_texts(4)])
    waiting = []
    reader.meanwhile = [
        lambda: None,
        lambda: waiting.append(ask(site, jobs.enqueue, project.id, "train", {})),
    ]
    run_next(site)
    document = stored_documents(site, project)[0].id
    assert ask(site, rescoring.stale_ids, project, 9) == [document]
    assert len(reader.texts) == 4 + 1

    ask(site, jobs.cancel, waiting[0])
    run_next(site)
    assert "".join(reader.texts[4:]) == long
    stored = ask(site, predictions.by_model, ask(site, labels.load, project.id), [document])[document]
    assert [each[:2] for each in stored.suggestions] == [match.span() for match in re.finditer("Ada", long)]
    whole = long_documents.predict_by_id(reader, {1: long}, None, lambda: None)[1]
    assert (whole.words, list(whole.attributes)) == (
        len(long.split()),
        [each.span for each in whole.suggestions],
    )


@pytest.mark.parametrize("most_draws", [150, 1000])
def test_the_sample_comes_from_all_over_the_projects_own_stale_documents(site, monkeypatch, most_draws):
    monkeypatch.setattr(rescoring, "_MOST_DRAWS", most_draws)
    texts = plain_texts(200)
    project = with_new_model(site, texts[:100])
    with_new_model(site, plain_texts(100))
    add_records(site, project, texts[100:] + plain_texts(20, held_out=True))
    stale = sorted(ask(site, rescoring.stale_ids, project, 1000))
    sample = ask(site, rescoring.stale_sample, project, 40)
    assert len(set(sample) & set(stale)) == 40
    assert 10 <= sum(key in stale[:100] for key in sample) <= 30


def test_each_new_model_replaces_the_predictions_of_the_last(site, reader):
    project = with_new_model(site, plain_texts(8))
    for _ in range(2):
        run_next(site)
        ask(site, models.go_live, reloaded(site, project), add_model(site, project, {}))
    by_model = select(tables.predictions.c.model)
    assert ask(site, lambda connection: connection.scalars(by_model).all()) == [2] * 8
