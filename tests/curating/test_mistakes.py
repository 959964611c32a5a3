import json

import pytest
from click.testing import CliRunner

from spanloop.cli import main
from spanloop.curating import mistakes
from spanloop.curating.suspicion import kind_of, suspects
from spanloop.errors import ConflictError
from spanloop.spans import Example, Known, Span
from spanloop.store import documents, findings, labels
from spanloop.worker import mistakes as job
from tests.curating.checking import ADA, OSLO, finals, ids_of
from tests.projects import ask, is_held_out, make_project, make_user, plain_texts, review, span
from tests.travel import travel_records

TEXT = "Ada went to Oslo today"
PER, LOC, BOTH = Span(0, 3, "PER"), Span(12, 16, "LOC"), frozenset(["PER", "LOC"])
SURE = {PER: 0.99, LOC: 0.99}


def found_in(known, probabilities=SURE, others=()):
    examples = [Example(TEXT, each) for each in (known, *others)]
    found = next(suspects(examples, [probabilities] * len(examples)))
    return [(kind_of(each.marked, each.proposed), each.proposed) for each in found]


def test_each_kind_of_slip_gets_its_fix():
    assert found_in(Known((PER, LOC), BOTH)) == []
    assert found_in(Known((PER,), BOTH)) == [("missed", (LOC,))]
    assert found_in(Known((PER, Span(12, 16, "PER")), BOTH)) == [("label", (LOC,))]
    assert found_in(Known((PER, Span(9, 16, "LOC")), BOTH)) == [("boundary", (LOC,))]
    assert found_in(Known((PER, Span(4, 8, "PER"), LOC), BOTH)) == [("spurious", ())]


def test_what_is_unknown_disputed_or_nested_is_no_mistake():
    assert found_in(Known((PER,), frozenset(["PER"]))) == []
    assert found_in(Known((PER,), BOTH, disputed=(LOC,))) == []
    assert found_in(Known((PER, Span(9, 22, "LOC"), LOC), BOTH), {PER: 0.99, Span(9, 22, "LOC"): 0.99}) == []


def test_a_phrase_labelled_otherwise_elsewhere_is_found_though_the_model_agrees():
    known = Known((PER,), BOTH)
    assert found_in(known, {PER: 0.99}) == []
    assert found_in(known, {PER: 0.99}, [Known((PER, LOC), BOTH)] * 2) == [("missed", (LOC,))]


def check(site, project):
    """As the job does, with a model that is sure of both spans."""
    with site.database.write() as connection:
        label_set = labels.load(connection, project.id)
        read = list(documents.labelled(connection, label_set, held_out=False))
        found = zip(read, suspects([each.example for each in read], [SURE] * len(read)), strict=True)
        findings.replace_open(connection, label_set, [(each.id, one) for each, own in found for one in own])
    return listed(site, project)


def listed(site, project):
    with site.database.read() as connection:
        found = mistakes.open_mistakes(connection, labels.load(connection, project.id))
        return {mistake.document: mistake.finding for mistake, _ in found}


def test_fixing_dismissing_and_undoing(site):
    project, person, reviewer = (
        make_project(site, plain_texts(3)),
        make_user(site),
        make_user(site, "reviewer"),
    )
    fixed, dismissed, mended = ids_of(site, project)
    for document in (fixed, dismissed, mended):
        review(site, project, person, document, [ADA, span(12, 16, "PER")])
    before, found = finals(site, project), check(site, project)

    def decide(document, action):
        return ask(site, mistakes.decide, project.id, reviewer.id, found[document], action)

    assert [decide(fixed, "fix"), decide(fixed, "fix")] == ["fixed"] * 2
    assert finals(site, project)[0] == ("done", [PER, LOC])
    decide(fixed, "undo")
    assert (finals(site, project), listed(site, project)) == (before, found)

    decide(dismissed, "dismiss")
    review(site, project, person, mended, [ADA, OSLO])
    with pytest.raises(ConflictError, match="changed since"):
        decide(mended, "fix")
    assert list(listed(site, project)) == [fixed]
    assert dismissed not in check(site, project)


@pytest.mark.parametrize("database_url", [None])
def test_the_command_puts_planted_errors_first_and_leaves_held_out_ones_out(site, monkeypatch):
    monkeypatch.setattr("spanloop.worker.mistakes._FOLDS", 2)
    monkeypatch.setattr("spanloop.model.training.FEWEST_STEPS", 40)
    records = travel_records(100)
    training = [each for each in records if not is_held_out(each["text"]) and each["text"].startswith("In ")]
    held_out = next(each for each in records if is_held_out(each["text"]))
    training[0]["spans"].pop()
    training[1]["spans"][0]["label"] = "PER"
    held_out["spans"].clear()
    project = make_project(site, records)
    runner = CliRunner(env={"SPANLOOP_HOME": str(site.settings.home)})

    first, again = (runner.invoke(main, ["mistakes", project.name], catch_exceptions=False) for _ in range(2))
    ids = [json.loads(line)["id"] for line in first.stdout.splitlines()]
    assert set(ids[:2]) == {training[0]["id"], training[1]["id"]}
    assert held_out["id"] not in ids
    assert (again.stdout, "Found" in first.stderr, "Found" in again.stderr) == (first.stdout, True, False)


def test_of_very_many_reviews_only_the_latest_are_checked(site, monkeypatch):
    monkeypatch.setattr(job, "_MOST_DOCUMENTS", 2)
    project, person = make_project(site, plain_texts(3)), make_user(site)
    ids = ids_of(site, project)
    for position in (1, 2, 0):
        review(site, project, person, ids[position], [ADA])
    examples, is_all = ask(site, job._latest_examples, ask(site, labels.load, project.id))
    assert (list(examples), is_all) == ([ids[0], ids[2]], False)
