import random

import pytest

from spanloop import attribute_setup, handout
from spanloop.errors import InputError
from spanloop.spans import Choice, Prediction, Span, Suggestion
from spanloop.store import attributes, labels, rescoring, totals
from tests.measured import add_model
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

ADA = Span(0, 3, "PER")
TONE = ["tone=good,bad"]


def toned(*values, **more):
    texts = plain_texts(len(values))
    return [
        {"text": text, "spans": [span(*ADA, tone=value)], **more}
        for text, value in zip(texts, values, strict=True)
    ]


def learnt(site, project):
    return [
        document.example.attributes.get(ADA, {}).get("tone") for document in stored_documents(site, project)
    ]


def declared(site, project):
    return ask(site, attributes.load, project.id)


@pytest.mark.parametrize(
    ("given", "values", "known"),
    [
        (["good", "Bad ", "GOOD", None, ""], ["good", "Bad"], ["good", "Bad", "good", None, None]),
        ([1, 2.0, "2", [1]], ["1", "2"], ["1", "2", "2", None]),
        ([True, False], ["true", "false"], ["true", "false"]),
    ],
)
def test_an_import_takes_the_values_in_its_files(site, given, values, known):
    project = make_project(site, toned(*given), attributes=["tone"])
    assert (declared(site, project), learnt(site, project)) == ({"tone": values}, known)
    assert [record["spans"][0]["tone"] for record in exported(site, project)] == given


def test_a_value_that_is_not_listed_is_kept_but_not_learnt(site):
    project = make_project(site)
    report = add_records(site, project, toned("good", "mixed"), attributes=TONE)
    assert report.notes["Spans with another value for tone, which is kept but not learnt"] == 1
    assert learnt(site, project) == ["good", None]
    document = stored_documents(site, project)[1]
    review(site, project, make_user(site, "reviewer"), document.id, [span(*ADA, tone=None)], ruling=True)
    ask(site, attribute_setup.declare, project.id, "tone", ["good", "bad", "mixed"])
    assert learnt(site, project) == ["good", "mixed"]


@pytest.mark.parametrize(
    ("asked", "values", "complaint"),
    [
        ("mood", ["good", "bad"], "have no value for 'mood'"),
        ("tone", range(21), "in.jsonl:21: 'tone' has more than 20 values"),
        ("tone=good", ["good"], "needs from 2 to 20 values"),
        ("label=a,b", ["good"], "use the key 'label' for something else"),
    ],
)
def test_a_bad_attribute_imports_nothing(site, asked, values, complaint):
    project = make_project(site)
    with pytest.raises(InputError, match=complaint):
        add_records(site, project, toned(*values), attributes=[asked])
    assert (stored_documents(site, project), declared(site, project)) == ([], {})


def test_a_review_sets_keeps_and_clears_a_value(site):
    project, person = make_project(site, plain_texts(1), attributes=TONE), make_user(site)
    [document] = stored_documents(site, project)
    for keys, value in (
        ({"tone": "bad"}, "bad"),
        ({}, "bad"),
        ({"tone": "good"}, "good"),
        ({"tone": None}, None),
    ):
        review(site, project, person, document.id, [span(*ADA, **keys)])
        assert learnt(site, project) == [value]
    with pytest.raises(InputError, match="Its values are: good, bad"):
        review(site, project, person, document.id, [span(*ADA, tone="so-so")])


@pytest.mark.parametrize("declared_first", [True, False])
def test_people_who_differ_on_a_value_keep_the_span_and_need_a_ruling(site, declared_first):
    project = make_project(site)
    add_records(
        site, project, toned("good", "good", "good"), annotator="ann", attributes=TONE * declared_first
    )
    add_records(
        site, project, toned("bad", "Good", None), annotator="bob", attributes=TONE * (not declared_first)
    )
    assert learnt(site, project) == [None, "good", "good"]
    assert ask(site, totals.of_project, project.id).disputed == 1
    assert stored_documents(site, project)[0].example.known.spans == (ADA,)
    assert len(exported(site, project)) == 2

    ask(site, attribute_setup.remove, project.id, "tone")
    assert ask(site, totals.of_project, project.id).disputed == 0
    ask(site, attribute_setup.declare, project.id, "tone", ["good", "bad"])
    first = stored_documents(site, project)[0]
    review(site, project, make_user(site, "reviewer"), first.id, [span(*ADA, tone="bad")], ruling=True)
    assert (learnt(site, project)[0], ask(site, totals.of_project, project.id).disputed) == ("bad", 0)


def test_suggestions_bring_their_values_and_teach_none(site):
    project, person = make_project(site, toned("bad", source="model"), attributes=TONE), make_user(site)
    [document] = stored_documents(site, project)
    oslo = Suggestion(12, 16, "LOC", 0.8)
    choices = {ADA: {"tone": Choice("good", 0.6)}, oslo.span: {"tone": Choice("good", 0.7)}}
    prediction = Prediction((oslo,), (), 0, 1, attributes=choices)
    ask(
        site,
        rescoring.save_scores,
        project,
        ask(site, labels.load, project.id),
        {document.id: (prediction, 1)},
    )
    ask(site, attributes.save_predicted, {document.id: prediction})
    view = handout.next_document(site.database, project, person, random.Random(0))
    assert [
        each.model_extra
        for each in sorted([*view.suggestions, *view.alternatives], key=lambda each: each.start)
    ] == [
        {"tone": "bad"},
        {"tone": "good", "tone_confidence": 0.7},
    ]
    assert learnt(site, project) == [None]


@pytest.mark.parametrize(
    ("spans", "accuracy", "offered"), [(100, 0.7, False), (100, 0.8, True), (10, 0.7, True)]
)
def test_a_model_that_is_measured_no_better_than_the_commonest_value_suggests_none(
    site, spans, accuracy, offered
):
    project = make_project(site, plain_texts(1), attributes=TONE)
    add_model(
        site, project, {"attributes": {"tone": {"spans": spans, "accuracy": accuracy, "baseline": 0.7}}}
    )
    document, label_set = stored_documents(site, project)[0].id, ask(site, labels.load, project.id)
    prediction = Prediction(
        (Suggestion(*ADA, 0.8),), (), 0, 1, attributes={ADA: {"tone": Choice("good", 0.7)}}
    )
    ask(site, rescoring.save_scores, reloaded(site, project), label_set, {document: (prediction, 1)})
    ask(site, attributes.save_predicted, {document: prediction})
    [shown] = handout.open_document(site.database, project, make_user(site), document).suggestions
    assert ("tone" in shown.model_extra) == offered


def test_a_disputed_value_keeps_a_joined_document_from_being_complete(site):
    project = make_project(site, ["Ada came. Ada went."], attributes=TONE, split="sentences")
    first, second = (each.id for each in stored_documents(site, project))
    review(site, project, make_user(site), first, [])
    for tone in ("good", "bad"):
        review(site, project, make_user(site), second, [span(*ADA, tone=tone)])
    assert exported(site, project, join=True) == []
    review(site, project, make_user(site, "reviewer"), second, [span(*ADA, tone="bad")], ruling=True)
    assert exported(site, project, join=True)[0]["spans"] == [span(10, 13, "PER", tone="bad")]


def test_a_full_export_brings_its_attributes_into_a_new_project(site):
    first = make_project(site, toned("good", "bad"), attributes=["tone=bad,good,flat"])
    second = make_project(site, exported(site, first, everything=True))
    assert (declared(site, second), learnt(site, second)) == (
        {"tone": ["bad", "good", "flat"]},
        ["good", "bad"],
    )
