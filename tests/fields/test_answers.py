"""The vote, its calibration and its threshold, on hand-set probabilities."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanloop.errors import ModelError
from spanloop.fields.answering import FILE, Answerer
from spanloop.fields.calibrating import Teacher, Unseen
from spanloop.fields.cases import as_case
from spanloop.fields.choosing import Question, chances, fit
from spanloop.fields.finding import Finder
from spanloop.fields.marking import mark
from spanloop.fields.scoring import figures, judge
from spanloop.fields.threshold import threshold
from spanloop.fields.values import Field, known_values
from spanloop.fields.voting import unweighed
from spanloop.spans import Known, Prediction, Span, Suggestion
from tests.fields.receipts import receipts

TOTAL, SHOP, PARTY = Field("total", "number"), Field("shop"), Field("party", many=True)


def votes(field, text, *pairs):
    """Each phrase is sought after the one before."""
    made, start = [], -1
    for phrase, probability in pairs:
        start = text.index(phrase, start + 1)
        made.append(Suggestion(start, start + len(phrase), field.name, probability))
    return made


def answer(field, text, *pairs):
    return unweighed(field, text, votes(field, text, *pairs))


def cases(field, records):
    return [as_case([field], each["id"], each["text"], {}, each["fields"], Known()) for each in records]


def calibrated(field, training, unseen, second_opinion=True):
    return Teacher(field, training, []).calibrate(
        0, unseen, second_opinion=second_opinion, on_step=lambda: None
    )


def test_votes_are_summed_for_each_normalised_value():
    best, second = answer(TOTAL, "5.00 9.00 RM 9", ("5.00", 0.4), ("9.00", 0.35), ("RM 9", 0.2)).shown
    assert (best.value, best.text, best.confidence) == ("9.00", "9.00", 0.55)
    assert second.value == "5.00"


def test_a_part_of_a_number_votes_for_the_whole():
    assert answer(TOTAL, "due 60.30", ("30", 0.9)).first[0].value == "60.30"


def test_not_present_is_an_answer():
    assert [each.value for each in answer(TOTAL, "5.00", ("5.00", 0.1)).shown] == [None, "5.00"]
    assert [each.value for each in answer(PARTY, "Ada", ("Ada", 0.1)).shown] == [None]


def test_the_second_answer_of_many_changes_the_most_doubtful_value():
    given_answer = answer(PARTY, "Ada Bo Cy", ("Ada", 0.9), ("Bo", 0.4), ("Cy", 0.1))
    assert [[each.value for each in one] for one in (given_answer.shown, given_answer.second)] == [
        ["Ada"],
        ["Ada", "Bo"],
    ]
    outcome = judge(PARTY, given_answer, known_values(PARTY, ["ada", "BO"]), "Ada Bo Cy")
    assert (outcome.exact, outcome.in_two, figures([outcome])["recall"]) == (False, True, 0.5)


@pytest.mark.parametrize(
    ("given_value", "exact", "flexible"),
    [
        ("ACME, inc.", True, True),
        ("Acme", False, True),
        ("Acne Inc", False, False),
        ("Acme Inc Group", False, False),
        (None, False, False),
    ],
)
def test_exact_and_flexible(given_value, exact, flexible):
    guess = answer(SHOP, given_value, (given_value, 1)) if given_value else answer(SHOP, "")
    outcome = judge(SHOP, guess, known_values(SHOP, "Acme Inc"), "Acme Inc")
    assert (outcome.exact, outcome.flexible) == (exact, flexible)


def test_only_text_is_flexible():
    assert judge(TOTAL, answer(TOTAL, "19", ("19", 1)), known_values(TOTAL, 9), "19").flexible is None


@given(
    st.lists(st.tuples(st.sampled_from([0.5, 0.8, 0.9, 0.95, 1.0]), st.booleans()), max_size=40),
    st.sampled_from([0.5, 0.7, 0.9]),
)
def test_answers_above_the_threshold_were_as_accurate_as_wanted(trials, accuracy):
    if (least := threshold(trials, accuracy)) is not None:
        alone = [right for confidence, right in trials if confidence >= least]
        assert sum(alone) / len(alone) >= accuracy


def test_the_threshold_needs_evidence_and_stops_before_the_errors():
    assert threshold([(0.99, True)] * 10, 0.95) is None
    assert threshold([(0.99, True)] * 40 + [(0.97, True), (0.95, False), (0.95, False)], 0.95) == 0.97
    assert threshold([(0.99, True)] * 400 + [(0.3, False)], 0.95) == 0.99


def test_a_choice_is_fitted_to_the_frequencies():
    options = [{"a": 1}, {"b": 1}]
    questions = [
        Question(options, right)
        for right in [[True, False]] * 60 + [[False, True]] * 30 + [[False, False]] * 10
    ]
    assert chances(fit(questions, {}, 0.001), options) == pytest.approx([0.6, 0.3], abs=0.01)


def test_an_overconfident_model_is_calibrated_and_never_sure():
    chance = random.Random(0)
    records = [
        {"id": index, "text": f"Ada Bo {index}", "fields": {"shop": "Ada" if chance.random() < 0.7 else "Bo"}}
        for index in range(300)
    ]
    known = cases(SHOP, records)
    spans = votes(SHOP, "Ada Bo", ("Ada", 0.999))
    answerer = Answerer([calibrated(SHOP, known, [Unseen(case, spans) for case in known], False)], 0.95)
    given_answer = answerer.answer("Ada Bo 7", Prediction(tuple(spans), (), 0, 3))["shop"]
    assert given_answer.confidence == pytest.approx(0.7, abs=0.06)
    assert not given_answer.sure


@pytest.mark.parametrize("many", [False, True])
def test_finding_nothing_is_not_taken_for_absence_where_the_field_is_always_present(many):
    field = Field("shop", many=many)
    known = cases(field, [{"id": day, "text": f"Ada {day}", "fields": {"shop": "Ada"}} for day in range(80)])
    unseen = [Unseen(case, votes(field, case.text, ("Ada", 0.99))) for case in known]
    answerer = Answerer([calibrated(field, known, unseen)], 0.95)
    nothing = answerer.answer("Someone else", Prediction((), (), 0, 2))["shop"]
    assert not nothing.sure
    assert all(each.confidence < 0.5 for each in nothing.candidates if each.value is None)
    assert answerer.answer("Ada 1", Prediction(tuple(unseen[0].spans), (), 0, 2))["shop"].sure


def test_a_second_opinion_rescues_a_model_that_finds_nothing_and_survives_saving(tmp_path):
    known = cases(TOTAL, receipts(60))
    own = calibrated(TOTAL, known, [Unseen(case, []) for case in known])
    assert own.gain == (60, 0)
    (tmp_path / FILE).write_text(Answerer([own], 0.95).to_json())
    for record in receipts(5, seed=1):
        answers = Answerer.load(tmp_path, ["total"]).answer(record["text"], Prediction((), (), 0, 1))
        assert float(answers["total"].first[0].value) == record["fields"]["total"]
    assert Answerer.load(tmp_path, ["other"]) is None
    (tmp_path / FILE).write_text("{")
    with pytest.raises(ModelError, match="damaged"):
        Answerer.load(tmp_path, ["total"])


def test_a_document_never_finds_its_own_value_among_the_known_ones():
    known = cases(
        SHOP,
        [
            {"id": index, "text": f"at shop{index} today", "fields": {"shop": f"shop{index}"}}
            for index in range(40)
        ],
    )
    own = calibrated(SHOP, known, [Unseen(case, []) for case in known])
    assert own.gain == (0, 0)
    assert own.opinion is None


def test_only_telling_mentions_are_required_and_a_found_value_closes_its_label():
    cues = Teacher(TOTAL, cases(TOTAL, receipts(60)), []).opinion.cues
    finder = Finder("HARBOUR BOOKS\nDate: 01/02/2019\nItem 7.50\nTOTAL $7.50\nThank you")

    def marked(value, known=Known()):  # noqa: B008
        return mark(known, TOTAL, finder, known_values(TOTAL, value), cues)

    item, total = (
        Span(start, start + 4, "total") for start in (finder.text.index("7.50"), finder.text.rindex("7.50"))
    )
    assert marked(7.5) == Known((total,), frozenset(["total"]), disputed=(item,))
    assert marked(8) == Known()
    assert (marked(None).spans, marked(None).covered) == ((), {"total"})
    other = Span(0, 7, "shop")
    assert marked(7.5, Known((other, item))).spans == (other, item)


def test_many_values_leave_the_label_open_if_one_is_not_found():
    cues = Teacher(PARTY, [], []).opinion.cues
    known = mark(Known(), PARTY, Finder("Ada and someone"), known_values(PARTY, ["Ada", "Bo"]), cues)
    assert known == Known((Span(0, 3, "party"),))
