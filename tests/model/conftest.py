import pytest
import torch
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from spanloop.model.boundary import BoundaryModel
from spanloop.model.encoders import SMALL
from spanloop.model.pretrained import load_tokenizer
from spanloop.model.training import train
from tests.model.examples import LABELS, trips

_TINY = {
    "bert": {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16},
    "bart": {
        "d_model": 16,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_ffn_dim": 16,
        "decoder_ffn_dim": 16,
    },
    "t5": {"d_model": 16, "d_kv": 4, "d_ff": 16, "num_layers": 1, "num_heads": 1},
}
_TINY["roberta"] = {**_TINY["bert"], "max_position_embeddings": 40}


@pytest.fixture(scope="session")
def tokenizer():
    return load_tokenizer(SMALL)


@pytest.fixture(scope="session")
def tiny_encoders(tmp_path_factory, tokenizer):
    """Folders of random-weight encoders, by architecture."""
    folders = {kind: tmp_path_factory.mktemp(kind) for kind in _TINY}
    for kind, folder in folders.items():
        config = AutoConfig.for_model(kind, vocab_size=tokenizer.get_vocab_size(), **_TINY[kind])
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            AutoModel.from_config(config).save_pretrained(folder)
        PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    return folders


@pytest.fixture
def tiny(tiny_encoders):
    """A fast model whose random head finds spans everywhere, in fp32 so that outputs compare closely."""
    model = BoundaryModel.from_encoder(str(tiny_encoders["bert"]), LABELS)
    model.in_bfloat16 = False
    model.head.data.copy_(torch.randn(model.head.shape, generator=torch.Generator().manual_seed(0)) / 2)
    return model


@pytest.fixture(scope="session")
def trained():
    """The real small encoder, trained. Tests must leave it as it is."""
    model = BoundaryModel.from_encoder(SMALL, LABELS)
    train(model, trips(), seconds=600, on_progress=lambda _: None)
    return model


@pytest.fixture
def scarce_memory():
    """Makes a model's encoder run out of memory above so many subwords, and lists the sizes refused."""

    def limit(model, most):
        refused = []

        def check(_module, _arguments, named):
            if (size := named["attention_mask"].numel()) > most:
                refused.append(size)
                raise torch.OutOfMemoryError

        model.encoder.register_forward_pre_hook(check, with_kwargs=True)
        return refused

    return limit
