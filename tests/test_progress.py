import pytest

from spanloop import held_out_errors
from spanloop.held_out_errors import ErrorFilter
from spanloop.model_card import model_card
from spanloop.progress import learning_progress
from spanloop.spans import Choice, Span
from spanloop.store import labels, progress
from tests.measured import add_model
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

SPANS = [span(0, 3, "PER", tone="good"), span(12, 16, "LOC", tone="bad")]


def held_out(days):
    return [{"text": f"Ada went to Oslo on day {day}", "spans": SPANS} for day in days]


@pytest.fixture
def project(site):
    return make_project(site, held_out(range(100)), held_out=True, attributes=["tone"])


def finding(people, places):
    """Each label in that many of the documents."""
    return lambda position, true: [
        each for each, count in zip(true, (people, places), strict=True) if position < count
    ]


def seen(site, project):
    return ask(site, learning_progress, reloaded(site, project))


def test_the_answer_follows_the_learning_curve(site, project):
    assert seen(site, project).outlook.answer == "Not yet: there is no model."
    answers = []
    for reviews, found in (100, 40), (200, 70), (400, 70), (800, 72), (1600, 30):
        add_model(site, project, reviews=reviews, find=finding(found, found))
        answers.append(seen(site, project).outlook)
    assert [each.trend for each in answers] == ["unknown", "rising", "level", "unclear", "falling"]
    assert answers[1].answer == "Not yet: held-out F1 is 82.4, and still rising."
    assert "from 100 to 200 reviews changed it by +25.2 points" in answers[1].reason
    curve = seen(site, project).overall.curve
    assert [each.reviews for each in curve] == [100, 200, 400, 800, 1600]
    assert all(each.f1 - 0.15 < each.low < each.f1 < each.high < each.f1 + 0.15 for each in curve)


def test_a_model_that_has_not_begun_to_learn_is_not_done(site, project):
    for reviews in 10, 20:
        add_model(site, project, reviews=reviews, find=finding(0, 0))
    assert seen(site, project).outlook.trend == "unclear"


def test_a_label_that_still_rises_is_named(site, project):
    add_model(site, project, reviews=200, find=finding(90, 80))
    add_model(site, project, reviews=400, find=finding(80, 90))
    found = seen(site, project)
    assert {name: each.trend for name, each in found.labels.items()} == {"PER": "falling", "LOC": "rising"}
    assert found.outlook.answer.endswith("but still rises for LOC.")


def test_easier_held_out_documents_or_a_thorough_training_are_no_rise(site, project):
    def find(position, true):
        return true if position >= 50 else []

    add_model(site, project, reviews=200, find=find)
    add_records(site, project, held_out(range(100, 300)), held_out=True)
    add_model(site, project, reviews=400, find=find)
    add_model(site, project, reviews=400, find=finding(300, 300), thorough=True)
    overall = seen(site, project).overall
    assert [round(each.f1, 2) for each in overall.curve] == [0.67, 0.91, 1]
    assert (overall.gain.f1, overall.gain.spans, overall.trend) == (0, 200, "level")


def test_a_new_label_that_is_being_learnt_is_a_rise(site):
    people = [record | {"spans": SPANS[:1]} for record in held_out(range(100))]
    project = make_project(site, people, labels=["PER"], held_out=True)
    add_model(site, project, reviews=200, find=lambda position, true: true)
    add_records(site, project, held_out(range(100)), held_out=True)
    add_model(site, project, reviews=400, find=finding(100, 50))
    found = seen(site, project)
    assert (found.outlook.trend, found.labels["LOC"].trend) == ("rising", "rising")


def test_too_few_spans_give_no_figure(site):
    project = make_project(site, held_out(range(14)), held_out=True)
    add_model(site, project, find=finding(14, 14))
    found = seen(site, project)
    assert "measured on 28 spans, and needs 30" in found.outlook.reason
    assert (found.overall.curve, found.labels["PER"].live, found.diagnosis) == ([], None, None)


def test_errors_confusions_calibration_and_attributes(site, project):
    wrong = [[], [Span(0, 8, "PER")], [Span(0, 3, "LOC")], [Span(0, 3, "PER"), Span(20, 23, "LOC")]]
    model = add_model(
        site,
        project,
        find=lambda position, true: [*wrong[position], true[1]] if position < 4 else true,
        choose=lambda span: {"tone": Choice("good", 0.9)},
    )
    ask(site, labels.rename, project.id, "PER", "WHO")
    diagnosis = seen(site, project).diagnosis
    assert diagnosis.errors == {"missed": 1, "spurious": 1, "boundary": 1, "label": 1, "both": 0}
    assert {(each.right, each.found): each.spans for each in diagnosis.confusions} == {
        ("LOC", "LOC"): 100,
        ("WHO", "WHO"): 98,
        ("WHO", "LOC"): 1,
        ("WHO", None): 1,
        (None, "LOC"): 1,
    }
    assert diagnosis.calibration_error == pytest.approx(197 / 200 - 0.9)
    assert diagnosis.attributes["tone"].accuracy == 0.5

    def listed(**wanted):
        return ask(site, held_out_errors.listed, reloaded(site, project), ErrorFilter(**wanted), None, 10)

    assert [each.kind for each in listed()] == ["missed", "boundary", "label", "spurious"]
    [confused] = listed(right="WHO", found="LOC")
    assert (confused.context, confused.document) == (
        "Ada went to Oslo on day 2",
        stored_documents(site, project)[2].id,
    )
    card = model_card(project.name, model, ask(site, labels.load, project.id))
    assert "tone. On held-out documents it is 50.0% right on 200 true spans" in card
    assert "calibration error of 0.085" in card


def test_what_is_kept_does_not_grow_with_each_training(site):
    project = make_project(site, held_out(range(16)), held_out=True)
    for reviews in range(1000, 1200, 10):
        add_model(site, project, reviews=reviews, find=finding(15, 16))
    assert len(ask(site, progress.measured_models, project.id)) == 5
    with site.database.read() as connection:
        kept = connection.exec_driver_sql("SELECT count(*) FROM held_out_errors").scalar()
    assert kept == 5


def test_edits_are_counted_once_each_and_only_on_first_reviews(site):
    project, person = make_project(site, plain_texts(20)), make_user(site)
    add_records(
        site,
        project,
        [{"text": text, "spans": SPANS} for text in plain_texts(10, pattern="Ada came to Oslo {}")],
    )
    ids = [document.id for document in stored_documents(site, project)[:20]]
    for document in ids[:10]:  # one span moved, one drawn and one removed
        spans = [span(0, 3, "PER", origin="edited"), span(12, 16, "LOC", origin="drawn")]
        review(
            site,
            project,
            person,
            document,
            spans,
            rejected=[span(0, 8, "PER"), span(20, 23, "LOC")],
            seconds=9,
        )
    for document in [*ids[10:], *ids]:
        review(site, project, person, document, [span(0, 3, "PER", origin="model")], seconds=2)
    assert [(each.reviews, each.edits, each.seconds) for each in seen(site, project).effort] == [
        (10, 3, 9),
        (20, 0, 2),
    ]
