"""Documents a second from text to spans on a GPU, beside the plain recipe in the same run.

python -m bench.prediction CORPORA NAME... [--encoder NAME] [--plain NAME]

Speed does not depend on the weights, so both networks are built from their configurations with random ones.
Ours is then trained on the corpus, so that it has about the real number of spans to read out.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path

import click
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from bench import corpora
from bench.results import table
from spanloop.model.boundary import BoundaryModel
from spanloop.model.encoders import ENGLISH
from spanloop.model.hardware import best_device
from spanloop.model.inference import predict
from spanloop.model.training import train
from spanloop.spans import Example

PLAIN_LENGTH = PLAIN_BATCH = 64


def ours(encoder: str, examples: Sequence[Example]) -> Callable[[Sequence[str]], int]:
    with tempfile.TemporaryDirectory() as folder:
        AutoModel.from_config(AutoConfig.from_pretrained(encoder)).save_pretrained(folder)
        AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
        model = BoundaryModel.from_encoder(folder, corpora.labels_of(examples))
    train(model, examples, seconds=20, on_progress=lambda _: None)
    return lambda texts: sum(len(each.suggestions) for each in predict(model, texts))


def plain(name: str, labels: int) -> Callable[[Sequence[str]], int]:
    """A whole encoder-decoder in fp32, on texts cut or padded to one length, with start and end flags."""
    tokenizer, device = AutoTokenizer.from_pretrained(name), best_device()
    network = AutoModel.from_config(AutoConfig.from_pretrained(name)).to(device).eval()
    head = torch.nn.Linear(network.config.hidden_size, 2 * labels).to(device)
    torch.nn.init.constant_(head.bias, -4)  # flags are rare

    @torch.inference_mode()
    def run(texts: Sequence[str]) -> int:
        raised = 0
        for start in range(0, len(texts), PLAIN_BATCH):
            encoded = tokenizer(
                texts[start : start + PLAIN_BATCH],
                padding="max_length",
                truncation=True,
                max_length=PLAIN_LENGTH,
                return_tensors="pt",
            ).to(device)
            raised += len(
                (head(network(**encoded, use_cache=False).last_hidden_state) > 0).nonzero().tolist()
            )
        return raised

    return run


def rate(run: Callable[[Sequence[str]], int], texts: Sequence[str]) -> tuple[int, float]:
    """Documents a second once warm, and spans a document."""
    run(texts[: len(texts) // 4])
    started = time.perf_counter()
    spans = run(texts)
    return round(len(texts) / (time.perf_counter() - started)), spans / len(texts)


@click.command()
@click.argument("folder", metavar="CORPORA", type=corpora.ARGUMENT)
@click.argument("names", nargs=-1, required=True)
@click.option("--encoder", default=ENGLISH["cuda"])
@click.option("--plain", "plain_name", default="facebook/bart-base")
@click.option("--documents", default=40_000)
def main(folder: Path, names: Sequence[str], encoder: str, plain_name: str, documents: int) -> None:
    rows = []
    for name in names:
        examples = corpora.read(folder, name, "train")[:1_000]
        texts = list(islice(cycle(example.text for example in examples), documents))
        our_rate, spans = rate(ours(encoder, examples), texts)
        plain_rate, _ = rate(plain(plain_name, len(corpora.labels_of(examples))), texts[: documents // 4])
        rows.append([name, spans, f"{our_rate:,}", f"{plain_rate:,}", our_rate / plain_rate])
    click.echo(table(["corpus", "spans a document", "ours, a second", "plain recipe", "ratio"], rows))


if __name__ == "__main__":
    main()
