"""Training in rounds, attributes and cross-fitting, with the real small encoder where it matters."""

import copy
from dataclasses import replace

import pytest
import torch

from spanloop.model import rounds
from spanloop.model.adapters import adapted
from spanloop.model.boundary import BoundaryModel
from spanloop.model.cross_fitting import cross_fit
from spanloop.model.inference import attributes_of, predict
from spanloop.model.rounds import train_anew, train_further
from spanloop.model.subwords import tokenize
from spanloop.spans import Example, Known, Span
from tests.model.examples import LABELS, trip, trips

TERMS = {"seconds": 600, "on_progress": lambda _: None}


def found(model, examples):
    predictions = predict(model, [example.text for example in examples])
    return [tuple(span.span for span in each.suggestions) for each in predictions]


def test_a_round_learns_the_new_reviews_and_forgets_none_of_the_old(trained):
    model = copy.deepcopy(trained)
    ships = [Example(f"The ship {name} sank.", Known(covered=frozenset(LABELS))) for name in ("Maria", "Ken")]
    assert found(model, ships) != [(), ()]
    train_further(model, ships, learnt=trips(), **TERMS)
    assert found(model, ships + trips()) == [example.known.spans for example in ships + trips()]


def test_confidence_falls_where_reviews_show_the_model_wrong(trained, monkeypatch):
    monkeypatch.setattr(rounds, "train", lambda *_, **__: None)
    agreeing, refuting = copy.deepcopy(trained), copy.deepcopy(trained)
    train_further(agreeing, trips(40), **TERMS)
    train_further(
        refuting, [replace(each, known=replace(each.known, spans=())) for each in trips(40)], **TERMS
    )
    high, low = (
        next(predict(model, [trips()[0].text])).suggestions[0].confidence for model in (agreeing, refuting)
    )
    assert low < 0.5 < 0.9 < high


def test_a_new_model_is_calibrated_on_reviews_that_it_has_not_seen_and_then_learns_them(tiny, monkeypatch):
    events = []
    monkeypatch.setattr(
        rounds, "train", lambda _, examples, **__: events.append({each.text for each in examples})
    )
    monkeypatch.setattr(
        rounds, "predict", lambda model, texts, **options: predict(model, _noted(events, texts), **options)
    )
    examples = [trip(f"{{}} left {{}} on day {day}", "Ada", "Oslo") for day in range(100)]
    train_anew(tiny, examples, weak=[Example("a rule's guess", examples[0].known, 0.5)], **TERMS)
    first, calibrated_on, last = events
    assert (len(first), len(calibrated_on)) == (86, 15)
    assert first.isdisjoint(calibrated_on)
    assert last == calibrated_on


def test_every_review_is_learnt_once_though_only_some_can_calibrate(tiny, monkeypatch):
    parts = []
    monkeypatch.setattr(
        rounds, "train", lambda _, examples, **__: parts.append([each.text for each in examples])
    )
    examples = [Example(f"day {day}", Known(covered=frozenset(LABELS[: day % 2]))) for day in range(200)]
    train_anew(tiny, examples, **TERMS)
    first, last = parts
    assert sorted(first + last) == sorted(example.text for example in examples)


def test_new_reviews_keep_their_share_when_all_the_old_ones_have_changed(tiny, monkeypatch):
    weights = []
    monkeypatch.setattr(
        rounds, "train", lambda _, examples, **__: weights.extend(each.weight for each in examples)
    )
    train_further(tiny, trips(1), changed=trips(20_000), **TERMS)
    assert weights[-1] == 1
    assert sum(weights) < 3_000


def test_after_a_large_batch_of_reviews_the_old_model_does_not_calibrate_the_new(tiny, monkeypatch):
    events = []
    monkeypatch.setattr(rounds, "train", lambda _, examples, **__: events.append(len(examples)))
    monkeypatch.setattr(
        rounds, "predict", lambda model, texts, **options: predict(model, _noted(events, texts), **options)
    )
    examples = [trip(f"{{}} left {{}} on day {day}", "Ada", "Oslo") for day in range(100)]
    train_further(tiny, examples, learnt=trips(5), **TERMS)
    first, calibrated_on, last = events
    assert (first, len(calibrated_on), last) == (90, 15, 15)


def _noted(events, texts):
    events.append(set(texts))
    return sorted(events[-1])


def test_folding_the_adapters_in_changes_no_score(tiny):
    def scores():
        return tiny([tokenize(tiny.tokenizer, "Tom left Oslo")]).tags.detach()

    before = scores()
    with adapted(tiny.encoder, torch.float32, seed=0) as adapters:
        for adapter in adapters:
            adapter.up.data.normal_(0, 0.05, generator=torch.Generator(adapter.up.device).manual_seed(0))
        during = scores()
    assert not torch.allclose(during, before, atol=0.01)
    torch.testing.assert_close(scores(), during, atol=1e-3, rtol=0)


def opinion(liked, disliked, turn):
    text = (
        f"I loved {liked} but I hated {disliked}." if turn else f"We hated {disliked}, and we loved {liked}."
    )
    moods = {
        Span(text.index(place), text.index(place) + len(place), "LOC"): {"mood": mood}
        for place, mood in ((liked, "good"), (disliked, "bad"))
    }
    return Example(text, Known(tuple(sorted(moods)), frozenset(LABELS)), attributes=moods)


def test_each_span_gets_its_own_attribute_and_a_saved_model_keeps_them(trained, tmp_path):
    model = copy.deepcopy(trained)
    model.set_attributes({"mood": ["good", "bad"]})
    places = ["Paris", "Lagos", "Oslo", "New York"]
    examples = [opinion(places[at], places[at - 1], turn) for at in range(4) for turn in (0, 1)]
    train_further(model, examples, learnt=trips(2), **TERMS)
    model.set_attributes({"size": ["big", "small"], "mood": ["so-so", "bad", "good"]})
    model.save(tmp_path)
    loaded = BoundaryModel.load(tmp_path)
    assert loaded.calibration.evidence == model.calibration.evidence != ()

    unseen = opinion("Madrid", "Rome", 1)
    (prediction,) = predict(loaded, [unseen.text])
    (asked,) = attributes_of(loaded, [unseen])
    assert {span: {"mood": each["mood"].value} for span, each in asked.items()} == unseen.attributes
    assert {span: prediction.attributes[span] for span in asked} == asked
    assert [each["size"].confidence for each in asked.values()] == [0.5, 0.5]
    assert prediction.entropy > 2 * 0.69


def test_cross_fitting_predicts_each_example_once_with_a_model_that_never_saw_its_text(
    tiny_encoders, monkeypatch
):
    seen = []
    monkeypatch.setattr("spanloop.model.cross_fitting.train", lambda _, examples, **__: seen.append(examples))
    examples = trips(10) * 2
    folds = [
        positions
        for _, positions in cross_fit(str(tiny_encoders["bert"]), LABELS, examples, folds=3, **TERMS)
    ]
    assert sorted(position for fold in folds for position in fold) == list(range(20))
    for fold, training in zip(folds, seen, strict=True):
        assert len(fold) + len(training) == 20
        assert not any(examples[position] in training for position in fold)


@pytest.mark.parametrize("count", [3, 100])
def test_progress_rises_to_one_over_both_parts_of_a_new_training(tiny, count):
    progress = []
    train_anew(tiny, trips(count), seconds=600, on_progress=progress.append)
    assert progress == sorted(progress)
    assert progress[-1] == pytest.approx(1)
