"""Other ways from text to spans, to time ours against. Each takes a list of texts."""

from collections.abc import Callable, Sequence

import click
import spacy
import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer

from bench.results import seconds
from spanloop.model.hardware import best_device

Predictor = Callable[[list[str]], object]

BATCH_SIZES = (1, 4, 8, 16, 32, 64)
TRIAL_TEXTS = 64
STRIDE = 32
SPACY_PIPELINE = "en_core_web_sm"
PLAIN_LENGTH = PLAIN_BATCH = 64


def token_classification(encoder: str, labels: Sequence[str], texts: list[str]) -> tuple[Predictor, int]:
    """transformers' pipeline on the CPU, and the batch size at which it is quickest on such texts.

    Its head tags every word as outside, which spares it the work of putting spans together.
    """
    transformers.logging.set_verbosity_error()
    tags = ["O", *(f"{place}-{label}" for label in labels for place in "BI")]
    network = AutoModelForTokenClassification.from_pretrained(
        encoder, id2label=dict(enumerate(tags)), dtype=torch.float32
    )
    network.classifier.bias.data[0] = 100
    pipeline = transformers.pipeline(
        "token-classification",
        network,
        tokenizer=AutoTokenizer.from_pretrained(encoder),
        aggregation_strategy="simple",
        stride=STRIDE,  # without it, a long text is cut short
        device="cpu",
    )

    def in_batches(size: int) -> Predictor:
        return lambda texts: pipeline(texts, batch_size=size)

    pipeline(texts[0])
    sample = texts[:: max(1, len(texts) // TRIAL_TEXTS)][:TRIAL_TEXTS]
    best = min(BATCH_SIZES, key=lambda size: seconds(in_batches(size), sample))
    return in_batches(best), best


def spacy_recogniser() -> Predictor:
    """Only the entity recogniser runs."""
    if not spacy.util.is_package(SPACY_PIPELINE):
        raise click.ClickException(f"Install spaCy's model first: python -m spacy download {SPACY_PIPELINE}")
    nlp = spacy.load(SPACY_PIPELINE, enable=["ner"])
    nlp.max_length = 10_000_000
    return lambda texts: [doc.ents for doc in nlp.pipe(texts)]


def plain_recipe(name: str, labels: int) -> Predictor:
    """A whole encoder-decoder in fp32, on texts cut or padded to one length, with start and end flags."""
    tokenizer, device = AutoTokenizer.from_pretrained(name), best_device()
    network = AutoModel.from_config(AutoConfig.from_pretrained(name)).to(device).eval()
    head = torch.nn.Linear(network.config.hidden_size, 2 * labels).to(device)
    torch.nn.init.constant_(head.bias, -4)  # flags are rare

    @torch.inference_mode()
    def run(texts: list[str]) -> list[list[int]]:
        raised = []
        for start in range(0, len(texts), PLAIN_BATCH):
            encoded = tokenizer(
                texts[start : start + PLAIN_BATCH],
                padding="max_length",
                truncation=True,
                max_length=PLAIN_LENGTH,
                return_tensors="pt",
            ).to(device)
            raised += (head(network(**encoded, use_cache=False).last_hidden_state) > 0).nonzero().tolist()
        return raised

    return run
