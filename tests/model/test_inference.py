import gc
import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, example, given, settings

from spanloop.errors import ModelError
from spanloop.model import inference
from spanloop.model.calibration import Calibration
from spanloop.model.decoding import as_shown, decode
from spanloop.model.inference import predict
from spanloop.model.lattice import END, IMPOSSIBLE, OUTSIDE, SINGLE, START, Lattice, tag, tag_count
from spanloop.spans import Prediction, Suggestion, fit_to_text
from spanloop.text import word_offsets
from tests.model.examples import LABELS, joined, trips
from tests.strategies import texts

PER, LOC = 0, 1


def decoded(text, weights):
    """Decode from a {tag: weight} for each word; other tags are impossible."""
    scores = torch.full((1, len(weights), tag_count(2)), IMPOSSIBLE, dtype=torch.float64)
    for word, choices in enumerate(weights):
        for choice, weight in choices.items():
            scores[0, word, choice] = math.log(weight)
    lattice, offsets = Lattice(scores, torch.tensor([len(weights)])), [np.array(word_offsets(text))]
    return decode(lattice, offsets, LABELS, 0.001, Calibration())[0]


def test_alternatives_offer_another_boundary_another_label_and_a_near_miss():
    prediction = decoded(
        " New York, Ada",
        [
            {tag(LOC, START): 1, OUTSIDE: 1},
            {tag(LOC, END): 0.64, tag(LOC, SINGLE): 0.2, tag(PER, SINGLE): 0.15, OUTSIDE: 0.01},
            {OUTSIDE: 0.99, tag(PER, SINGLE): 0.01},
            {OUTSIDE: 0.6, tag(PER, SINGLE): 0.4},
        ],
    )
    entropy = -sum(p * math.log(p) for p in [0.64, 0.2, 0.15, 0.01, 0.99, 0.01, 0.6, 0.4])
    assert prediction == Prediction(
        (Suggestion(1, 9, "LOC", 0.64),),
        (Suggestion(11, 14, "PER", 0.4), Suggestion(5, 9, "LOC", 0.2), Suggestion(5, 9, "PER", 0.15)),
        round(entropy, 4),
        4,
    )


@pytest.mark.parametrize(("words", "alternatives"), [(2, 2), (10, 3), (100, 7)])
def test_a_longer_text_gets_more_alternatives(words, alternatives):
    prediction = decoded("a " * words, [{OUTSIDE: 0.7, tag(PER, SINGLE): 0.3}] * words)
    assert len(prediction.alternatives) == alternatives


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=texts)
@example(text="\x00")
@example(text="a \ud800 b")
@example(text="before " + "x" * 5_000 + " after")
def test_spans_lie_on_word_edges_of_any_text(tiny, text):
    (prediction,) = predict(tiny, [text])
    starts, ends = zip(*word_offsets(text), strict=True)
    assert prediction.words == len(starts)
    for found in prediction.suggestions + prediction.alternatives:
        assert found.start in starts
        assert found.end in ends
        assert fit_to_text(found.span, text) == found.span
        assert 0 <= found.confidence <= 1
    assert all(first.end <= second.start for first, second in itertools.pairwise(prediction.suggestions))


def test_raw_predictions_are_shown_as_the_usual_ones_are(tiny):
    tiny.calibration = Calibration().updated([])
    texts = [example.text for example in [*trips(), joined(trips(9))]]
    shown = list(predict(tiny, texts))
    assert [as_shown(raw, tiny.calibration) for raw in predict(tiny, texts, every_above=0.002)] == shown
    assert any(each.alternatives for each in shown)
    assert gc.isenabled()


def test_a_text_without_words_has_an_empty_prediction(tiny):
    assert list(predict(tiny, ["", " \n\u00a0"])) == [Prediction((), (), 0.0, 0)] * 2


def test_predictions_stream_in_input_order(tiny, monkeypatch):
    monkeypatch.setitem(inference.CHUNK_TEXTS, tiny.device.type, 4)
    lengths = [3, 0, 200, 1, 7, 2]
    endless = ("word " * length for length in itertools.cycle(lengths))
    assert [prediction.words for prediction in itertools.islice(predict(tiny, endless), 12)] == lengths * 2


def test_a_long_text_is_read_to_its_end(trained):
    long = joined(trips(100))
    (prediction,) = predict(trained, [long.text])
    found = {suggestion.span for suggestion in prediction.suggestions}
    assert len(found.intersection(long.known.spans[-40:])) >= 30


def test_prediction_goes_on_in_smaller_batches_when_memory_runs_out(tiny, scarce_memory):
    texts = [joined(trips(200)).text, "Tom left."]
    expected = list(predict(tiny, texts))
    refused = scarce_memory(tiny, 200)
    for ours, theirs in zip(predict(tiny, texts), expected, strict=True):
        assert ours.entropy == pytest.approx(theirs.entropy, abs=0.01)
    assert refused


def test_damaged_weights_are_reported(tiny):
    tiny.head.data[0, 0] = math.nan
    with pytest.raises(ModelError, match="damaged"):
        list(predict(tiny, ["Tom"]))
