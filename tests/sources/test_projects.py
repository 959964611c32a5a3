"""Sources in a project: suggestions, figures, the queue, and what a model is given to learn."""

import pytest

from spanloop import labelling, schedule
from spanloop.errors import ConflictError, InputError
from spanloop.sources import expressions, managing, reading, unlearning, weak
from spanloop.sources.definitions import draft_from
from spanloop.sources.queueing import disagreement
from spanloop.store import jobs, labels, models, projects, sources
from spanloop.worker import teaching
from spanloop.worker.jobs import run_job
from tests.projects import (
    add_records,
    ask,
    exported,
    make_project,
    make_user,
    plain_texts,
    reloaded,
    review,
    span,
    stored_documents,
)
from tests.sources.steps import add_source, next_view, reports, shown, words, work

ADA, OSLO = span(0, 3, "PER"), span(12, 16, "LOC")


@pytest.fixture
def project(site):
    return make_project(site, plain_texts(12))


def lessons(site, project, since=-1):
    unlearning.reconsider(site.database, project.id)
    reviewed = [
        each.example for each in stored_documents(site, project) if each.reviews and not each.held_out
    ]
    return weak.lessons(site.database, project.id, reviewed, since, 0)


def test_a_rule_suggests_under_its_name_and_is_never_exported_as_a_review(site, project):
    add_source(site, project, words("LOC", "oslo", name="cities"))
    user = make_user(site)
    view = next_view(site, project, user)
    assert shown(view) == [("Oslo", "LOC", "rule", "cities")]
    assert exported(site, project) == []
    assert not any(each.get("spans") for each in exported(site, project, everything=True))

    review(site, project, user, view.document, [OSLO | {"origin": "rule"}])
    ask(site, labelling.rename_label, project.id, "LOC", "PLACE")
    assert shown(next_view(site, project, user)) == [("Oslo", "PLACE", "rule", "cities")]


def test_weak_examples_come_only_from_unreviewed_training_documents(site, project):
    add_records(site, project, plain_texts(5, held_out=True))
    assert ask(site, schedule.why_not_trainable, project.id)
    add_source(site, project, words("LOC", "oslo"))
    assert work(site) == ["train"]
    assert lessons(site, project).learnable(["PER", "LOC"], []) == ["LOC"]
    first = stored_documents(site, project)[0]
    review(site, project, make_user(site), first.id, [ADA, OSLO])

    taught = lessons(site, project)
    assert {each.text for each in taught.examples} == set(plain_texts(12)) - {first.text}
    assert {(each.known.covered, each.known.spans) for each in taught.examples} == {
        (frozenset(["LOC"]), ((12, 16, "LOC"),))
    }
    assert taught.are_new
    assert all(each.weight < 1 for each in taught.examples)
    assert not lessons(site, project, since=reloaded(site, project).data_version).are_new


def test_a_held_out_document_gets_no_suggestion_and_its_review_moves_no_trust(site):
    project = make_project(site, plain_texts(3, held_out=True))
    add_source(site, project, words("LOC", "oslo"))
    user = make_user(site)
    view = next_view(site, project, user)
    assert (view.suggestions, view.alternatives) == ([], [])
    review(site, project, user, view.document, [ADA])
    assert lessons(site, project).examples == []
    assert reports(site, project)[0].held_out.labels["LOC"].precision == 0
    assert not any(ask(site, sources.listing, ask(site, labels.load, project.id))[0].tallies["LOC"])


def test_figures_count_only_known_labels_and_a_poor_rule_falls_silent(site, project):
    add_source(site, project, words("LOC", "oslo", "went", "to", "on", "day"))
    user = make_user(site)
    assert len(next_view(site, project, user).suggestions) == 5
    for document in stored_documents(site, project)[:4]:
        review(site, project, user, document.id, [ADA, OSLO])
    figures = reports(site, project)[0].reviews
    assert (figures.precision, figures.recall, figures.documents, list(figures.labels)) == (
        0.2,
        1,
        4,
        ["LOC"],
    )
    assert lessons(site, project).examples == []
    assert {each.source for each in next_view(site, project, user).suggestions} == {"memory"}


@pytest.mark.parametrize(("entries", "restarts"), [(["oslo"], 0), (["oslo", "went", "to", "on", "day"], 1)])
def test_a_model_is_started_afresh_once_if_its_source_turns_out_poor(site, project, entries, restarts):
    add_source(site, project, words("LOC", *entries))
    with site.database.write() as connection:
        taught = projects.lock(connection, project.id)
        stated = {"encoder": "", "label_ids": [], "documents": 0, "seconds": 0, "device": "", "verdict": ""}
        model = models.add(
            connection, taught, data_version=taught.data_version, data_epoch=0, scores={}, **stated
        )
        models.go_live(connection, taught, model)
    for document in stored_documents(site, project)[:6]:
        review(site, project, make_user(site), document.id, [ADA, OSLO])
        unlearning.reconsider(site.database, project.id)
    assert reloaded(site, project).data_epoch == restarts


def test_disagreement_brings_a_document_to_the_front(site):
    contested = plain_texts(1, pattern="Bo met Paris on day {}")
    project = make_project(site, plain_texts(60) + contested)
    add_source(site, project, words("LOC", "oslo", "paris"))
    people = add_source(site, project, words("PER", "ada", "paris"))
    view = next_view(site, project, make_user(site))
    assert [view.text] == contested
    assert {each.label for each in view.suggestions + view.alternatives} == {"LOC", "PER"}
    ids, label_set = [each.id for each in stored_documents(site, project)], ask(site, labels.load, project.id)
    assert list(ask(site, disagreement, label_set, ids)) == [view.document]
    ask(site, managing.remove, project.id, people)
    assert ask(site, disagreement, label_set, ids) == {}


def test_imported_suggestions_are_a_source_that_a_later_import_revises(site):
    texts = plain_texts(8)
    project = make_project(site, [{"text": text, "spans": [ADA]} for text in texts], spans_as="suggestions")
    add_records(site, project, [{"text": text, "spans": [OSLO], "source": "model"} for text in texts])
    assert work(site) == ["train"]
    (report,) = reports(site, project)
    assert (report.name, report.documents_read, report.marks) == ("in.jsonl", 8, ["PER", "LOC"])
    user = make_user(site)
    assert shown(next_view(site, project, user)) == [("Oslo", "LOC", "import", "in.jsonl")]
    assert len(lessons(site, project).examples) == 8

    ask(site, managing.set_teaching, project.id, report.id, False)
    assert lessons(site, project).examples == []
    ask(site, managing.remove, project.id, report.id)
    work(site)
    assert next_view(site, project, user).suggestions == []
    assert not any(each["spanloop"].get("suggestions") for each in exported(site, project, everything=True))


def test_later_documents_are_read_and_an_edit_replaces_what_was_marked(site, project):
    source_id = add_source(site, project, words("LOC", "oslo"))
    add_records(site, project, plain_texts(4, pattern="Bo is in Oslo, {}"))
    work(site)
    assert reports(site, project)[0].documents_read == 16
    ask(site, managing.replace, project.id, source_id, draft_from(words("PER", "ada", "bo")))
    user = make_user(site)
    assert next_view(site, project, user).suggestions == []
    work(site)
    assert [each.label for each in next_view(site, project, user).suggestions] == ["PER"]


def test_reading_starts_at_the_head_of_the_queue_and_steps_back_for_other_jobs(site, project, monkeypatch):
    monkeypatch.setattr(reading, "_STEP_DOCUMENTS", 3)
    ask(site, managing.add, project.id, draft_from(words("LOC", "oslo")))
    other = ask(site, jobs.enqueue, project.id, "export", {})
    run_job(site, ask(site, jobs.ready, jobs.LANES)[0].id)
    assert [job.kind for job in ask(site, jobs.ready, jobs.LANES)] == ["export", "teach"]
    assert reports(site, project)[0].documents_read == 3
    assert next_view(site, project, make_user(site)).suggestions
    ask(site, jobs.cancel, other)
    work(site)
    assert (reports(site, project)[0].documents_read, reports(site, project)[0].reading) == (12, False)


def test_a_training_waits_one_turn_for_a_new_source_and_then_has_its_lessons(site, monkeypatch):
    monkeypatch.setattr(reading, "_STEP_DOCUMENTS", 6)
    for turn_seconds, read in ((1e9, 12), (0, 6)):
        monkeypatch.setattr(teaching, "_TURN_SECONDS", turn_seconds)
        project = make_project(site, plain_texts(12))
        ask(site, managing.add, project.id, draft_from(words("LOC", "oslo")))
        ask(site, jobs.enqueue, project.id, "train", {})
        run_job(site, ask(site, jobs.unfinished, project.id)[0].id)
        assert len(lessons(site, project).examples) == read


def test_a_large_project_is_sampled_with_the_rare_matches_in(site, monkeypatch):
    monkeypatch.setattr(weak, "MOST_DOCUMENTS", 20)
    project = make_project(site, plain_texts(200) + plain_texts(3, pattern="Rome, {}"))
    add_source(site, project, words("LOC", "rome"))
    taught = lessons(site, project).examples
    assert (len(taught), sum(bool(each.known.spans) for each in taught)) == (20, 3)


def test_a_rule_is_scored_on_known_field_values(site):
    texts = plain_texts(4, pattern="Total {} due") + plain_texts(1, pattern="Sum {}")
    values = [text.split()[1] for text in texts[:3]] + ["0.5", "0.5"]
    project = make_project(
        site, [{"text": t, "fields": {"due": v}} for t, v in zip(texts, values, strict=True)]
    )
    add_source(
        site, project, {"definition": {"kind": "cue", "cues": ["total"], "types": ["number"]}, "label": "due"}
    )
    assert dict(reports(site, project)[0].answers["due"]) == {"documents": 5, "answered": 4, "right": 3}


def test_a_source_that_fails_holds_up_no_other(site, project, monkeypatch):
    monkeypatch.setattr(expressions, "_SECONDS", 0.05)
    add_records(site, project, ["a" * 80 + "b"])
    runaway = {"definition": {"kind": "regex", "expression": "(a|aa)+$"}, "label": "PER"}
    ask(site, managing.add, project.id, draft_from(runaway))
    add_source(site, project, words("LOC", "oslo"))
    stopped, working = reports(site, project)
    assert "time limit" in stopped.problem
    assert (working.problem, working.documents_read) == (None, 13)


def test_names_are_unique_and_a_new_label_needs_a_word_on_earlier_reviews(site, project):
    for _ in range(2):
        add_source(site, project, words("DAY", "day"))
    assert [each.name for each in reports(site, project)] == ["word list", "word list 2"]
    with pytest.raises(ConflictError, match="already has a source"):
        add_source(site, project, words("DAY", "day", name="word list"))
    review(site, project, make_user(site), stored_documents(site, project)[0].id)
    with pytest.raises(InputError, match="Add it first"):
        add_source(site, project, words("NEW", "day"))
