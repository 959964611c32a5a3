"""The training and rescoring jobs, with the real small encoder."""

import shutil
from dataclasses import replace

import pytest

from spanloop import activity, schedule, trained
from spanloop.errors import SpanloopError
from spanloop.model import folder
from spanloop.store import browsing, jobs, labels, models, predictions, rescoring
from spanloop.worker import training, turns
from spanloop.worker.jobs import run_attended, run_job
from spanloop.worker.run import CancelledError
from tests.projects import (
    add_records,
    ask,
    make_project,
    make_user,
    plain_texts,
    reloaded,
    review,
    span,
    stored_documents,
)
from tests.travel import travel_records, unlabelled


@pytest.fixture
def site(site):
    return replace(site, settings=site.settings.model_copy(update={"train_seconds": 0.1}))


@pytest.fixture
def project(site):
    return make_project(site, travel_records(20) + unlabelled(travel_records(60, seed=1)))


def train(site, project, on_progress=lambda *shown: None, **parameters):
    return run_attended(site, project.id, "train", parameters, on_progress)


def count_stale(site, project):
    return len(ask(site, rescoring.stale_ids, reloaded(site, project), 1000))


def run_next(site):
    job = ask(site, jobs.ready, jobs.LANES)[0]
    run_job(site, job.id)
    return job.kind


def test_rescoring_orders_the_queue_and_yields_to_a_waiting_training(site, project, monkeypatch):
    monkeypatch.setattr(turns, "SHARD_DOCUMENTS", 10)
    train(site, project)
    stale = count_stale(site, project)
    waiting = ask(site, jobs.enqueue, project.id, "train", {})
    assert run_next(site) == "score"
    assert stale - 10 <= count_stale(site, project) < stale
    assert [job.kind for job in ask(site, jobs.ready, jobs.LANES)] == ["train", "score"]
    ask(site, jobs.cancel, waiting)
    run_next(site)

    label_set = ask(site, labels.load, project.id)
    ids = ask(site, browsing.matching_ids, label_set, 0, browsing.Filter(), 0, 100)
    stored = ask(site, predictions.of_documents, label_set, ids)
    uncertainties = [stored[document][0].uncertainty for document in ids]
    assert len(set(uncertainties)) > len(ids) / 2
    assert uncertainties == sorted(uncertainties, reverse=True)


def test_held_out_documents_never_reach_the_trainer(site, project, monkeypatch):
    held_out = travel_records(10, seed=2)
    add_records(site, project, held_out, held_out=True)
    seen = []
    monkeypatch.setattr(training, "train_anew", lambda model, examples, **options: seen.extend(examples))
    train(site, project)
    assert len(seen) >= 15
    assert not {example.text for example in seen} & {record["text"] for record in held_out}
    assert ask(site, models.by_number, project.id, 1).scores["documents"] == 30 - len(seen)


def test_a_chosen_model_stays_live_and_on_disk_while_others_are_pruned(site, project, monkeypatch):
    monkeypatch.setattr(models, "KEPT_MODELS", 2)
    train(site, project)
    train(site, project)
    ask(site, models.choose, project.id, 1)
    assert "an admin chose model 1" in train(site, project).message
    train(site, project)
    kept = {model.number: model.folder for model in ask(site, models.newest, project.id, 9) if model.folder}
    assert (reloaded(site, project).live_model, sorted(kept)) == (1, [1, 3, 4])
    assert set(site.models_folder.glob("*/*")) == {site.models_folder / folder for folder in kept.values()}


def test_a_model_follows_renamed_and_added_labels_and_a_lost_folder_is_mended(site, project):
    train(site, project)
    ask(site, labels.rename, project.id, "PER", "Person")
    assert trained.load_live(site, project.id).labels == ("Person", "LOC")
    ask(site, labels.add, project.id, "ORG")
    shutil.rmtree(site.models_folder)
    run_next(site)
    assert "Rescoring failed" in str(ask(site, activity.notices, project, site.settings))
    assert run_next(site) == "train"
    assert trained.load_live(site, project.id).labels == ("Person", "LOC", "ORG")


def test_a_cancelled_training_publishes_nothing(site, project):
    def cancel(fraction, message):
        if fraction:
            ask(site, jobs.cancel, ask(site, jobs.unfinished, project.id)[0].id)

    with pytest.raises(CancelledError):
        train(site, project, cancel)
    assert ask(site, models.newest, project.id, 1) == []


def test_a_failure_leaves_the_live_model_and_the_encoder_alone(site, project, tmp_path):
    train(site, project)
    before = reloaded(site, project)
    with pytest.raises(SpanloopError, match="no-such-encoder"):
        train(site, project, encoder=str(tmp_path / "no-such-encoder"))
    after = reloaded(site, project)
    assert (after.live_model, after.encoder) == (1, before.encoder)
    assert "Training failed" in str(ask(site, activity.notices, after, site.settings))


def test_a_later_round_learns_the_new_reviews_and_rehearses_the_rest(site, project, monkeypatch):
    rounds = []
    monkeypatch.setattr(training, "train_anew", lambda *_, **__: None)
    monkeypatch.setattr(
        training,
        "train_further",
        lambda _, unseen, learnt=(), changed=(), **__: rounds.append((unseen, len(learnt), len(changed))),
    )
    train(site, project)
    earlier = ask(site, models.by_number, project.id, 1).documents
    texts = plain_texts(3)
    add_records(site, project, [{"text": text, "spans": [span(0, 3, "PER")]} for text in texts])
    train(site, project)
    train(site, project)
    assert [([each.text for each in unseen], *counts) for unseen, *counts in rounds] == [
        (texts, earlier, 0),
        ([], 0, earlier + 3),
    ]


def test_a_thorough_model_starts_afresh_and_is_not_replaced_by_a_quick_one(site, project, monkeypatch):
    fresh = []
    monkeypatch.setattr(training, "train_anew", lambda *_, thorough, **__: fresh.append(thorough))
    monkeypatch.setattr(training, "train_further", lambda *_, **__: None)
    train(site, project)
    train(site, project, thorough=True)
    assert "model 2 was trained thoroughly" in train(site, project).message
    assert (fresh, reloaded(site, project).live_model) == ([False, True], 2)


def test_while_reviews_keep_coming_only_the_head_of_the_queue_is_rescored(site, project, monkeypatch):
    monkeypatch.setattr(turns, "SHARD_DOCUMENTS", 10)
    monkeypatch.setattr(training, "train_anew", lambda *_, **__: None)
    train(site, project)
    stale = count_stale(site, project)
    add_records(site, project, [{"text": text, "spans": []} for text in plain_texts(1)])
    assert run_next(site) == "score"
    assert stale - 10 <= count_stale(site, project) < stale
    assert ask(site, jobs.ready, jobs.LANES) == []
    # The next model may not go live, so the rest is queued again with its training.
    user = make_user(site)
    for document in [each for each in stored_documents(site, project) if not (each.held_out or each.reviews)][
        :4
    ]:
        review(site, project, user, document.id)
    schedule.advance(site.database, site.settings)
    assert [job.kind for job in ask(site, jobs.ready, jobs.LANES)] == ["train", "score"]


def test_mending_leaves_a_whole_model_alone_and_replaces_one_that_only_fails_in_use(
    site, project, monkeypatch
):
    monkeypatch.setattr(training, "train_anew", lambda *_, **__: None)
    train(site, project)
    ask(site, jobs.cancel, ask(site, jobs.ready, jobs.LANES)[0].id)
    for expected in (["train"], []):
        schedule.request_mending(site.database, site.settings, project.id)
        assert [run_next(site) for _ in ask(site, jobs.ready, jobs.LANES)] == expected
    assert reloaded(site, project).live_model == 1

    model = trained.load_live(site, project.id)
    model.head.data.fill_(float("nan"))
    (folder,) = site.models_folder.glob("*/*")
    shutil.rmtree(folder)
    model.save(folder)
    assert "model 1 is damaged" in train(site, project).message


def test_a_shortage_of_memory_is_not_taken_for_damage(site, project, monkeypatch):
    train(site, project)

    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr(folder, "safe_open", exhausted)
    for parameters in ({}, schedule.MENDING):
        with pytest.raises(SpanloopError, match="not enough free memory"):
            train(site, project, **parameters)
    assert reloaded(site, project).live_model == 1
