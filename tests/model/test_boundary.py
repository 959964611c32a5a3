import json
import shutil

import pytest
import torch
from torch.testing import assert_close

from spanloop.errors import ModelError
from spanloop.model.boundary import BoundaryModel
from spanloop.model.inference import predict
from spanloop.model.subwords import tokenize
from spanloop.model.training import train
from tests.model.examples import LABELS, joined, trips


def scores_of(model, *texts):
    with torch.no_grad():
        return model([tokenize(model.tokenizer, text) for text in texts])[0]


@pytest.mark.parametrize("kind", ["bert", "roberta", "bart", "t5"])
def test_each_architecture_trains_and_is_saved_whole(tiny_encoders, tmp_path, capfd, kind):
    source = shutil.copytree(tiny_encoders[kind], tmp_path / "encoder")
    model = BoundaryModel.from_encoder(str(source), LABELS)
    text = joined(trips(40)).text
    untrained = scores_of(model, text)
    train(model, trips(2), seconds=600, on_progress=lambda _: None)
    model.save(tmp_path / "model")
    shutil.rmtree(source)

    loaded = BoundaryModel.load(tmp_path / "model")
    assert (loaded.labels, loaded.encoder_name) == (LABELS, str(source))
    assert torch.equal(scores_of(loaded, text), scores_of(model, text))
    assert not torch.allclose(scores_of(loaded, text), untrained)
    assert not any("decoder" in name for name in loaded.state_dict())
    assert {file.suffix for file in (tmp_path / "model").iterdir()} == {".json", ".safetensors"}
    assert capfd.readouterr() == ("", "")


def test_scores_do_not_depend_on_the_rest_of_the_batch(tiny):
    texts = ["Tom left", joined(trips(60)).text, "Ada Lovelace flew to Oslo."]
    for text, together in zip(texts, scores_of(tiny, *texts), strict=True):
        (alone,) = scores_of(tiny, text)
        assert_close(together[: len(alone)], alone, atol=1e-4, rtol=0)


def test_the_encoder_reads_what_its_own_tokenizer_would_give_it(tiny):
    seen = []
    tiny.encoder.get_input_embeddings().register_forward_pre_hook(lambda _, ids: seen.append(ids[0].tolist()))
    scores_of(tiny, "Ada wrote [SEP] twice")
    assert seen == [[tiny.tokenizer.encode("Ada wrote [ SEP ] twice").ids]]


def test_labels_keep_their_weights_by_name(tiny):
    before = scores_of(tiny, "Tom left Oslo")
    tiny.set_labels(["ORG", "DATE", "PER"])
    after = scores_of(tiny, "Tom left Oslo")
    assert tiny.labels == ("ORG", "DATE", "PER")
    assert_close(after[..., [0, 9, 10, 11, 12]], before[..., :5])
    assert (after[..., 1:9] < after[..., :1]).all()


@pytest.mark.parametrize("labels", [[], ["PER", "PER"]])
def test_labels_must_be_distinct_and_not_none(tiny, labels):
    with pytest.raises(ModelError, match="at least one label"):
        tiny.set_labels(labels)


def test_labels_are_renamed_by_assignment(tiny):
    (before,) = predict(tiny, [joined(trips()).text])
    tiny.labels = ("per", "loc")
    (after,) = predict(tiny, [joined(trips()).text])
    assert {one.label for one in after.suggestions} == {"per", "loc"}
    assert after.suggestions == tuple(one._replace(label=one.label.lower()) for one in before.suggestions)


@pytest.mark.parametrize("name", ["spanloop.json", "encoder.json", "tokenizer.json", "weights.safetensors"])
def test_a_cut_or_missing_file_is_named(tiny, tmp_path, name):
    tiny.save(tmp_path)
    file = tmp_path / name
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(ModelError, match=f"damaged: {name}"):
        BoundaryModel.load(tmp_path)
    file.unlink()
    with pytest.raises(ModelError, match=name):
        BoundaryModel.load(tmp_path)


def test_one_changed_bit_in_the_weights_is_noticed(tiny, tmp_path):
    tiny.save(tmp_path)
    weights = bytearray((tmp_path / "weights.safetensors").read_bytes())
    weights[-4] ^= 1
    (tmp_path / "weights.safetensors").write_bytes(weights)
    with pytest.raises(ModelError, match=r"damaged: weights\.safetensors.*changed since it was saved"):
        BoundaryModel.load(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "format 3.*Upgrade"),
        ({"format": None}, "damaged"),
        ({"labels": "PER"}, "labels: Input should be"),
        ({"labels": ["PER"]}, "head has the shape"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(tiny, tmp_path, change, message):
    tiny.save(tmp_path)
    file = tmp_path / "spanloop.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        BoundaryModel.load(tmp_path)


def test_a_folder_that_cannot_be_written_is_reported(tiny, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelError, match="can't be saved"):
        tiny.save(tmp_path / "file" / "model")
