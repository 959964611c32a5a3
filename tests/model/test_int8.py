import copy
import pickle

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from spanloop.model import int8
from spanloop.model.boundary import BoundaryModel
from spanloop.model.hardware import has_int8
from spanloop.model.inference import predict
from spanloop.model.int8 import Int8Linear
from spanloop.model.subwords import tokenize
from spanloop.model.training import train
from tests.model.examples import LABELS, joined, trips

pytestmark = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="int8 needs a processor with AVX2")


def drawn(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def layer_of(inputs, outputs, *, bias=True):
    layer = nn.Linear(inputs, outputs, bias).requires_grad_(False)
    layer.weight.copy_(drawn(outputs, inputs, seed=1) / inputs**0.5)
    return layer


def error(rough, exact):
    return (torch.dist(rough, exact) / torch.dist(exact, exact.mean(0))).item()


@torch.no_grad()
def scores_of(model, *, predicting):
    return model([tokenize(model.tokenizer, joined(trips(20)).text)], predicting=predicting).tags[0]


@pytest.fixture
def rounded(tiny_encoders, monkeypatch):
    """Makes a tiny model whose layers are rounded, small as they are."""
    monkeypatch.setattr(int8, "FEWEST_WEIGHTS", 1)

    def make(kind):
        model = BoundaryModel.from_encoder(str(tiny_encoders[kind]), LABELS)
        model.move_to(torch.device("cpu"))
        model.in_bfloat16 = False
        model.head.data.copy_(drawn(*model.head.shape))
        return model

    return make


@pytest.mark.parametrize(("inputs", "outputs", "bias"), [(64, 96, True), (97, 33, False)])
@pytest.mark.parametrize("rows", [1, 16, 37])
def test_a_layer_gives_nearly_the_same_for_a_row_whatever_is_beside_it(inputs, outputs, bias, rows):
    layer, given = layer_of(inputs, outputs, bias=bias), drawn(2, rows, inputs) + 1
    given[1, 0] = 0
    rough = Int8Linear(layer, drawn(30, inputs, seed=2) + 1)
    assert_close(rough(given), layer(given), atol=0.06, rtol=0)
    assert_close(rough(given[:1, :1]), rough(given)[:1, :1])


def test_a_huge_feature_does_not_drown_the_others():
    layer, states = layer_of(256, 256), drawn(200, 256)
    states[:, 7] = 150 + 3 * states[:, 7]
    assert error(Int8Linear(layer, states[:30])(states), layer(states)) < 0.02


@pytest.mark.parametrize("kind", ["bert", "roberta", "bart", "t5"])
def test_each_architecture_is_rounded_for_prediction_only(rounded, kind):
    model = rounded(kind)
    exact = scores_of(model, predicting=False)
    assert 0 < error(scores_of(model, predicting=True), exact) < 0.05
    assert torch.equal(scores_of(model, predicting=False), exact)


def test_an_encoder_that_does_not_bear_rounding_is_left_as_it_is(rounded, monkeypatch):
    monkeypatch.setattr(int8, "LARGEST_INPUT", 1)
    model = rounded("t5")
    assert torch.equal(scores_of(model, predicting=True), scores_of(model, predicting=False))


def test_predictions_follow_training_and_survive_saving_and_copying(rounded, tmp_path):
    model, texts = rounded("bert"), [example.text for example in trips()]
    before = list(predict(model, texts))
    train(model, trips(2), seconds=600, on_progress=lambda _: None)
    after = list(predict(model, texts))
    model.save(tmp_path)
    loaded = BoundaryModel.load(tmp_path)
    loaded.move_to(model.device)
    assert after != before
    for same in (loaded, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert list(predict(same, texts)) == after


def test_a_real_encoder_is_rounded_and_stays_close(trained):
    model = copy.deepcopy(trained)
    model.move_to(torch.device("cpu"))
    model.in_bfloat16 = False
    assert 0 < error(scores_of(model, predicting=True), scores_of(model, predicting=False)) < 0.03


def test_a_torch_without_these_kernels_predicts_in_fp32(rounded, tiny_encoders, monkeypatch, caplog):
    model = rounded(next(iter(tiny_encoders)))
    monkeypatch.setattr(torch.ops, "onednn", object())
    assert_close(scores_of(model, predicting=True), scores_of(model, predicting=False))
    assert "without int8" in caplog.text
